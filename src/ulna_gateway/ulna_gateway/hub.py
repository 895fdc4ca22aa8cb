"""Fanning each robot's messages out to the clients, at the rate that each chose."""

import time
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import Server, ServerConnection
from websockets.http11 import Request

from ulna_client.protocol import MAX_MESSAGE_BYTES, RATES, VERSION, encode
from ulna_gateway.access import Access, Refusal
from ulna_gateway.session import MAX_COMMAND_RATE, ClientSession
from ulna_gateway.stream import RobotStream

MAX_CLIENTS = 64
DEFAULT_RATE = 60


class Hub:
    """Accepts clients, and passes each robot's stream on to them."""

    def __init__(self, streams: Sequence[RobotStream]) -> None:
        self.sessions: set[ClientSession] = set()
        self._streams = streams
        self._described: list[object] = [None] * len(streams)
        for stream in streams:
            stream.tell = self._tell

    async def listen(self, access: Access, port: int) -> Server:
        """Start serving WebSocket clients on `port`."""
        return await access.serve(
            self._serve,
            port,
            admit=self._admit,
            max_size=MAX_MESSAGE_BYTES,
            max_queue=8,
            close_timeout=1,
        )

    def flush(self) -> None:
        """Send every client what waits for it, as far as its socket has room."""
        for session in self.sessions:
            session.outbox.flush()

    def _admit(self, request: Request) -> Refusal | None:
        if _rate(request) is None:
            return Refusal(HTTPStatus.BAD_REQUEST, "rate must be 30, 60 or 120")
        if len(self.sessions) >= MAX_CLIENTS:
            reason = f"the gateway has its limit of {MAX_CLIENTS} clients"
            return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        return None

    async def _serve(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        for stream in self._streams:  # an idle gateway polls seldom, and must not tell old news
            stream.update(everything=True)
        session = ClientSession(
            connection, _rate(connection.request) or DEFAULT_RATE, self._streams
        )
        session.outbox.send(self._descriptor(session.rate))
        for stream in self._streams:
            session.outbox.send(stream.status())
            if stream.scene:
                session.outbox.send(stream.scene)
        self.sessions.add(session)
        try:
            await session.run()
        finally:
            self.sessions.remove(session)

    def _tell(self, stream: RobotStream, kind: str, text: str) -> None:
        if kind == "status":
            self._describe_if_changed()
        due = [r for r in RATES if kind != "state" or stream.sequence % stream.every(r) == 0]
        for session in self.sessions:
            if session.rate in due:
                session.outbox.offer((kind, stream.index), text)

    def _describe_if_changed(self) -> None:
        described: list[object] = [stream.view.description for stream in self._streams]
        if described != self._described:
            self._described = described
            for session in self.sessions:
                session.outbox.send(self._descriptor(session.rate))

    def _descriptor(self, rate: int) -> str:
        return encode(
            {
                "type": "descriptor",
                "version": VERSION,
                "clock": time.monotonic(),
                "namespaces": [stream.port.namespace for stream in self._streams],
                "robots": [found for s in self._streams if (found := s.descriptor(rate))],
                "limits": {
                    "message_bytes": MAX_MESSAGE_BYTES,
                    "commands_per_second": MAX_COMMAND_RATE,
                    "clients": MAX_CLIENTS,
                },
            }
        )


def _rate(request: Request) -> int | None:
    given = parse_qs(request.path.partition("?")[2]).get("rate", [str(DEFAULT_RATE)])[0]
    return next((rate for rate in RATES if str(rate) == given), None)
