"""Ticks to radians and back for a whole arm, and radians to LeRobot's values."""

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_hardware.calibration.record import Calibration
from ulna_hardware.sts import LAST_TICK, RAD_PER_TICK


class TickUnits:
    """Arrays are (dof,), in the robot's joint order."""

    def __init__(self, calibration: Calibration) -> None:
        joints = list(calibration.joints.values())
        self.sign = np.array([joint.sign for joint in joints], dtype=float)
        self.rad_per_tick = self.sign * RAD_PER_TICK
        self._zero = np.array([joint.zero for joint in joints])
        self._lowest = np.array([joint.zeroing.range_min for joint in joints], dtype=float)
        self._highest = np.array([joint.zeroing.range_max for joint in joints], dtype=float)

    def radians(self, ticks: Array) -> Array:
        """Return the joints' angles for the servos' readings."""
        return (ticks - self._zero) * self.rad_per_tick

    def ticks(self, radians: Array) -> list[int]:
        """Kept within each servo's range, as the servo itself would."""
        ticks = np.rint(radians / self.rad_per_tick + self._zero)
        return np.minimum(np.maximum(ticks, self._lowest), self._highest).astype(int).tolist()


def lerobot_units(calibration: Calibration, robot: RobotConfig) -> dict[str, tuple[float, float]]:
    """By joint, (a, b) such that LeRobot reads a q + b: degrees, or 0 to 100 for the gripper."""
    units = {}
    for name, joint in calibration.joints.items():
        _, low, high = joint.zeroing
        if name == robot.gripper:
            origin = float(low if joint.sign > 0 else high)
            per_tick = joint.sign * 100 / (high - low)
        else:
            origin, per_tick = (low + high) / 2, 360 / LAST_TICK
        units[name] = (per_tick * joint.sign / RAD_PER_TICK, per_tick * (joint.zero - origin))
    return units
