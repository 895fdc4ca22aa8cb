"""The gateway of a launch. One thread serves the sockets and polls the ports: nothing is locked."""

import asyncio
import math
import time
from contextlib import suppress

from ulna_client.protocol import DEFAULT_PORT, OPS
from ulna_core.component import STREAMS, Component, Host
from ulna_gateway.access import Access
from ulna_gateway.hub import Hub
from ulna_gateway.stream import RobotStream

POLL_BUSY, POLL_IDLE = 0.0005, 0.05
"""Seconds between polls: while an answer is due, and with no client."""
POLLS_A_STATE = 4
"""In each period of the fastest client, so that a state waits for a quarter of one at most."""
TEND_PERIOD = 0.2
CLOSE_GRACE = 1.5
"""Seconds for goodbyes, so that a frozen client does not hold up the end of a launch."""


class Gateway(Component):
    """Relays the robots of a launch to WebSocket clients."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._access = Access.of(host)
        self._port = host.setting("port", DEFAULT_PORT, "0 takes a free one")
        self._tunnelled = host.setting("tunnelled", True, "whether public_url leads to this port")
        names = host.setting("namespaces", host.namespace, "of the robots, comma-separated")
        self._streams = [
            RobotStream(index, host.port(name.strip().strip("/"), OPS, STREAMS))
            for index, name in enumerate(names.split(","))
        ]
        self._hub = Hub(self._streams)

    def run(self) -> None:
        """Serve until the host ends the gateway."""
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        server, streams = await self._hub.listen(self._access, self._port), self._streams
        note = self._note(next(iter(server.sockets)).getsockname()[1])
        tended_at = -math.inf
        while self.host.running:
            if time.monotonic() - tended_at > TEND_PERIOD:
                tended_at = time.monotonic()
                self.host.spin_until(tended_at)
                self._hub.flush()
            for stream in streams:
                stream.update()
            if note and all(stream.view.description for stream in streams):
                self.host.announce_ready(note)
                note = ""
            periods = (1 / (POLLS_A_STATE * session.rate) for session in self._hub.sessions)
            period = min(periods, default=POLL_IDLE)
            await asyncio.sleep(POLL_BUSY if any(s.unanswered for s in streams) else period)
        server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), CLOSE_GRACE)

    def _note(self, port: int) -> str:
        token = f"/?token={self._access.token}" if self._access.token else ""
        return f"gateway: {self._access.url(port, tunnelled=self._tunnelled)}{token}"
