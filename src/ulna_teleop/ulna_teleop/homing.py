"""The way home, for the arm's joints alone, so that the gripper keeps what it holds."""

from collections.abc import Sequence

from ulna_core import RobotConfig
from ulna_teleop.settings import Settings

PEAK_SPEED = 1.5
DWELL = 0.3
"""s at home, for the arm to catch up before it is handed back."""


class Homing:
    """A straight line in joint space, eased by 3s² - 2s³, whose peak slope is 1.5."""

    def __init__(self, robot: RobotConfig, start: Sequence[float], settings: Settings) -> None:
        joints = [robot.joints[index] for index in robot.arm]
        speed = min(PEAK_SPEED, settings.arm_speed, settings.wrist_speed)
        speed = min(speed, *(joint.max_speed for joint in joints))
        self._legs = [(angle, j.home - angle) for angle, j in zip(start, joints, strict=True)]
        self._duration = max(1.5 * max(abs(way) for _, way in self._legs) / speed, 0.1)
        self._elapsed = 0.0

    @property
    def done(self) -> bool:
        return self._elapsed >= self._duration + DWELL

    def advance(self, dt: float) -> list[float]:
        self._elapsed += dt
        s = min(self._elapsed / self._duration, 1.0)
        return [start + way * s * s * (3 - 2 * s) for start, way in self._legs]
