"""What the manager's action servers share: a goal looks at the robot once a frame."""

from abc import ABC, abstractmethod
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from ulna_control.runtime import Runtime
from ulna_core.ros.node import UlnaNode


class GoalServer(ABC):
    """Every goal is accepted and a bad one then aborted, because a rejection carries no reason."""

    def __init__(self, node: UlnaNode, runtime: Runtime, action: Any, name: str) -> None:
        self._node, self._manager, self._commands = node, runtime.managers[0], runtime.commands[0]
        self._waiting: list[Any] = []
        self._server = ActionServer(
            node,
            action,
            name,
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def next_frame(self, _state: object = None) -> None:
        """Let each running goal look at the robot again."""
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            future.set_result(None)

    async def _frame(self) -> None:
        self._waiting.append(frame := Future(executor=self._node.executor))
        await frame

    @abstractmethod
    async def _execute(self, handle: Any) -> Any: ...
