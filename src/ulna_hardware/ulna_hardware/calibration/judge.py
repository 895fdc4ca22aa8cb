"""Whether a calibration can be believed: by itself, and beside the servos."""

import math
from collections.abc import Mapping

from ulna_core import RobotConfig
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import Calibration, JointCalibration
from ulna_hardware.sts import LAST_TICK, RAD_PER_TICK

SPAN_RATIO = (0.8, 1.35)
"""Of the swept range to the URDF's. Sound arms lie between 0.9 and 1.2."""
SEAM_MARGIN = 3
"""ticks. A range that ends this near to 0 or 4095 was cut off there."""
WHOLE_TURN = (0, LAST_TICK)
NEARLY_A_TURN = math.radians(300)
"""A joint with more travel may go unswept and have the whole turn, as LeRobot's wrist_roll does."""


def expected_spans(robot: RobotConfig) -> dict[str, float]:
    """Each joint's travel by the URDF, rad. A robot file's narrower `range` is no hard stop."""
    spans = {joint.name: min(joint.upper - joint.lower, math.tau) for joint in robot.urdf.joints}
    return {name: spans[name] for name in robot.names}


def flaws(calibration: Calibration, robot: RobotConfig) -> dict[str, str]:
    """What looks like a bad sweep, by joint."""
    spans = expected_spans(robot)
    found = {name: _flaw(joint, spans[name]) for name, joint in calibration.joints.items()}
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
    return "; ".join(f"{name}: {text}" for name, text in by_joint.items())


def _jaw_flaw(calibration: JointCalibration, robot: RobotConfig) -> str:
    """A jaw's zero is at one end of its range, so it does not survive a change of sign."""
    closed = next(joint.lower for joint in robot.urdf.joints if joint.name == robot.gripper)
    low, high = calibration.travel
    if (low + high) / 2 > closed:
        return ""
    return "its zero is at the open end; after changing its sign, delete its zero"


def _flaw(calibration: JointCalibration, expected: float) -> str:
    _, low, high = calibration.zeroing
    span = (high - low) * RAD_PER_TICK
    if (low, high) == WHOLE_TURN:
        return "" if expected > NEARLY_A_TURN else "its range was never set"
    if span < math.radians(2):
        return "it never moved"
    if expected <= NEARLY_A_TURN and (low <= SEAM_MARGIN or high >= LAST_TICK - SEAM_MARGIN):
        return f"its range, {low} to {high}, is cut off at the encoder's seam"
    if not SPAN_RATIO[0] <= span / expected <= SPAN_RATIO[1]:
        return f"it spans {math.degrees(span):.0f}°, not about {math.degrees(expected):.0f}°"
    return ""
