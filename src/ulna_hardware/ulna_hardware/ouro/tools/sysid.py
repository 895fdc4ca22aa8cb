"""Delay and slew from the head's gyro.

Only the neck is stepped. It swings the head and nothing else, so the gyro reads the servo's own
speed. Any other joint lifts part of the body, and the gyro then reads the robot's inertia.
"""

import math

import numpy as np

from ulna_core import HardwareError
from ulna_hardware.ouro.robot import IMU_SCALE, OuroRobot
from ulna_hardware.ouro.robot_link import REPORT_PERIOD
from ulna_hardware.tools.base import Identified, Rig

STEP, STEPS = 1.0, 5
"""rad: long enough for the servo to run at its full speed."""
SETTLE, WINDOW = 0.8, 0.6
MOVING = 0.5
"""rad/s."""
ASSUMED_STIFFNESS = 1.0
"""N m/rad, of the leaf spring behind each servo. A `servo` section must have this figure."""
_PITCH_RATE = 4


def identify(rig: Rig, hardware: OuroRobot) -> Identified:
    """Nod the head, and fit delay and slew to what the gyroscope sees."""
    if "imu/head" not in rig.state.sensors:
        raise HardwareError("this needs the head's IMU, which does not answer: run `ulna doctor`")
    delays, slews = zip(*(_step(rig, hardware, n / STEPS) for n in range(STEPS)), strict=True)
    rig.move(rig.robot.home, 2.0)
    values = {
        "delay": round(float(np.mean(delays)), 4),
        "slew": round(float(np.median(slews)), 2),
        "stiffness": rig.robot.servo.stiffness if rig.robot.servo else ASSUMED_STIFFNESS,
    }
    note = (
        f"from {STEPS} steps of {rig.robot.names[-1]}, whose delays lay within "
        f"{np.ptp(delays) * 1000:.0f} ms; the stiffness is not measured"
    )
    return Identified(values, note)


def _step(rig: Rig, hardware: OuroRobot, phase: float) -> tuple[float, float]:
    """`phase` shifts the step against the reports, so that the mean is finer than their spacing."""
    link, raised = hardware.link, rig.robot.home.copy()
    raised[-1] += STEP
    rig.target(rig.robot.home)
    rig.run(SETTLE)
    hardware.wait((link.sampled_at + phase * REPORT_PERIOD - link.clock.now()) % REPORT_PERIOD)
    sent_at, link.trace = link.clock.now(), []
    rig.target(raised)
    rig.run(WINDOW)
    trace, link.trace = [(t - sent_at, report) for t, report in link.trace if t > sent_at], None
    times = np.array([time for time, _ in trace])
    # The joints turn about -y.
    rates = -IMU_SCALE[_PITCH_RATE] * np.array(
        [report.head_imu[_PITCH_RATE] for _, report in trace]
    )
    moving = rates > MOVING
    if rates[moving].sum() * REPORT_PERIOD < STEP / 2:
        raise HardwareError(
            f"the head did not rise by {math.degrees(STEP):.0f}° with {rig.robot.names[-1]}: "
            "lay the robot on its belly, and run `ulna calibrate`"
        )
    first = int(moving.argmax())
    onset = (times[first] + (times[first - 1] if first else 0.0)) / 2
    return float(onset), float(np.median(rates[rates > rates.max() / 2]))
