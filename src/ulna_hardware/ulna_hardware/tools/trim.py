"""`ulna trim`: true zeros for a calibrated arm. Only its record changes, and no servo."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ulna_core import ConfigError, RobotConfig, UlnaError
from ulna_core.geometry import Array
from ulna_hardware import sts
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.calibration import sheet, store
from ulna_hardware.calibration.judge import NEARLY_A_TURN, SPAN_SLACK, usual_spans
from ulna_hardware.calibration.record import Calibration
from ulna_hardware.tools import calibrate
from ulna_hardware.tools.prompter import Prompter

MAX_MISS = 0.005
"""m RMS. Touches that the best zeros miss by more were not of the marks."""
MAX_ERROR = math.radians(1.5)
"""The standard error of a zero, beyond which the touches do not settle it."""


@dataclass(frozen=True)
class Trimmed:
    """Degrees by joint, and the RMS millimetres by which the touches missed their marks."""

    file: str
    corrections: dict[str, float]
    standard_errors: dict[str, float]
    miss_before: float | None = None
    miss_after: float | None = None


def trim_zeros(arm: ServoArm, robot: RobotConfig, prompter: Prompter, touches: bool) -> Trimmed:
    """A roll hardly moves the fingertip, so its stops give its zero. Touches give the rest."""
    if touches and robot.tcp != "gripper_frame_link":
        raise ConfigError("the sheet is drawn for the SO-101; `--stops` needs none")
    calibrate.released(arm, prompter)
    arm.configure()
    rolls = [name for name, (_, most) in usual_spans(robot).items() if most > NEARLY_A_TURN]
    corrections, errors, misses = _from_stops(arm, rolls, prompter), {}, []
    if touches:
        joints = [index for index in robot.arm if robot.names[index] not in rolls]
        readings = np.array([_touch(arm, prompter, *touch) for touch in sheet.TOUCHES])
        marks = np.array([sheet.mark_position(mark) for mark, _ in sheet.TOUCHES])
        reach = sheet.FINGERTIP if arm.calibration.tcp is None else 0.0
        fit = sheet.fit_zeros(arm.robot, joints, readings + corrections, marks, reach)
        if fit.after > MAX_MISS or fit.errors.max() > MAX_ERROR:
            raise UlnaError(
                f"the touches do not settle the zeros (they miss by {1000 * fit.after:.0f} mm)"
                ", so nothing was saved: check the sheet's size and place, and vary the postures"
            )
        corrections += fit.corrections
        errors = {robot.names[i]: round(math.degrees(fit.errors[i]), 2) for i in joints}
        misses = [round(1000 * fit.before, 1), round(1000 * fit.after, 1)]
    path = store.update(_corrected(arm.calibration, corrections), robot, prompter.say)
    degrees = dict(zip(robot.names, np.degrees(corrections).round(2).tolist(), strict=True))
    return Trimmed(str(path), {name: degrees[name] for name in (*errors, *rolls)}, errors, *misses)


def _from_stops(arm: ServoArm, names: list[str], prompter: Prompter) -> Array:
    corrections, usual = np.zeros(arm.robot.dof), usual_spans(arm.robot)
    for name, sweep in calibrate.follow_hand(arm, arm.calibration, names, prompter).items():
        if sweep.span * sts.RAD_PER_TICK < usual[name][0] - SPAN_SLACK:
            raise UlnaError(f"{name} did not reach both of its stops, so nothing was saved")
        if sweep.span >= sts.LAST_TICK - 1:
            prompter.say(f"{name} has no stops, so its zero is where it was held at first.")
        joint, (offset, low, high) = arm.calibration.joints[name], sweep.zeroing()
        middle = ((low + high) / 2 + offset - joint.zeroing.homing_offset) % sts.TICKS_PER_TURN
        corrections[arm.robot.index(name)] = -joint.radians(middle)
    return corrections


def _touch(arm: ServoArm, prompter: Prompter, mark: str, posture: str) -> Array:
    def keep_reading() -> None:
        arm.samples.wait(1)  # a gap does no harm here: only the touch itself must be fresh
        arm.transport.clock.sleep(calibrate.SAMPLE_PERIOD)

    question = f"Hold the fixed finger's tip on {mark}, with the fingers {posture}. Press Enter."
    prompter.ask(question, keep_reading)
    arm.samples.require_fresh()
    return arm.read().position


def _corrected(calibration: Calibration, corrections: Array) -> Calibration:
    joints, rest = dict(calibration.joints), dict(calibration.rest)
    for (name, joint), angle in zip(calibration.joints.items(), corrections.tolist(), strict=True):
        joints[name] = replace(
            joint, zero=round(joint.zero - joint.sign * angle / sts.RAD_PER_TICK, 1)
        )
        if name in rest:
            rest[name] = round(rest[name] + angle, 3)
    return replace(calibration, joints=joints, rest=rest)
