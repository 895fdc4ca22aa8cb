"""Command topics, and their answers on `command_results`."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from ulna_core.errors import CommandOverridden, CommandRefused
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode

_LEVELS = {
    "accepted": DiagnosticStatus.OK,
    "clamped": DiagnosticStatus.WARN,
    "overridden": DiagnosticStatus.WARN,
    "refused": DiagnosticStatus.ERROR,
}


class CommandInbox:
    """A handler returns how it clamped the command, if it did, or raises `CommandRefused`."""

    def __init__(self, node: UlnaNode, on_refusal: Callable[[str], None] | None = None) -> None:
        self._node, self._on_refusal = node, on_refusal
        self._inbox = Inbox(node)
        self._results = node.create_publisher(DiagnosticStatus, "command_results", qos.COMMANDS)
        self._warned: set[str] = set()
        node.create_timer(1.0, self._warn_of_mismatches, clock=node.steady_clock)

    def subscribe(
        self, message_type: Any, topic: str, handler: Callable[[Any], str | None]
    ) -> None:
        self._inbox.subscribe(message_type, topic, lambda m: self._carry_out(topic, handler, m))

    def deliver(self) -> None:
        self._inbox.deliver()

    def _carry_out(self, topic: str, handler: Callable[[Any], str | None], message: Any) -> None:
        try:
            reason = handler(message) or ""
            result = "clamped" if reason else "accepted"
        except CommandRefused as refusal:
            reason = str(refusal)
            result = "overridden" if isinstance(refusal, CommandOverridden) else "refused"
            self._node.get_logger().warning(f"{topic} {result}: {reason}", throttle_duration_sec=1)
            if self._on_refusal:
                self._on_refusal(f"{topic}: {reason}")
        stamp = message.header.stamp if hasattr(message, "header") else None
        if stamp is not None and (stamp.sec or stamp.nanosec):
            when = f"{stamp.sec}.{stamp.nanosec:09d}"
            values = {"topic": topic, "stamp": when, "result": result, "reason": reason}
            self._results.publish(messages.diagnostic(_LEVELS[result], topic, result, values))

    def _warn_of_mismatches(self) -> None:
        mismatches = self._inbox.mismatches()
        for warning in mismatches - self._warned:
            self._node.get_logger().warning(warning)
            if self._on_refusal:
                self._on_refusal(warning)
        self._warned = mismatches
