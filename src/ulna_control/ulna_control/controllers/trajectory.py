"""Following timed joint positions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna_client.easing import PEAK_SLOPE
from ulna_control.controllers.goal import JointGoal
from ulna_control.laws.spline import Spline
from ulna_core import HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array


@dataclass(frozen=True)
class Waypoint:
    """`time` is in seconds from the start. `velocities` may be empty."""

    time: float
    positions: tuple[float, ...]
    velocities: tuple[float, ...] = ()


class Trajectory(JointGoal):
    """Moves `joints` along a spline that has a column for each, and then stays at its end."""

    def __init__(
        self, robot: RobotConfig, joints: Sequence[int], spline: Spline, goal: Array
    ) -> None:
        super().__init__(robot, goal.copy())
        self.goal[list(joints)] = spline.end
        self.joints, self.spline, self.elapsed = np.array(joints), spline, 0.0
        self._steered = np.isin(np.arange(robot.dof), joints)

    @classmethod
    def ease(cls, robot: RobotConfig, start: Array, goal: Array, peak_speed: float) -> "Trajectory":
        """From rest to rest, with no joint faster than `peak_speed` or its own limit."""
        seconds = PEAK_SLOPE * np.abs(goal - start) / np.minimum(peak_speed, robot.max_speed)
        times = np.array((0.0, max(seconds.max(), 0.2)))
        spline = Spline(times, np.array((start, goal)), np.zeros((2, robot.dof)))
        return cls(robot, range(robot.dof), spline, goal)

    @property
    def overdue(self) -> float:
        """Seconds since the last point was due; negative on the way."""
        return self.elapsed - self.spline.duration

    def set_gripper(self, position: float) -> None:
        super().set_gripper(position)
        self._steered[self.robot.gripper_index] = False

    def standing_goal(self, reference: Array) -> Array:
        return np.where(self._steered & (self.overdue < 0), reference, self.goal)

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        self.elapsed += dt
        if self.overdue >= 0:
            return JointCommand(self.goal)
        position, velocity = self.goal.copy(), np.zeros(self.robot.dof)
        position[self.joints], velocity[self.joints] = self.spline(self.elapsed)
        return JointCommand(np.where(self._steered, position, self.goal), velocity * self._steered)
