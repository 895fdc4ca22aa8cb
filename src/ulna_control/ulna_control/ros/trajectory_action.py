"""The `follow_joint_trajectory` action. It needs control_msgs, which has no wheel."""

import math
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from ulna_control.commands import waypoints
from ulna_control.controllers.trajectory import Trajectory
from ulna_control.goal_watch import GOAL_TIME, GoalOutcome, GoalWatch
from ulna_control.ros.command_topics import trajectory
from ulna_control.runtime import Runtime
from ulna_core import CommandRefused
from ulna_core.ros.messages import nanoseconds
from ulna_core.ros.node import UlnaNode

Result = FollowJointTrajectory.Result
_CODES = {
    GoalOutcome.ARRIVED: Result.SUCCESSFUL,
    GoalOutcome.INTERRUPTED: Result.INVALID_GOAL,
    GoalOutcome.OFF_PATH: Result.PATH_TOLERANCE_VIOLATED,
    GoalOutcome.LATE: Result.GOAL_TOLERANCE_VIOLATED,
}


class TrajectoryAction:
    """Every goal is accepted and a bad one then aborted, because a rejection carries no reason."""

    def __init__(self, node: UlnaNode, runtime: Runtime) -> None:
        self._node, self._manager, self._commands = node, runtime.managers[0], runtime.commands[0]
        self._waiting: list[Any] = []
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            "joint_trajectory_controller/follow_joint_trajectory",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def next_frame(self) -> None:
        """Let each running goal look at the robot again."""
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            future.set_result(None)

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
            self._waiting.append(frame := Future(executor=self._node.executor))
            await frame
        outcome, reason = verdict
        (handle.succeed if outcome is GoalOutcome.ARRIVED else handle.abort)()
        reason = f"{reason} ({clamped})" if clamped else reason
        return Result(error_code=_CODES[outcome], error_string=reason)

    def _start(self, goal: Any) -> tuple[GoalWatch, str]:
        """What to watch, and how the trajectory was clamped, if it was."""
        if not goal.trajectory.points:
            raise CommandRefused("the trajectory has no points")
        path, end = _tolerances(goal.path_tolerance), _tolerances(goal.goal_tolerance)
        for name in (*path, *end):
            self._manager.robot.index(name)
        names, points = goal.trajectory.joint_names, waypoints(trajectory(goal.trajectory))
        clamped = self._commands.trajectory(names, points, may_be_repeat=False)
        move = self._manager.motion.controller
        assert isinstance(move, Trajectory)
        goal_time = nanoseconds(goal.goal_time_tolerance) / 1e9 or GOAL_TIME
        return GoalWatch(self._manager, move, path, end, goal_time), clamped

    def _feedback(self, move: Trajectory) -> Any:
        manager, feedback = self._manager, FollowJointTrajectory.Feedback()
        desired, actual = move.spline(move.elapsed)[0], manager.state.position[move.joints]
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        feedback.joint_names = [manager.robot.names[index] for index in move.joints]
        feedback.desired.positions, feedback.actual.positions = desired.tolist(), actual.tolist()
        feedback.error.positions = (desired - actual).tolist()
        return feedback


def _tolerances(entries: list[Any]) -> dict[str, float]:
    """In the message, zero means the default and a negative number means none."""
    return {e.name: e.position if e.position > 0 else math.inf for e in entries if e.position}
