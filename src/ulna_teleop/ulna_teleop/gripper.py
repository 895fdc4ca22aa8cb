"""The jaw, set by an analogue trigger or jogged by buttons."""

from ulna_core import RobotConfig
from ulna_core.schema import (
    Number,
    OpenSection,
    fail,
)
from ulna_teleop.vectors import ramp

CATCH = 0.05
JOG_SPEED = 0.75
"""Of the jaw's travel, per second."""


class _JawSettings(OpenSection):
    gripper_closed: Number | None = None
    gripper_open: Number | None = None


class Gripper:
    """The jaw stays as it was found until the trigger is pulled about as far as it is closed.

    So taking over with a slack finger does not drop what the arm is holding.
    """

    def __init__(self, robot: RobotConfig, index: int) -> None:
        joint, given = robot.joints[index], robot.section("teleop", _JawSettings)
        self._closed = joint.lower if given.gripper_closed is None else given.gripper_closed
        self._open = joint.upper if given.gripper_open is None else given.gripper_open
        for key, end in (("gripper_closed", self._closed), ("gripper_open", self._open)):
            if not joint.lower <= end <= joint.upper:
                problem = f"must be from {joint.lower:g} to {joint.upper:g}, not {end}"
                fail(robot.path, ("teleop", key), problem)
        if not 0 < abs(self._open - self._closed) < float("inf"):
            fail(robot.path, "teleop.gripper_open", "must be given, and differ from gripper_closed")
        self._max_speed = joint.max_speed
        self.index = index
        self.reset(joint.home)

    def reset(self, position: float) -> None:
        """Start from a position in rad, and wait for the trigger to catch up with it."""
        self.position, self.speed, self.caught = position, 0.0, False

    def jog(self, closing: float, dt: float) -> None:
        """Move the jaw from where it is for `dt` seconds. `closing` is from -1 to 1."""
        speed = closing * JOG_SPEED * (self._closed - self._open)
        speed = min(max(speed, -self._max_speed), self._max_speed)
        low, high = min(self._open, self._closed), max(self._open, self._closed)
        last = self.position
        self.position = min(max(last + speed * dt, min(low, last)), max(high, last))
        self.speed = (self.position - last) / dt

    def follow(self, trigger: float, dt: float) -> None:
        """Move for `dt` seconds towards the trigger, which is 0 for open and 1 for closed."""
        self.caught |= trigger >= max(ramp(self.position, self._open, self._closed) - CATCH, CATCH)
        if self.caught:
            wanted = (1.0 - trigger) * self._open + trigger * self._closed
            last, most = self.position, self._max_speed * dt
            self.position = min(max(wanted, last - most), last + most)
            self.speed = (self.position - last) / dt
