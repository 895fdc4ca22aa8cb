"""How a `Robot` reaches its robots: through a gateway, or by calls within the process."""

import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

from ulna_client.clock import Clock
from ulna_client.errors import ClientError, Overridden, Refused, Unanswered
from ulna_client.port import RobotView
from ulna_client.protocol import Command
from ulna_client.records import Answer, Box

T = TypeVar("T")
_FAILURES = {"refused": Refused, "overridden": Overridden, "unknown": Unanswered}
_LONGEST_WAIT = 0.1
"""s. On Windows Ctrl-C waits for it, and a control loop never waits to notify."""
_EARLIEST_UNIX_TIME = 1e9
"""s. Simulated time starts at zero."""


class Transport(ABC):
    """The robots' newest state, a way to command them, and the clock on which to wait."""

    url: str
    namespaces: Sequence[str] = ()
    robots: Sequence[RobotView] = ()
    clock = Clock()
    failure: ClientError | None = None
    """Why there is no connection. None while there is one."""

    def __init__(self, changed: threading.Condition | None = None) -> None:
        self.outages: Counter[int] = Counter()
        self.closed = threading.Event()
        self._changed = changed or threading.Condition()

    @property
    def ended(self) -> bool:
        """Whether nothing more can come."""
        return self.closed.is_set()

    @abstractmethod
    def send(self, command: Command) -> Future[Answer]:
        """Send a command without waiting. The future raises if it was not carried out."""

    def send_checked(self, command: Command) -> Future[Answer]:
        """As `send`, for a command that `checked` has made, and so needs no second look."""
        return self.send(command)

    @abstractmethod
    def close(self) -> None:
        """End the connection, and wake whoever waits."""

    def wait_for(self, found: Callable[[], T | None], timeout: float | None) -> T | None:
        """Return the first true value of `found`, or None after `timeout` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with self._changed:
            while not (value := found()):
                remaining = deadline - time.monotonic()
                if remaining <= 0 or self.ended:
                    return None
                self._changed.wait(min(remaining, _LONGEST_WAIT))
            return value

    def sleep(self, seconds: float) -> None:
        """Wait for `seconds` on the clock that stamps the robots' states."""
        self.wait_for(lambda: self._stamp() is not None, min(seconds, _LONGEST_WAIT))
        start = self._stamp()
        if start is None or start > _EARLIEST_UNIX_TIME:
            self.closed.wait(seconds)
        else:
            self.wait_for(lambda: (now := self._stamp()) is None or now - start >= seconds, None)

    def scene(self, index: int) -> tuple[Box, ...]:
        """Return the objects around a robot, as last heard."""
        return self.robots[index].scene

    def local_time(self, remote: float) -> float:
        """Return a time on the robots' monotonic clock as one on ours, in seconds."""
        return remote

    def _stamp(self) -> float | None:
        state = self.robots[0].state if self.robots else None
        return state.time if state else None


def settle(future: Future[Answer], answer: Answer) -> None:
    """Give `future` an answer, or the `ClientError` that a refusal stands for."""
    if answer.result in _FAILURES:
        future.set_exception(_FAILURES[answer.result](answer.reason))
    else:
        future.set_result(answer)
