"""The host of one component that runs beside the control loop, in its process."""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

from ulna_bringup.description import NodeSpec
from ulna_client import Answer, Command, Image
from ulna_client.port import answered
from ulna_core import ConfigError
from ulna_core.answers import answer, not_served
from ulna_core.cameras import Intrinsics
from ulna_core.component import CameraOutput, Host, Output, Stream, T, like
from ulna_core.direct import DirectPort, SharedRobot
from ulna_core.errors import unknown


class LocalHost(Host):
    """Gives a component the parameters of its `NodeSpec`, and direct ports to `robots`."""

    def __init__(self, spec: NodeSpec, robots: Mapping[str, SharedRobot]) -> None:
        self.spec, self._robots = spec, robots
        self.settings: dict[str, Any] = {}
        """The value of each parameter that has been declared."""
        self.note: str | None = None
        """What the component said once it was ready."""
        self.stopping = threading.Event()
        self._on_change: dict[str, Callable[[Any], object] | None] = {}
        self._calls: queue.SimpleQueue[tuple[Callable[[], Answer], Future[Answer]]]
        self._calls = queue.SimpleQueue()
        self._served: list[str] = []

    @property
    def namespace(self) -> str:
        """Without slashes at the ends."""
        return self.spec.namespace

    @property
    def launch_id(self) -> str:
        """This process's ID."""
        return str(os.getpid())

    @property
    def running(self) -> bool:
        """False once the launch is ending."""
        return not self.stopping.is_set()

    def setting(
        self,
        name: str,
        default: T,
        description: str,
        on_change: Callable[[T], object] | None = None,
    ) -> T:
        """Return a parameter's value, in the type of its default."""
        self.settings[name] = like(default, name, self.spec.parameters.get(name, default))
        self._on_change[name] = on_change
        return self.settings[name]

    def change_setting(self, name: str, value: Any) -> None:
        """Set a parameter that was declared with `on_change`. Raises `CommandRefused`."""
        on_change, value = self._on_change[name], like(self.settings[name], name, value)
        assert on_change is not None
        on_change(value)
        self.settings[name] = value

    def options(self, prefix: str) -> dict[str, Any]:
        """Return, by key, the parameters that were given as `prefix.key`."""
        given = {n: v for n, v in self.spec.parameters.items() if n.startswith(f"{prefix}.")}
        self.settings |= given
        return {name.removeprefix(f"{prefix}."): value for name, value in given.items()}

    def refuse_unknown_parameters(self) -> None:
        """Raise `ConfigError` for a parameter that was given and never declared."""
        for name in self.spec.parameters.keys() - self.settings.keys() - {"use_sim_time"}:
            raise ConfigError(f"{self.spec.full_name}: {unknown('parameter', name, self.settings)}")

    def port(
        self, namespace: str, ops: Collection[str] = (), streams: Collection[Stream] = ()
    ) -> DirectPort:
        """Open a direct port, which carries everything."""
        if namespace not in self._robots:
            raise ConfigError(unknown("namespace", namespace, self._robots))
        return DirectPort(self._robots[namespace])

    def serve(self, op: str, handler: Callable[[Command], str]) -> None:
        """Have this namespace's commands of one kind queued for `spin_until`."""
        self._served.append(op)
        self._robots[self.namespace].handlers[op] = partial(self._queue, handler)

    def stop_serving(self) -> None:
        """Refuse the commands that the component has left, and those to come."""
        while self._served:
            self._robots[self.namespace].handlers.pop(self._served.pop(), None)
        while not self._calls.empty():
            self._calls.get()[1].set_result(Answer("refused", f"{self.spec.full_name} has ended"))

    def output(self, topic: str, message_type: str, *, latched: bool = False) -> Output:
        """Open a stream into this namespace's recording."""
        return _JournalOutput(self._robots.get(self.namespace), topic, message_type, latched)

    def camera(self, name: str, intrinsics: Intrinsics) -> CameraOutput:
        """Give this namespace's robot a camera."""
        robot = self._robots[self.namespace]
        robot.add_camera(name)
        return _DirectCamera(self, robot, name, intrinsics)

    def stamp(self) -> int:
        """Return the present in ns, on the clock that stamps states."""
        return next(iter(self._robots.values())).stamp()

    def announce_ready(self, note: str = "") -> None:
        """Note that the component is at work."""
        self.note = note

    def spin_until(self, deadline: float) -> None:
        """Run the handlers of commands until a time on the monotonic clock."""
        while True:
            try:
                call, future = self._calls.get(timeout=max(deadline - time.monotonic(), 0.0))
            except queue.Empty:
                return
            try:
                future.set_result(call())
            except Exception as error:
                future.set_result(Answer("unknown", f"{self.spec.full_name} failed: {error!r}"))
                raise

    def _queue(self, handler: Callable[[Command], str], command: Command) -> Future[Answer]:
        if command.op not in self._served:
            return answered(Answer("refused", not_served(command.op)))
        future: Future[Answer] = Future()
        future.set_running_or_notify_cancel()
        self._calls.put((partial(answer, command, handler), future))
        return future


@dataclass(frozen=True)
class _JournalOutput:
    robot: SharedRobot | None
    topic: str
    message_type: str
    latched: bool

    @property
    def watched(self) -> bool:
        return self.robot is not None and self.robot.journal is not None

    def publish(self, fields: Mapping[str, Any]) -> None:
        if self.robot is not None:
            self.robot.log(self.topic, (self.message_type, fields), latched=self.latched)


@dataclass(frozen=True)
class _DirectCamera:
    host: LocalHost
    robot: SharedRobot
    name: str
    intrinsics: Intrinsics

    @property
    def watched(self) -> bool:
        """In a stepped run each request renders its own image, so no wall time comes into it."""
        asked = self.host.clock.real_time and self.robot.cameras.watched(self.name)
        return asked or self._recorded

    def publish(self, stamp: int, jpeg: bytes) -> None:
        age = max(self.host.stamp() - stamp, 0) / 1e9
        taken = time.monotonic() - age if self.host.clock.real_time else math.inf
        matrix = self.intrinsics.k if self.intrinsics.k[0] else None
        self.robot.cameras.put(self.name, Image(jpeg, round(stamp / 1e9, 6), taken, matrix))
        if self._recorded:
            self.robot.log(f"{self.name}_camera", (stamp, jpeg, self.intrinsics))

    @property
    def _recorded(self) -> bool:
        return self.robot.journal is not None and not self.host.settings.get("on_demand")
