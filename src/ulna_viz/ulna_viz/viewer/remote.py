"""The one way from the page to a robot."""

import queue
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from ulna_client import Robot
from ulna_client.errors import ClientError
from ulna_client.protocol import checked
from ulna_client.records import Answer

T = TypeVar("T")
NOTICE_SECONDS = 6.0


class Remote:
    """Runs the page's events in order, on the viewer's own thread, and sends what they ask for."""

    def __init__(self, client: Robot, index: int) -> None:
        self._client, self._index = client, index
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._notice = ("", 0.0)

    @property
    def notice(self) -> str:
        """Why the last command was refused or clamped, for a few seconds."""
        text, until = self._notice
        return text if time.monotonic() < until else ""

    def handler(
        self, read: Callable[[Any], T], act: Callable[[T], None]
    ) -> Callable[[Any], Coroutine[Any, Any, None]]:
        """A viser callback. `read` takes what it needs from the event at once; `act` runs later."""

        async def on_event(event: Any) -> None:  # viser runs plain callbacks in any order
            if event.client_id is not None:  # or it is the echo of our own update
                self._events.put(partial(act, read(event)))

        return on_event

    def run_events(self) -> None:
        """Act on the page's events that have come since the last call."""
        for _ in range(self._events.qsize()):
            self._events.get()()

    def send(self, op: str, **fields: Any) -> None:
        """Send a command to a simulated robot. A refusal becomes the `notice`."""
        try:
            # Asked each time: a real robot may have taken the simulation's place at this address.
            if not self._client.description(self._index).simulated:
                raise ClientError("the viewer does not command real hardware")
            answer = self._client.send(checked({"op": op, "robot": self._index, **fields}))
        except ClientError as error:
            self.tell(str(error))
        else:
            answer.add_done_callback(self._answered)

    def _answered(self, answer: Future[Answer]) -> None:
        if error := answer.exception():
            self.tell(str(error))
        elif answer.result().result == "clamped":
            self.tell(answer.result().reason)

    def tell(self, text: str) -> None:
        """Show the user a line for a few seconds."""
        self._notice = (text, time.monotonic() + NOTICE_SECONDS)
