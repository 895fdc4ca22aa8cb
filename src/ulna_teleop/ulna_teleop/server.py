"""One port for the page, its `/control` socket and its `/video` socket."""

import json
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from websockets.asyncio.server import Server, ServerConnection, broadcast
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from ulna_gateway.access import Access, Refusal
from ulna_teleop.arbiter import Json, OperatorArbiter
from ulna_teleop.video import Video

MAX_SOCKETS = 16
MAX_BUFFERED = 2**20
"""A message larger than this ends its socket, and a page this far behind is sent no more."""
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "connect-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
    "Connection": "close",
}


class TeleopServer:
    """Serves the page's files, and passes its sockets to the arbiter and the video."""

    def __init__(self, access: Access, arbiter: OperatorArbiter, video: Video) -> None:
        self._access, self._arbiter, self._video = access, arbiter, video
        web = Path(__file__).with_name("web")
        self._files = {f"/{file.name}": file for file in web.iterdir() if file.suffix in _TYPES}
        self._files["/"] = self._files["/index.html"]
        self._sockets = 0
        self._told: dict[ServerConnection, Json] = {}

    async def listen(self, port: int) -> Server:
        """Open the port, or any free one for 0."""
        return await self._access.serve(
            self._serve,
            port,
            page=self._page,
            admit=self._admit,
            port_argument="teleop_port",
            max_size=MAX_BUFFERED,
            close_timeout=1,
        )

    def tell_status(self) -> None:
        """Send the status to each page that has another."""
        common = self._arbiter.status() if self._told else {}
        for socket, told in self._told.items():
            status = common | {"watching": self._arbiter.watching(socket)}
            if status != told and socket.transport.get_write_buffer_size() < MAX_BUFFERED:
                self._told[socket] = status
                broadcast([socket], json.dumps(status))

    def _page(self, connection: ServerConnection, request: Request) -> Response:
        if _path(request) == "/admission":  # a browser does not tell why a socket was refused
            refusal = self._access.check(request) or self._room()
            return connection.respond(HTTPStatus.OK, refusal.reason if refusal else "")
        file = self._files.get(_path(request))
        if file is None:
            return connection.respond(HTTPStatus.NOT_FOUND, "no such page\n")
        body = file.read_bytes()
        content = {
            "Content-Type": f"{_TYPES[file.suffix]}; charset=utf-8",
            "Content-Length": str(len(body)),
        }
        return Response(HTTPStatus.OK, "OK", Headers(_HEADERS | content), body)

    def _admit(self, request: Request) -> Refusal | None:
        if _path(request) not in ("/control", "/video"):
            return Refusal(HTTPStatus.NOT_FOUND, "the sockets are /control and /video")
        return self._room()

    def _room(self) -> Refusal | None:
        if self._sockets >= MAX_SOCKETS:
            return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "too many pages are open; close one")
        return None

    async def _serve(self, socket: ServerConnection) -> None:
        assert socket.request is not None
        self._sockets += 1
        try:
            with suppress(ConnectionClosed):
                is_video = _path(socket.request) == "/video"
                await (self._video.serve(socket) if is_video else self._control(socket))
        finally:
            self._sockets -= 1

    async def _control(self, socket: ServerConnection) -> None:
        arbiter = self._arbiter
        try:
            await socket.send(json.dumps(arbiter.controls()))
            self._told[socket] = {}
            async for text in socket:
                if answer := arbiter.receive(socket, text, time.monotonic()):
                    await socket.send(json.dumps(answer))
        except ConnectionClosed as closed:
            unfit = (CloseCode.MESSAGE_TOO_BIG, CloseCode.INVALID_DATA)
            if closed.sent is not None and closed.sent.code in unfit:
                arbiter.drop(closed.sent.reason)
        finally:
            self._told.pop(socket, None)
            arbiter.leave(socket, "the connection closed")


def _path(request: Request) -> str:
    return request.path.partition("?")[0]
