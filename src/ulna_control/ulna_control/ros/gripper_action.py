"""The `gripper_cmd` action, by which MoveIt opens and closes. It needs control_msgs."""

from typing import Any

from control_msgs.action import GripperCommand

from ulna_control.goal_watch import GoalOutcome, GripperWatch
from ulna_control.ros.goal_server import GoalServer
from ulna_control.runtime import Runtime
from ulna_core import CommandRefused
from ulna_core.ros.node import UlnaNode


class GripperAction(GoalServer):
    """A gripper that stalls on something has succeeded, and goes on squeezing."""

    def __init__(self, node: UlnaNode, runtime: Runtime, joint: str) -> None:
        super().__init__(node, runtime, GripperCommand, "gripper_controller/gripper_cmd")
        self._joint, self._index = joint, self._manager.robot.index(joint)

    async def _execute(self, handle: Any) -> Any:
        try:
            self._commands.target_joints([self._joint], [handle.request.command.position])
            watch = GripperWatch(self._manager, self._index)
            while (outcome := watch.verdict()) is None:
                if handle.is_cancel_requested:
                    self._commands.target_joints([self._joint], [self._measured()["position"]])
                    handle.canceled()
                    return GripperCommand.Result(**self._measured())
                handle.publish_feedback(GripperCommand.Feedback(**self._measured()))
                await self._frame()
        except CommandRefused as refusal:  # the result has no field for a reason
            self._manager.last_refusal = f"gripper_cmd: {refusal}"
            self._node.get_logger().warning(self._manager.last_refusal)
            outcome = GoalOutcome.INTERRUPTED
        (handle.abort if outcome is GoalOutcome.INTERRUPTED else handle.succeed)()
        return GripperCommand.Result(
            stalled=outcome is GoalOutcome.STALLED,
            reached_goal=outcome is GoalOutcome.ARRIVED,
            **self._measured(),
        )

    def _measured(self) -> dict[str, float]:
        state, index = self._manager.state, self._index
        return {"position": float(state.position[index]), "effort": float(state.effort[index])}
