"""The port over ROS topics and services."""

import math
import time
from collections.abc import Collection, Generator, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from ulna_client import Answer, Command, Lifecycle, State
from ulna_client.port import RobotPort, answered
from ulna_core.answers import SIMULATION_OPS, TARGETS, not_simulated
from ulna_core.component import Stream
from ulna_core.ros.port.cameras import CameraSubscriptions
from ulna_core.ros.port.services import ServiceClients
from ulna_core.ros.port.streams import StateSubscriptions
from ulna_core.ros.port.targets import TargetPublishers

if TYPE_CHECKING:
    from ulna_core.ros.node import UlnaNode

DISCOVERY_PERIOD = 0.2


class TopicPort(RobotPort):
    """A port to the robot in a namespace, wherever its manager runs. For one thread."""

    def __init__(
        self, node: "UlnaNode", namespace: str, ops: Collection[str], streams: Collection[Stream]
    ) -> None:
        self.namespace, self._node, self._wanted = namespace, node, streams
        self._prefix = prefix = f"/{namespace}/".replace("//", "/")
        self._streams = StateSubscriptions(node, namespace, streams)
        self._cameras = CameraSubscriptions(node, prefix)
        self._targets = TargetPublishers(node, prefix, ops)
        self._services = ServiceClients(node, prefix, ops)
        self.view, self.cameras = self._streams.view, self._cameras.frames
        self._calls: dict[Generator[None, None, Answer], tuple[str, Future[Answer]]] = {}
        self._discovered_at = -math.inf

    def poll(self, *, everything: bool = False) -> list[State]:
        """Read the topics, and return the states that have come since the last call."""
        if time.monotonic() - self._discovered_at > DISCOVERY_PERIOD:
            self._discover()
        finished = list(self._finish_calls())
        # After a service, the status that it changed goes before its answer.
        everything |= any(op not in TARGETS for op, _, _ in finished)
        states = self._streams.poll(everything=everything)
        self._cameras.poll()
        for op, future, answer in finished:
            future.set_result(self._with_cause(op, answer))
        return states

    def send(self, command: Command) -> Future[Answer]:
        """Publish a target or call a service. Silence is answered `unknown`."""
        if command.op == "camera":
            return self.cameras.request(command)
        if reason := self._objection(command.op):
            return answered(Answer("refused", reason))
        call = (self._targets if command.op in TARGETS else self._services).send(command)
        next(call)
        self._calls[call] = (command.op, Future())
        return self._calls[call][1]

    def override(
        self, owner: str, names: Sequence[str], positions: Sequence[float], *, logged: bool = True
    ) -> None:
        """Publish on `override_joints`. Only a stamped message is answered, and so recorded."""
        self._targets.override(owner, names, positions, self._node.stamp() if logged else 0)

    def _discover(self) -> None:
        self._discovered_at, streams = time.monotonic(), self._streams
        if "sensors" in self._wanted or "cameras" in self._wanted:
            graph = self._node.get_topic_names_and_types()
            own = {t.removeprefix(self._prefix): k for t, k in graph if t.startswith(self._prefix)}
            self._cameras.discover(own)
            streams.discover_sensors(own)
        self._targets.poll()
        matched = streams.matched or (self._targets.matched() and self._services.matched())
        streams.describe(matched, self.cameras.names)

    def _finish_calls(self) -> Generator[tuple[str, Future[Answer], Answer], None, None]:
        if not self._calls:
            return
        self._targets.poll()
        if any(op not in TARGETS for op, _ in self._calls.values()):
            self._node.spin_once(0)
        for call in list(self._calls):
            try:
                next(call)
            except StopIteration as end:
                yield *self._calls.pop(call), end.value

    def _objection(self, op: str) -> str:
        """Why a command is not worth sending. `stop` always is."""
        if (status := self.view.status) is None:
            return "" if op == "stop" else self.view.problem
        return not_simulated(op) if op in SIMULATION_OPS and not status.simulated else ""

    def _with_cause(self, op: str, answer: Answer) -> Answer:
        """A Trigger has no field to say that an operator is why it was refused."""
        overridden = self.view.status and self.view.status.lifecycle is Lifecycle.OVERRIDDEN
        if answer.result == "refused" and overridden and op in ("home", "hold", "disable"):
            return Answer("overridden", answer.reason)
        return answer
