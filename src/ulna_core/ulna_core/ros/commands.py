"""Command topics and services, taken by the loop itself and in the order of their sending."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import Trigger

from ulna_client import Answer, Command
from ulna_core.answers import result_values
from ulna_core.command_order import STALL, StallWatch
from ulna_core.errors import CommandRefused
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox, Waiter
from ulna_core.ros.node import UlnaNode

FLOOD_PAUSE = 0.002
"""Seconds between two deliveries at least, so that a flood of commands is taken in batches."""


class CommandInbox:
    """Turns each message or request into a command, has `execute` carry it out, and answers."""

    def __init__(
        self,
        node: UlnaNode,
        execute: Callable[[Command], Answer],
        on_unread: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_unread` is told why a message did not become a command."""
        self._node, self._execute, self._on_unread = node, execute, on_unread
        self.before_response: Callable[[], None] = lambda: None
        """Called between a service's command and its response."""
        self._inbox, self._stalls = Inbox(node), StallWatch()
        self._results = node.create_publisher(DiagnosticStatus, "command_results", qos.COMMANDS)
        self._waiter: Waiter | None = None
        self._warned: set[str] = set()
        self._issued = 0.0
        node.create_timer(1.0, self._warn_of_mismatches, clock=node.steady_clock)

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        read: Callable[[Any], Command],
        decode: Callable[[bytes], Any] | None = None,
    ) -> None:
        """Take a topic's messages as the commands that `read` makes of them, or refuses.

        With `decode`, that makes each message from its CDR, in place of rclpy.
        """

        def take(message: Any) -> None:
            message = decode(message) if decode else message
            try:
                answer = self._carry_out(read(message))
            except CommandRefused as refusal:
                answer = Answer("refused", str(refusal))
                self._on_unread(f"{topic}: {refusal}")
            self._answer_topic(topic, answer, message)

        self._inbox.subscribe(message_type, topic, take, raw=decode is not None)

    def trigger(self, name: str, command: Command) -> None:
        """Serve a std_srvs/Trigger as `command`."""
        self._inbox.serve(Trigger, name, partial(self._answer_trigger, command))

    def deliver(self) -> None:
        """Carry out the commands that have come, once those of a stall have all arrived."""
        if self._stalls.look(time.monotonic()):
            return
        to_monotonic = time.monotonic() - time.time()
        arrivals = [(self._issue_time(*a[:2], to_monotonic), a.handle) for a in self._inbox.take()]
        for issued, handle in sorted(arrivals, key=lambda arrival: arrival[0]):
            self._issued = issued
            handle()

    def serve_until(self, deadline: float, after_commands: Callable[[], None]) -> None:
        """Carry out commands as they come, until a time on the monotonic clock.

        Parameters and the node's other services are served too, but not its timers or actions.
        """
        self._waiter = waiter = self._waiter or self._inbox.waiter()
        while True:
            commands, others = waiter.wait(deadline - time.monotonic())
            self._stalls.look(time.monotonic())
            if others:
                self._node.spin_once(0.0)
            if commands:
                self.deliver()
                after_commands()
                time.sleep(min(max(deadline - time.monotonic(), 0.0), FLOOD_PAUSE))
            if time.monotonic() > deadline - 1e-4:
                return

    def _issue_time(self, sent: int, received: int, to_monotonic: float) -> float:
        """In a stall DDS stands still too, and only the sender knows when it sent.

        At other times its clock is not trusted, since another machine's may be far off.
        """
        stalls, by_sender = self._stalls, sent / 1e9 + to_monotonic
        if stalls.began - STALL < by_sender < stalls.ended:
            return by_sender
        return received / 1e9 + to_monotonic

    def _carry_out(self, command: Command) -> Answer:
        return self._execute(replace(command, issued=self._issued))

    def _answer_trigger(self, command: Command, _: Trigger.Request) -> Trigger.Response:
        answer = self._carry_out(command)
        self.before_response()
        return Trigger.Response(success=answer.carried_out, message=answer.reason)

    def _answer_topic(self, topic: str, answer: Answer, message: Any) -> None:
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
            self._on_unread(warning)
        self._warned = mismatches
