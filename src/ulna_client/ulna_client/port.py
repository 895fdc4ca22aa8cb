"""The port to one robot: commands go in, and state and camera frames come out.

The gateway, teleoperation, cameras, the leader arm and the recorder are written against it. It
has two implementations, ROS topics and direct calls.
"""

import base64
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from ulna_client.protocol import Command
from ulna_client.records import Answer, Box, Description, Episode, Image, State
from ulna_client.status import Status

STATE_SILENCE = 1.0
"""Seconds without a state after which a robot has a `problem`."""
FRAME_TIMEOUT = 5.0
WATCH_AFTER_REQUEST, WATCH_AFTER_LOOK = 30.0, 1.0
"""Seconds for which a camera goes on rendering, in case it is asked again."""


@dataclass(eq=False)
class RobotView:
    """The newest of everything that is known of one robot."""

    description: Description | None = None
    status: Status | None = None
    state: State | None = None
    scene: tuple[Box, ...] = ()
    scene_stamp: int | None = None
    """When the scene was sampled, ns. None until one has come, even an empty one."""
    episode: Episode | None = None
    problem: str = ""
    """Why no state is coming. Empty while it is."""
    restarts: int = 0
    """How often its manager has been replaced by another."""


class _Request(NamedTuple):
    name: str
    asked_at: float
    max_age: float
    answer: Future[Answer]


class CameraFrames:
    """Each camera's newest image, and who waits for a newer one. Threads may share it."""

    def __init__(self) -> None:
        self.names: tuple[str, ...] = ()
        self._images: dict[str, Image] = {}
        self._watched_until: dict[str, float] = {}
        self._requests: list[_Request] = []
        self._lock = threading.RLock()

    def watched(self, name: str) -> bool:
        """Return whether anyone has lately asked for this camera. Rendering is dear."""
        return time.monotonic() < self._watched_until.get(name, 0.0)

    def latest(self, name: str) -> Image | None:
        """Return the newest image, however old, and have the camera watched."""
        self._watch(name, WATCH_AFTER_LOOK)
        return self._images.get(name)

    def request(self, command: Command) -> Future[Answer]:
        """Answer a `camera` command, once an image as young as its `max_age` is there."""
        name, max_age = command.name or "", 1.0 if command.max_age is None else command.max_age
        if name not in self.names:
            known = f"(known: {', '.join(self.names)})" if self.names else _NO_CAMERAS
            return answered(Answer("refused", f"unknown camera {name!r} {known}"))
        request = _Request(name, time.monotonic(), max_age, Future())
        with self._lock:
            self._watch(name, WATCH_AFTER_REQUEST)
            self._requests.append(request)
            self.answer_requests()
        return request.answer

    def put(self, name: str, image: Image) -> None:
        """Take a camera's newest image."""
        self._images[name] = image
        self.answer_requests()

    def answer_requests(self) -> None:
        """Answer each request that has its image, and refuse those that have waited too long."""
        with self._lock:
            for request in list(self._requests):
                if answer := self._answer(request):
                    self._requests.remove(request)
                    request.answer.set_result(answer)

    def _answer(self, request: _Request) -> Answer | None:
        image, now = self._images.get(request.name), time.monotonic()
        if image and image.sampled_at >= request.asked_at - request.max_age:
            data = {"jpeg": base64.b64encode(image.jpeg).decode(), "time": image.time}
            data |= {"clock": now, "age": image.age, "intrinsics": image.intrinsics}
            return Answer("accepted", data=data)
        if now - request.asked_at > FRAME_TIMEOUT:
            return Answer("refused", f"the camera {request.name!r} gives no fresh picture")
        return None

    def _watch(self, name: str, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._watched_until[name] = max(self._watched_until.get(name, 0.0), until)


_NO_CAMERAS = "(known: none); launch with cameras:=true"


class RobotPort(ABC):
    """One user's access to one robot. No method waits."""

    namespace: str
    view: RobotView
    cameras: CameraFrames

    @abstractmethod
    def poll(self, *, everything: bool = False) -> list[State]:
        """Bring `view` up to date, and return the states that have come since the last call.

        What seldom changes may be looked at only every 20 ms, unless `everything` is asked for.
        """

    @abstractmethod
    def send(self, command: Command) -> Future[Answer]:
        """Send a command. Its answer, which may be a refusal, comes while the port is polled."""

    @abstractmethod
    def override(
        self, owner: str, names: Sequence[str], positions: Sequence[float], *, logged: bool = True
    ) -> None:
        """Take over as `owner`, with joint positions in rad. With no joints, hand back.

        It is not answered, since the next one replaces it. With `logged`, recorders see its result.
        """


def answered(answer: Answer) -> Future[Answer]:
    """Return a future that already has this answer."""
    future: Future[Answer] = Future()
    future.set_result(answer)
    return future


def no_state(status: Status) -> str:
    """Return the `problem` of a robot whose manager runs, but gives no state."""
    return f"the robot gives no state{f': {status.fault}' if status.fault else ''}"
