"""The `gateway` node. One thread serves the sockets and polls the topics, so nothing is locked."""

import asyncio
import math
import time
from contextlib import suppress

from ulna_client.protocol import DEFAULT_PORT
from ulna_core.ros.node import UlnaNode, run_node
from ulna_gateway.access import Access
from ulna_gateway.hub import Hub
from ulna_gateway.ros.relay import Relay

POLL_BUSY, POLL, POLL_IDLE = 0.0005, 0.002, 0.05
"""Seconds between polls: while an answer is due, with clients, and with none."""
TEND_PERIOD = 0.2
CLOSE_GRACE = 1.5
"""Seconds for goodbyes, so that a frozen client does not hold up the end of a launch."""


class GatewayNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("gateway")
        self._access = Access(
            self.setting("host", "127.0.0.1", "the address to listen on"),
            self.setting("public_url", "", "the https:// address of a tunnel to this machine"),
            self.setting("certificate", "", "your own PEM certificate"),
            self.setting("key", "", "its PEM key, if that is in another file"),
        )
        self._port = self.setting("port", DEFAULT_PORT, "0 takes a free one")
        self._tunnelled = self.setting("tunnelled", True, "whether public_url leads to this port")
        names = self.setting("namespaces", self.get_namespace(), "of the robots, comma-separated")
        self._relays = [
            Relay(self, index, name.strip().strip("/"))
            for index, name in enumerate(names.split(","))
        ]
        self._hub = Hub([relay.feed for relay in self._relays], self._relays)

    def run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        server = await self._hub.listen(self._access, self._port)
        note = self._note(next(iter(server.sockets)).getsockname()[1])
        tended_at = -math.inf
        while self.running:
            if time.monotonic() - tended_at > TEND_PERIOD:
                tended_at = time.monotonic()
                self._tend()
            for relay in self._relays:
                relay.poll()
            if note and all(relay.feed.found for relay in self._relays):
                self.announce_ready(note)
                note = ""
            period = POLL if self._hub.sessions else POLL_IDLE
            await asyncio.sleep(POLL_BUSY if any(r.busy for r in self._relays) else period)
        server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSE_GRACE)

    def _tend(self) -> None:
        self.spin_once(0)
        graph = dict(self.get_topic_names_and_types())
        for relay in self._relays:
            relay.tend(graph)
        self._hub.flush()

    def _note(self, port: int) -> str:
        token = f"/?token={self._access.token}" if self._access.token else ""
        return f"gateway: {self._access.url(port, tunnelled=self._tunnelled)}{token}"


def main() -> None:
    run_node(GatewayNode)


if __name__ == "__main__":
    main()
