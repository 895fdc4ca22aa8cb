"""The trigger as an analogue gripper."""

from ulna_core import RobotConfig
from ulna_teleop.profile import robot_section
from ulna_teleop.vectors import ramp

CATCH = 0.05


class Gripper:
    """The jaw stays as it was found until the trigger is pulled about as far as it is closed.

    So taking over with a slack finger does not drop what the arm is holding.
    """

    def __init__(self, robot: RobotConfig, index: int) -> None:
        joint, section = robot.joints[index], robot_section(robot)
        span = {"low": joint.lower, "high": joint.upper}
        self._closed = section.number("gripper_closed", joint.lower, **span)
        self._open = section.number("gripper_open", joint.upper, **span)
        if not 0 < abs(self._open - self._closed) < float("inf"):
            section.fail("gripper_open", "must be given, and differ from gripper_closed")
        self._max_speed = joint.max_speed
        self.index = index
        self.reset(joint.home)

    def reset(self, position: float) -> None:
        self.position, self.speed, self.caught = position, 0.0, False

    def follow(self, trigger: float, dt: float) -> None:
        self.caught |= trigger >= max(ramp(self.position, self._open, self._closed) - CATCH, CATCH)
        if self.caught:
            wanted = (1.0 - trigger) * self._open + trigger * self._closed
            last, most = self.position, self._max_speed * dt
            self.position = min(max(wanted, last - most), last + most)
            self.speed = (self.position - last) / dt
