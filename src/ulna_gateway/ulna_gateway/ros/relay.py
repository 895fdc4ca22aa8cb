"""One robot's side of the gateway: its streams in, its commands out."""

import time
from collections.abc import Mapping, Sequence

from ulna_client.protocol import Command
from ulna_client.records import Answer
from ulna_core.ros.node import UlnaNode
from ulna_gateway.feed import Feed
from ulna_gateway.ros import targets
from ulna_gateway.ros.cameras import Cameras
from ulna_gateway.ros.services import Services
from ulna_gateway.ros.streams import Streams


class Relay:
    def __init__(self, node: UlnaNode, index: int, namespace: str) -> None:
        self.feed = Feed(index, namespace)
        self._prefix = prefix = f"/{namespace}/".replace("//", "/")
        self._streams, self._cameras = Streams(node, self.feed, prefix), Cameras(node, prefix)
        self._targets, self._services = targets.Targets(node, prefix), Services(node, prefix)

    @property
    def busy(self) -> bool:
        return self._targets.busy

    def poll(self) -> None:
        if self.busy:
            self._targets.poll()
        self._streams.poll()

    def catch_up(self) -> None:
        self._streams.poll(everything=True)

    def tend(self, graph: Mapping[str, Sequence[str]]) -> None:
        """What need not be done often. `graph` has every topic with its types."""
        prefix = self._prefix
        own = {t.removeprefix(prefix): kinds for t, kinds in graph.items() if t.startswith(prefix)}
        self._streams.discover(own)
        self._cameras.discover(own)
        self._cameras.poll()
        self._targets.poll()
        self.feed.cameras = self._cameras.names
        self.feed.matched = self.feed.matched or (
            self._targets.matched() and self._services.matched()
        )

    async def carry_out(self, command: Command) -> Answer:
        if command.op == "camera":
            max_age = 1.0 if command.max_age is None else command.max_age
            return await self._cameras.picture(command.name or "", max_age)
        if reason := self.feed.objection(command.op, time.monotonic()):
            return Answer("refused", reason)
        if command.op in targets.OPS:
            return await self._targets.send(command)
        answer = await self._services.send(command)
        self.catch_up()  # so that the new status goes out before the answer
        if answer.result == "refused" and self.feed.yields_to_override(command.op):
            return Answer("overridden", answer.reason)
        return answer
