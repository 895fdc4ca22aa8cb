"""Following timed joint positions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna_client.easing import PEAK_SLOPE
from ulna_control.controllers.goal import JointGoal
from ulna_control.laws.ramp import BRAKING_SHARE
from ulna_control.laws.spline import Spline
from ulna_core import HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array

WAITS_FROM, WAITS_AT = 0.02, 0.06
"""rad by which a limit holds the reference back when the clock begins to slow, and stands."""
STUCK_PACE = 0.05
"""Of the clock, while a joint is stuck. It must creep on, or a heavy load would never rise."""


@dataclass(frozen=True)
class Waypoint:
    """`time` is in seconds from the start. `velocities` and `accelerations` may be empty."""

    time: float
    positions: tuple[float, ...]
    velocities: tuple[float, ...] = ()
    accelerations: tuple[float, ...] = ()


class Trajectory(JointGoal):
    """Moves `joints` along a spline that has a column for each, and then stays at its end.

    Its clock waits for a robot that is held back, so that it resumes at its own speed.
    """

    def __init__(
        self, robot: RobotConfig, joints: Sequence[int], spline: Spline, goal: Array
    ) -> None:
        super().__init__(robot, goal.copy())
        self.goal[list(joints)] = spline.end
        self.joints, self.spline, self.elapsed = np.array(joints), spline, 0.0
        self.others: list[Trajectory] = []
        """Earlier trajectories that still steer joints which this one does not name."""
        self._steered = np.zeros(robot.dof, bool)
        self._steered[self.joints] = True
        self._pace, self._waited, self.stuck_pace = 1.0, 0.0, STUCK_PACE

    @classmethod
    def ease(cls, robot: RobotConfig, start: Array, goal: Array, peak_speed: float) -> "Trajectory":
        """Return a move from rest to rest, no faster than `peak_speed` rad/s or any limit."""
        return cls.through(robot, np.array((start, goal)), peak_speed)

    @classmethod
    def through(cls, robot: RobotConfig, poses: Array, peak_speed: float) -> "Trajectory":
        """Return a move that eases from each of `poses`, (n, dof), to the next."""
        ways = np.abs(np.diff(poses, axis=0))
        seconds = np.maximum(
            PEAK_SLOPE * ways / np.minimum(peak_speed, robot.max_speed),
            np.sqrt(6 * ways / (BRAKING_SHARE * robot.max_acceleration)),
        )
        times = np.append(0.0, np.cumsum(seconds.max(1, initial=0.2)))
        return cls(robot, range(robot.dof), Spline(times, poses, np.zeros_like(poses)), poses[-1])

    @property
    def overdue(self) -> float:
        """Seconds since the last point was due; negative on the way."""
        return self.elapsed + self._waited - self.spline.duration

    @property
    def finished(self) -> bool:
        """Whether its clock has reached the last point."""
        return self.elapsed >= self.spline.duration

    def keep_running(self, earlier: "Trajectory") -> None:
        """Leave to `earlier`, and to those that it kept, the joints that this one does not name."""
        for move in (*earlier.others, earlier):
            move._steered &= ~self._steered
            if move._steered.any() and not move.finished:
                self.others.append(move)
                self.goal = np.where(move._steered, move.goal, self.goal)
        earlier.others = []

    def keep_pace(self, shortfall: Array, stuck: bool) -> None:
        """Slow the clock, given the rad by which the reference is short of the last command."""
        for move in (*self.others, self):
            behind = max(map(abs, (shortfall * move._steered).tolist()))
            pace = min(max((WAITS_AT - behind) / (WAITS_AT - WAITS_FROM), 0.0), 1.0)
            move._pace = min(pace, move.stuck_pace) if stuck else pace

    def set_gripper(self, position: float) -> None:
        """Change the gripper's goal, and take it out of the trajectory."""
        super().set_gripper(position)
        for move in (*self.others, self):
            move._steered[self.robot.gripper_index] = False

    def standing_goal(self, reference: Array) -> Array:
        """Return the reference for the joints that are on their way, and else the goal."""
        goal = self.goal.copy()
        for move in (*self.others, self):
            if not move.finished:
                goal[move._steered] = reference[move._steered]
        return goal

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the point that is due after `dt` more seconds, and its velocity."""
        position, velocity = self.goal, None
        for move in (*self.others, self):
            pace = 1.0 if move.finished else move._pace
            move.elapsed += pace * dt
            move._waited += (1 - pace) * dt
            if not move.finished:
                own = np.zeros((2, self.robot.dof))
                own[:, move.joints] = move.spline(move.elapsed)
                position = np.where(move._steered, own[0], position)
                velocity = np.where(
                    move._steered, pace * own[1], 0 if velocity is None else velocity
                )
        return JointCommand(position, velocity)
