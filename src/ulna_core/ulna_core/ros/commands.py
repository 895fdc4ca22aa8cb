"""Command topics, and their answers on `command_results`."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from ulna_client import Answer, Command
from ulna_core.answers import result_values
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode


class CommandInbox:
    """Turns each message into a command, has `execute` carry it out, and publishes the answer."""

    def __init__(
        self,
        node: UlnaNode,
        execute: Callable[[Command], Answer],
        on_mismatch: Callable[[str], None] | None = None,
    ) -> None:
        self._node, self._execute, self._on_mismatch = node, execute, on_mismatch
        self._inbox = Inbox(node)
        self._results = node.create_publisher(DiagnosticStatus, "command_results", qos.COMMANDS)
        self._warned: set[str] = set()
        node.create_timer(1.0, self._warn_of_mismatches, clock=node.steady_clock)

    def subscribe(self, message_type: Any, topic: str, read: Callable[[Any], Command]) -> None:
        """Take a topic's messages as the commands that `read` makes of them."""
        self._inbox.subscribe(message_type, topic, lambda m: self._carry_out(topic, read(m), m))

    def deliver(self) -> None:
        """Carry out the commands that have come, in the order of their arrival."""
        self._inbox.deliver()

    def _carry_out(self, topic: str, command: Command, message: Any) -> None:
        answer = self._execute(command)
        if not answer.carried_out:
            warning = f"{topic} {answer.result}: {answer.reason}"
            self._node.get_logger().warning(warning, throttle_duration_sec=1)
        if hasattr(message, "header") and (stamp := messages.nanoseconds(message.header.stamp)):
            level, values = result_values(topic, stamp, answer)
            self._results.publish(messages.diagnostic(level, topic, answer.result, values))

    def _warn_of_mismatches(self) -> None:
        mismatches = self._inbox.mismatches()
        for warning in mismatches - self._warned:
            self._node.get_logger().warning(warning)
            if self._on_mismatch:
                self._on_mismatch(warning)
        self._warned = mismatches
