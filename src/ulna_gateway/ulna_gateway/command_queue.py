"""Keeping one client's commands to one robot in order, without holding up a `stop`."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from ulna_client.protocol import Command

STOP_WAIT = 0.5
"""Seconds that `stop` waits for the commands before it."""
MAX_WAITING = 500
_STREAMED = ("joints", "tcp", "push")


class CommandQueue:
    """DDS keeps order within one topic only, so any other waits for the answers so far.

    `start` sends a command, and gives the task that ends with its answer.
    """

    def __init__(
        self,
        start: Callable[[Command], asyncio.Task[None]],
        refuse: Callable[[Command, str], None],
    ) -> None:
        self._start, self._refuse = start, refuse
        self._waiting: deque[Command] = deque()
        self._unanswered: dict[asyncio.Task[None], Command] = {}
        self._topic: tuple[str, bool] | None = None

    def add(self, command: Command) -> None:
        """Queue a client's command, or refuse it if too many wait. A stop is always taken."""
        if len(self._waiting) >= MAX_WAITING and command.op != "stop":
            return self._refuse(command, f"{MAX_WAITING} commands are waiting before it")
        pending = (*self._waiting, *self._unanswered.values())
        if command.op == "disable" and any(each.op == "disable" for each in pending):
            return self._refuse(command, "it confirms nothing before the last one's answer is read")
        self._waiting.append(command)
        self._advance()
        if command.op == "stop" and self._waiting:
            asyncio.get_running_loop().call_later(STOP_WAIT, self._overtake, command)
        return None

    def _advance(self) -> None:
        while self._waiting and self._may_go(self._waiting[0]):
            self._send(self._waiting.popleft())

    def _may_go(self, command: Command) -> bool:
        return not self._unanswered or (command.op in _STREAMED and _topic(command) == self._topic)

    def _overtake(self, stop: Command) -> None:
        """What it passes is refused, since an `enable` that came after it would undo it."""
        place = next((n for n, command in enumerate(self._waiting, 1) if command is stop), 0)
        for _ in range(place):
            if (command := self._waiting.popleft()).op == "stop":
                self._send(command)
            else:
                self._refuse(command, "a later stop has overtaken it")

    def _send(self, command: Command) -> None:
        late = command.expires is not None and time.monotonic() > command.expires
        if late and command.op != "stop":
            return self._refuse(command, "it was held up until it expired")
        self._topic = _topic(command)
        task = self._start(command)
        self._unanswered[task] = command
        task.add_done_callback(self._answered)
        return None

    def _answered(self, task: asyncio.Task[None]) -> None:
        del self._unanswered[task]
        if not task.cancelled():  # which is the gateway shutting down
            self._advance()


def _topic(command: Command) -> tuple[str, bool]:
    return command.op, command.orientation is None
