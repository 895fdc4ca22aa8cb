"""viser's server, closed to everything but this machine's browser on the viewer's own page.

As it comes, viser answers any Origin, takes the next port if its own is in use, and will ask an
outside relay for a public address. It has no setting for any of these, nor for what page.js does.
"""

import contextlib
import gzip
import os
import socket
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any
from unittest import mock

import viser
import websockets.asyncio.server
from websockets.http11 import Request, Response

from ulna_client.origins import has_foreign_origin, host_of, is_local, is_proxied
from ulna_core import ConfigError

HOST = "127.0.0.1"
MAX_MESSAGE_BYTES = 64 * 1024


class LocalServer(viser.ViserServer):
    """Serves the page on loopback, on `port` or, for 0, on any free one."""

    def __init__(self, port: int, port_option: str) -> None:
        """`port_option` is how the user would choose another port."""
        listener, real_serve = _listen(port, port_option), websockets.asyncio.server.serve

        def serve(handler: Any, *_: object, process_request: Any, **options: Any) -> Any:
            options |= {"sock": listener, "max_size": MAX_MESSAGE_BYTES}
            return real_serve(handler, process_request=_guarded(process_request), **options)

        with mock.patch.object(websockets.asyncio.server, "serve", serve), _quiet():
            super().__init__(HOST, 0, label="Ulna", verbose=False)
        if self.get_port() != listener.getsockname()[1]:
            self.stop()
            listener.close()
            raise ConfigError(f"viser {viser.__version__} cannot be secured; install viser 1.1")

    @property
    def url(self) -> str:
        """The page's address."""
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Hiding the button is not enough: a page can still send its message."""

    def stop(self) -> None:
        """Close the port."""
        with _quiet():
            super().stop()


def objection(request: Request) -> str | None:
    """Return why a request is refused, or None if it comes from this machine's own page."""
    host = host_of(request)
    if not is_local(host) or is_proxied(request):
        return "the viewer answers only to localhost; from elsewhere, use `ulna view --url`"
    if has_foreign_origin(request, host):
        return "the viewer answers only its own page"
    return None


def _guarded(serve_page: Callable[[Any, Request], Response | None]) -> Any:
    def process(connection: Any, request: Request) -> Response | None:
        if reason := objection(request):
            return connection.respond(HTTPStatus.FORBIDDEN, f"{reason}\n")
        if response := serve_page(connection, request):
            if response.headers.get("Content-Type", "").startswith("text/html"):
                _amend(response)
            # viser's page would join any server named in its address, and run what that sends.
            response.headers["Content-Security-Policy"] = (
                f"connect-src 'self' ws://{request.headers['Host']} blob: data:; "
                "frame-ancestors 'none'"
            )
        return response

    return process


def _amend(response: Response) -> None:
    """Give viser's page our title, style and script."""
    zipped = response.headers["Content-Encoding"] == "gzip"
    page = gzip.decompress(response.body) if zipped else bytes(response.body)
    style, script = (Path(__file__).with_name(f"page.{end}").read_bytes() for end in ("css", "js"))
    head = b"<title>Ulna</title><style>%s</style><script>{%s}</script>" % (style, script)
    response.body = page.replace(b"<title>Viser</title>", head, 1)
    del response.headers["Content-Encoding"], response.headers["Content-Length"]
    response.headers["Content-Length"] = str(len(response.body))


def _listen(port: int, port_option: str) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise ConfigError(
            f"the viewer cannot use port {port}: {os.strerror(error.errno or 0)}; "
            f"choose another with {port_option}"
        ) from None


def _quiet() -> contextlib.AbstractContextManager[object]:
    """viser prints a banner whatever `verbose` says, and in a notebook not through stdout."""
    return mock.patch("rich.print")
