"""The port as direct calls, between the control loop and the other threads of its process."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, NamedTuple

from ulna_client import Answer, Command, State
from ulna_client.port import CameraFrames, RobotPort, RobotView, answered
from ulna_core.answers import not_served

COMPONENT_OPS = (
    *("start_episode", "keep_episode", "discard_episode", "undo_episode"),
    *("engage_leader", "release_leader"),
)
"""The ops that a component carries out, and not the runtime."""
BACKLOG = 120
"""States that a port keeps for a user who has fallen behind."""


class Event(NamedTuple):
    """Something to record. `topic` is relative to the robot's namespace."""

    time: int
    """ns."""
    topic: str
    payload: Any


class SharedRobot:
    """What a process's threads share of one robot. No call waits, so none holds up the loop."""

    def __init__(
        self,
        index: int,
        namespace: str,
        submit: Callable[[Command], Future[Answer]],
        stamp: Callable[[], int],
        changed: threading.Condition,
    ) -> None:
        """`submit` hands a command to the control loop, and `stamp` gives the present in ns."""
        self.index, self.namespace, self.stamp = index, namespace, stamp
        self.view, self.cameras = RobotView(), CameraFrames()
        self.handlers: dict[str, Callable[[Command], Future[Answer]]]
        self.handlers = {"camera": self.cameras.request}
        """By op, the components that take commands."""
        self.journal: deque[Event] | None = None
        """While a recorder runs, what it has yet to write."""
        self.latched: dict[str, Any] = {}
        """By topic, what a recorder that starts later must still be given."""
        self.readers: list[deque[State]] = []
        self._submit, self._changed = submit, changed

    def send(self, command: Command) -> Future[Answer]:
        """Pass a command to whoever carries it out."""
        if handler := self.handlers.get(command.op):
            return handler(command)
        if command.op in COMPONENT_OPS:
            return answered(Answer("refused", not_served(command.op)))
        if command.robot != self.index:
            command = replace(command, robot=self.index)
        return self._submit(command)

    def add_camera(self, name: str) -> None:
        """List a camera in the robot's description."""
        with self._changed:
            self.cameras.names = tuple(sorted({*self.cameras.names, name}))
            assert self.view.description is not None
            self.view.description = replace(self.view.description, cameras=self.cameras.names)

    def log(self, topic: str, payload: Any, *, latched: bool = False) -> None:
        """Give the recorder, if there is one, something to write."""
        if latched:
            self.latched[topic] = payload
        if (journal := self.journal) is not None:
            journal.append(Event(self.stamp(), topic, payload))

    def publish(self, state: State) -> None:
        """Give every reader a new state."""
        self.view.state, self.view.problem = state, ""
        for reader in self.readers:
            reader.append(state)
        self.log("state", state)
        self.notify()

    def notify(self) -> None:
        """Wake those who wait for a change, unless one of them is looking at this moment."""
        if self._changed.acquire(blocking=False):
            self._changed.notify_all()
            self._changed.release()


class DirectPort(RobotPort):
    """A port to a robot of this process."""

    def __init__(self, robot: SharedRobot) -> None:
        self.namespace, self.view, self.cameras = robot.namespace, robot.view, robot.cameras
        self._robot = robot
        self._states: deque[State] = deque(maxlen=BACKLOG)
        robot.readers = [*robot.readers, self._states]

    def poll(self, *, everything: bool = False) -> list[State]:
        """Return the states since the last call. `view` is always up to date."""
        return [self._states.popleft() for _ in range(len(self._states))]

    def send(self, command: Command) -> Future[Answer]:
        """Queue a command for the thread that carries it out."""
        return self._robot.send(command)

    def override(
        self, owner: str, names: Sequence[str], positions: Sequence[float], *, logged: bool = True
    ) -> None:
        """Take over as `owner`, with joint positions in rad. With no joints, hand back."""
        self.send(Command("override", owner=owner, names=tuple(names), positions=tuple(positions)))
