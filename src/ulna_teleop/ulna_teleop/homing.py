"""The way home, for the arm's joints alone, so that the gripper keeps what it holds."""

from collections.abc import Sequence

from ulna_client.easing import ease_duration, smoothstep
from ulna_core import RobotConfig
from ulna_teleop.settings import Settings

PEAK_SPEED = 1.5
DWELL = 0.3
"""s at home, for the arm to catch up before it is handed back."""


class Homing:
    """A straight line in joint space, eased by a smoothstep."""

    def __init__(self, robot: RobotConfig, start: Sequence[float], settings: Settings) -> None:
        joints = [robot.joints[index] for index in robot.arm]
        speed = min(PEAK_SPEED, settings.arm_speed, settings.wrist_speed)
        speed = min(speed, *(joint.max_speed for joint in joints))
        self._legs = [(angle, j.home - angle) for angle, j in zip(start, joints, strict=True)]
        self._duration = max(ease_duration(max(abs(way) for _, way in self._legs), speed), 0.1)
        self._elapsed = 0.0

    @property
    def done(self) -> bool:
        """Whether the arm has had time to arrive."""
        return self._elapsed >= self._duration + DWELL

    def advance(self, dt: float) -> list[float]:
        """Return the arm's joint positions in rad, `dt` seconds further on."""
        self._elapsed += dt
        share = smoothstep(self._elapsed / self._duration)
        return [start + way * share for start, way in self._legs]
