"""Whether a calibration can be believed: by itself, and beside the servos."""

import math
from collections.abc import Mapping

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.sts import LAST_TICK, RAD_PER_TICK

SPAN_RATIO, JAW_SPAN_RATIO = (2 / 3, 1.35), (0.4, 1.35)
"""Of the swept range to the usual one. Beyond these, an arm cannot be driven safely."""
SPAN_SLACK = math.radians(4)
"""By which a sweep may leave the usual travel without a warning. It moves a zero by half."""
SEAM_MARGIN = 3
"""ticks. A range that ends this near to 0 or 4095 was cut off there."""
WHOLE_TURN = (0, LAST_TICK)
NEARLY_A_TURN = math.radians(300)
"""A joint with more travel may go unswept and have the whole turn, as LeRobot's wrist_roll does."""


def usual_spans(robot: RobotConfig) -> dict[str, tuple[float, float]]:
    """Return the least and the most that each joint of a sound arm turns, in rad.

    Where the robot file does not say, it is from the URDF's range to a fifth more.
    """
    known = ArmSettings.of(robot).travel_degrees
    spans = {joint.name: min(joint.upper - joint.lower, math.tau) for joint in robot.urdf.joints}
    return {
        name: (math.radians(known[name][0]), math.radians(known[name][1]))
        if name in known
        else (spans[name], min(1.2 * spans[name], math.tau))
        for name in robot.names
    }


def levers(robot: RobotConfig) -> Array:
    """Return how far the TCP can be from each joint's axis, in m."""
    if robot.tcp is None:
        return np.zeros(robot.dof)
    model = Model(robot)
    poses = np.random.default_rng(0).uniform(robot.lower, robot.upper, (200, robot.dof))
    return np.array([np.linalg.norm(model.jacobian(q)[:3], axis=0) for q in poses]).max(axis=0)


def doubts(calibration: Calibration, robot: RobotConfig) -> dict[str, str]:
    """Return what may have shifted a zero by more than a few degrees, by joint."""
    found, unsafe, reach = {}, flaws(calibration, robot), levers(robot)
    for index, (name, (least, most)) in enumerate(usual_spans(robot).items()):
        joint = calibration.joints[name]
        untrimmed = JointCalibration.usual(robot, name, joint.id, joint.zeroing, joint.sign)
        if name in unsafe or joint != untrimmed:
            continue
        span, usual = joint.travel[1] - joint.travel[0], (least + most) / 2
        swept = (
            f"it spans {math.degrees(span):.0f}° where about {math.degrees(usual):.0f}° is usual"
        )
        error = abs(span - usual) / 2
        if joint.zeroing[1:] == WHOLE_TURN:
            found[name] = (
                "its range is the whole turn, so its zero is arbitrary: wherever it was held. "
                "`ulna trim --stops` finds it from the stops"
            )
        elif least - SPAN_SLACK <= span <= most + SPAN_SLACK:
            continue
        elif name == robot.gripper:
            found[name] = (
                f"{swept}. That does no harm if it was fully closed; if not, its zero may be "
                f"{math.degrees(2 * error):.0f}° off"
            )
        else:
            found[name] = (
                f"{swept}, so its zero may be {math.degrees(error):.0f}° off, which is "
                f"{1000 * error * reach[index]:.0f} mm at the tip: "
                "sweep it again, or run `ulna trim`"
            )
    return found


def flaws(calibration: Calibration, robot: RobotConfig) -> dict[str, str]:
    """Return the sweeps that are too bad to drive with, by joint."""
    found = {
        name: _flaw(calibration.joints[name], sum(usual) / 2, name == robot.gripper)
        for name, usual in usual_spans(robot).items()
    }
    if robot.gripper and not found[robot.gripper]:
        found[robot.gripper] = _jaw_flaw(calibration.joints[robot.gripper], robot)
    return {name: flaw for name, flaw in found.items() if flaw}


def disagreements(calibration: Calibration, servos: Mapping[int, Zeroing]) -> dict[str, str]:
    """Where the servos' EEPROM is not what the calibration says, by joint."""
    found = {}
    for name, joint in calibration.joints.items():
        held = servos[joint.id]
        if held == joint.zeroing:
            continue
        owners = [other for other, theirs in calibration.joints.items() if theirs.zeroing == held]
        if len(owners) == 1:
            found[name] = f"servo {joint.id} holds {owners[0]}'s values, so IDs are swapped"
        else:
            pairs = zip(Zeroing._fields, held, joint.zeroing, strict=True)
            differences = (f"{key} {has}, not {wants}" for key, has, wants in pairs if has != wants)
            found[name] = f"servo {joint.id} has {' and '.join(differences)}"
    return found


def in_words(by_joint: Mapping[str, str]) -> str:
    """Join findings by joint into one line."""
    return "; ".join(f"{name}: {text}" for name, text in by_joint.items())


def _jaw_flaw(calibration: JointCalibration, robot: RobotConfig) -> str:
    """A jaw's zero is at one end of its range, so it does not survive a change of sign."""
    closed = next(joint.lower for joint in robot.urdf.joints if joint.name == robot.gripper)
    low, high = calibration.travel
    if (low + high) / 2 > closed:
        return ""
    return "its zero is at the open end; after changing its sign, delete its zero"


def _flaw(calibration: JointCalibration, expected: float, is_jaw: bool) -> str:
    _, low, high = calibration.zeroing
    span = (high - low) * RAD_PER_TICK
    if (low, high) == WHOLE_TURN:
        return "" if expected > NEARLY_A_TURN else "its range was never set"
    if span < math.radians(2):
        return "it never moved"
    if expected <= NEARLY_A_TURN and (low <= SEAM_MARGIN or high >= LAST_TICK - SEAM_MARGIN):
        return f"its range, {low} to {high}, is cut off at the encoder's seam"
    least, most = JAW_SPAN_RATIO if is_jaw else SPAN_RATIO
    if not least <= span / expected <= most:
        return f"it spans {math.degrees(span):.0f}°, not about {math.degrees(expected):.0f}°"
    return ""
