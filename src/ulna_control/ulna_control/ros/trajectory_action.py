"""The `follow_joint_trajectory` action. It needs control_msgs, which has no wheel."""

import math
from typing import Any

from control_msgs.action import FollowJointTrajectory

from ulna_control.controllers.trajectory import Trajectory
from ulna_control.goal_watch import GOAL_TIME, GoalOutcome, GoalWatch
from ulna_control.ros.command_topics import timed_trajectory
from ulna_control.ros.goal_server import GoalServer
from ulna_control.runtime import Runtime
from ulna_core import CommandRefused
from ulna_core.ros.messages import nanoseconds
from ulna_core.ros.node import UlnaNode
from ulna_core.ros.trajectories import TrajectoryArrays

Result = FollowJointTrajectory.Result
_CODES = {
    GoalOutcome.ARRIVED: Result.SUCCESSFUL,
    GoalOutcome.INTERRUPTED: Result.INVALID_GOAL,
    GoalOutcome.OFF_PATH: Result.PATH_TOLERANCE_VIOLATED,
    GoalOutcome.LATE: Result.GOAL_TOLERANCE_VIOLATED,
}


class TrajectoryAction(GoalServer):
    """A goal whose stamp lies in the future starts then."""

    def __init__(self, node: UlnaNode, runtime: Runtime) -> None:
        name = "joint_trajectory_controller/follow_joint_trajectory"
        super().__init__(node, runtime, FollowJointTrajectory, name)

    async def _execute(self, handle: Any) -> Any:
        try:
            watch, clamped = self._start(handle.request)
        except CommandRefused as refusal:
            self._manager.last_refusal = f"follow_joint_trajectory: {refusal}"
            handle.abort()
            return Result(error_code=Result.INVALID_GOAL, error_string=str(refusal))
        while (verdict := watch.verdict()) is None:
            if handle.is_cancel_requested:
                self._manager.hold()
                handle.canceled()
                return Result(error_string="cancelled")
            handle.publish_feedback(self._feedback(watch.move))
            await self._frame()
        outcome, reason = verdict
        (handle.succeed if outcome is GoalOutcome.ARRIVED else handle.abort)()
        reason = f"{reason} ({clamped})" if clamped else reason
        return Result(error_code=_CODES[outcome], error_string=reason)

    def _start(self, goal: Any) -> tuple[GoalWatch, str]:
        """What to watch, and how the trajectory was clamped, if it was."""
        if not goal.trajectory.points:
            raise CommandRefused("the trajectory has no points")
        both = goal.path_tolerance, goal.goal_tolerance
        for entry in (*goal.path_tolerance, *goal.goal_tolerance):
            self._manager.robot.index(entry.name)
        path, end = (_tolerances(entries, "position") for entries in both)
        speeds = (_tolerances(entries, "velocity") for entries in both)
        asked = timed_trajectory(TrajectoryArrays.of(goal.trajectory), self._node.get_clock())
        rows = asked.times, asked.points, asked.velocities, asked.accelerations
        clamped = self._commands.follow(
            asked.names or (), *rows, delay=asked.delay or 0.0, may_be_repeat=False
        )
        move = self._manager.motion.controller
        assert isinstance(move, Trajectory)
        goal_time = nanoseconds(goal.goal_time_tolerance) / 1e9 or GOAL_TIME
        goal_time = math.inf if goal_time < 0 else goal_time
        return GoalWatch(self._manager, move, path, end, goal_time, *speeds), clamped

    def _feedback(self, move: Trajectory) -> Any:
        manager, feedback = self._manager, FollowJointTrajectory.Feedback()
        desired, actual = move.spline(move.elapsed)[0], manager.state.position[move.joints]
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        feedback.joint_names = [manager.robot.names[index] for index in move.joints]
        feedback.desired.positions, feedback.actual.positions = desired.tolist(), actual.tolist()
        feedback.error.positions = (desired - actual).tolist()
        return feedback


def _tolerances(entries: list[Any], key: str) -> dict[str, float]:
    """In the message, zero means the default and a negative number means none."""
    given = {entry.name: getattr(entry, key) for entry in entries}
    return {name: value if value > 0 else math.inf for name, value in given.items() if value}
