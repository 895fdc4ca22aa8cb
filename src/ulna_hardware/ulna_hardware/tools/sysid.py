"""Delay and slew: the values with which the simulated servo best follows measured steps.

The plant itself is fitted, because a joint starts too gently for its first movement to date the
delay: that comes 20 ms late.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ulna_core import ConfigError, HardwareError, RobotConfig, Simulator, plugins
from ulna_core.geometry import Array
from ulna_core.loading import build, load_class
from ulna_hardware.tools.base import Identified, MakeRig, Rig, driven
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.prompter import Prompter

STEP, STEPS = 0.8, 4
"""rad, back and forth."""
WINDOW = 0.6
"""Seconds of each step that are fitted."""
DELAYS = np.arange(0.0, 0.3, 0.0005)
SLEWS = (0.3, 10.0)
MAX_RESIDUAL = math.radians(3)
UNLIMITED = 1000.0


@dataclass(frozen=True, eq=False)
class Response:
    """Seconds since the goal was sent, and the radians covered towards it."""

    times: Array
    covered: Array


def identify(device: Device, make_rig: MakeRig, prompter: Prompter) -> Identified:
    """Steps the arm's last joint, which swings the least mass and meets the least gravity."""
    robot = device.robot
    if robot.servo is None:
        raise ConfigError(f"there is no `servo` section in {robot.path} to find values for")
    index = (robot.arm or [robot.dof - 1])[-1]
    name = robot.names[index]
    prompter.consent(
        f"The arm will go home, and {name} will turn {math.degrees(STEP):.0f}° back and forth "
        "at full speed. Clear the space around it."
    )
    speeds = np.where(np.arange(robot.dof) == index, UNLIMITED, robot.max_speed)
    with driven(device.with_max_speed(speeds), make_rig, prompter) as rig:
        start, end = _ends(rig.robot, index)
        rig.move(start, 1.0)
        responses = [_step(rig, index, (end, start)[n % 2]) for n in range(STEPS)]
        stiffness = rig.hardware.stiffness
    servo = (
        robot.servo
        if stiffness is None
        else robot.servo.model_copy(update={"stiffness": stiffness[index]})
    )
    residual, delay, slew = _fit(replace(robot, servo=servo), index, start, end, responses)
    note = f"fitted to {STEPS} steps of {name}, within {math.degrees(residual):.2f}° RMS"
    if residual > MAX_RESIDUAL:
        raise HardwareError(f"the servo plant cannot be {note}: is something in the way?")
    values = {"delay": delay, "slew": slew, "stiffness": servo.stiffness}
    return Identified({key: round(float(value), 4) for key, value in values.items()}, note)


def _ends(robot: RobotConfig, index: int) -> tuple[Array, Array]:
    joint, start, end = robot.joints[index], robot.home.copy(), robot.home.copy()
    start[index] = max(min(joint.home - STEP / 2, joint.upper - STEP), joint.lower)
    end[index] = min(start[index] + STEP, joint.upper)
    return start, end


def _step(rig: Rig, index: int, goal: Array) -> Response:
    rig.target(goal)
    states = rig.run(WINDOW)
    sent_at, origin = states[0].time, states[0].position[index]
    for _ in range(10):
        if abs(rig.state.position[index] - goal[index]) < 0.05 * STEP:
            break
        rig.run(0.3)
    else:
        raise HardwareError(f"{rig.robot.names[index]} did not follow: is something in the way?")
    rig.run(0.2)
    times = np.array([state.time - state.age - sent_at for state in states])
    angles = np.array([state.position[index] for state in states])
    return Response(times, (angles - origin) * np.sign(goal[index] - origin))


def _simulated(robot: RobotConfig, index: int, start: Array, end: Array, slew: float) -> Response:
    assert robot.servo is not None
    servo = robot.servo.model_copy(update={"slew": slew, "delay": 0.0})
    plant = build(
        load_class(plugins.find(plugins.SIMULATORS, "mujoco"), Simulator),
        replace(robot, servo=servo),
        {"plant": "servo"},
    )
    plant.reset(start)
    plant.activate()
    plant.write(end)
    angles = []
    for _ in range(round(WINDOW / plant.period)):
        angles.append(plant.read().position[index])
        plant.step()
    return Response(np.arange(len(angles)) * plant.period, np.array(angles) - angles[0])


def _fit(
    robot: RobotConfig, index: int, start: Array, end: Array, responses: list[Response]
) -> tuple[float, float, float]:
    """The RMS error, the delay and the slew. A delay only shifts a response, so it is cheap."""
    times = np.concatenate([response.times for response in responses])
    covered = np.concatenate([response.covered for response in responses])

    def best_at(slew: float) -> tuple[float, float, float]:
        model = _simulated(robot, index, start, end, slew)
        errors = np.interp(times - DELAYS[:, None], model.times, model.covered) - covered
        residuals = np.sqrt((errors**2).mean(axis=1))
        return float(residuals.min()), float(DELAYS[residuals.argmin()]), slew

    low, high = SLEWS
    for _ in range(3):
        slews = np.geomspace(low, high, 9)
        best, ratio = min(map(best_at, slews.tolist())), slews[1] / slews[0]
        low, high = best[2] / ratio, best[2] * ratio
    return best
