"""Who may connect to one of Ulna's servers: the TLS, token, Origin and Host rules.

    listening on               TLS                token   Host
    loopback                   no                 no      a loopback name
    loopback, with public_url  the tunnel's       yes     a loopback name, or the tunnel's
    anything else              yes                yes     any

A browser's Origin must always be the server's own, or the tunnel's.
"""

import errno
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request, Response

from ulna_client.origins import authority, has_foreign_origin, header, host_of, is_local, is_proxied
from ulna_client.proof import (
    CHALLENGE_HEADER,
    PROOF_HEADER,
    challenge_proof,
    is_loopback,
    proof,
    same_secret,
)
from ulna_core.component import Host
from ulna_core.errors import ConfigError
from ulna_gateway import credentials
from ulna_gateway.tls import ServerContext, server_context

_EVERYWHERE = ("0.0.0.0", "::")
_QUIET = logging.Logger("ulna_gateway.sockets", logging.ERROR)
# A port scan, or a browser that distrusts the certificate, is not worth a traceback.
_QUIET.addFilter(lambda record: "opening handshake" not in str(record.msg))


class Refusal(NamedTuple):
    """The HTTP answer to a request that is not let in."""

    status: HTTPStatus
    reason: str


class Access:
    """The rules of a server that listens on `host`. Raises `ConfigError` for bad settings.

    `certificate` and `key` are the user's own PEM files, with which loopback too has TLS and
    needs the token.
    """

    def __init__(
        self, host: str = "127.0.0.1", public_url: str = "", certificate: str = "", key: str = ""
    ) -> None:
        self.host, self.public_url = host.strip("[]"), public_url.rstrip("/")
        if not self.host or not self.host.isascii():
            raise ConfigError(f"host must be an address such as 127.0.0.1 or 0.0.0.0, not {host!r}")
        self._public = authority(public_url)
        if public_url and not (self._public and public_url.startswith(("https://", "wss://"))):
            raise ConfigError(f"public_url must be https://NAME[:PORT], not {public_url!r}")
        if key and not certificate:
            raise ConfigError("a key needs its certificate")
        self.exposed = not is_loopback(self.host)
        self.token = credentials.kept_token() if self.exposed or public_url or certificate else ""
        self.tls: ServerContext | None = None
        if certificate:
            self.tls = server_context(Path(certificate), Path(key) if key else None)
        elif self.exposed:
            names = {*credentials.own_names(), self.host} - {*_EVERYWHERE}
            self.tls = server_context(credentials.kept_certificate(names))

    @classmethod
    def of(cls, host: Host) -> "Access":
        """Return the rules that a component's parameters ask for."""
        return cls(
            host.setting("host", "127.0.0.1", "the address to listen on"),
            host.setting("public_url", "", "the https:// address of a tunnel to this machine"),
            host.setting("certificate", "", "your own PEM certificate"),
            host.setting("key", "", "its PEM key, if that is in another file"),
        )

    def url(self, port: int, scheme: str = "ws", *, tunnelled: bool = True) -> str:
        """Where users find the server, without the token. `scheme` is `ws` or `http`."""
        if self.public_url and tunnelled:
            return f"{scheme}s://{self.public_url.partition('://')[2]}"
        host = self.host
        if host in _EVERYWHERE:
            host = next(iter(credentials.own_addresses()), "localhost")
        return f"{scheme}{'s' * bool(self.tls)}://{f'[{host}]' if ':' in host else host}:{port}"

    def page_link(self, port: int) -> str:
        """For a browser. The token is in the fragment, which no server or tunnel gets to log."""
        return f"{self.url(port, 'http')}/{f'#token={self.token}' if self.token else ''}"

    def check(self, request: Request, *, needs_token: bool = True) -> Refusal | None:
        """The token comes as `?token=`, as `Authorization: Bearer`, or as a proof."""
        host = host_of(request, tls=bool(self.tls))
        tunnelled = host is not None and self._public is not None and host[0] == self._public[0]
        known = self.exposed or tunnelled or is_local(host)
        if not known or (is_proxied(request) and not self.token):
            reason = "this server answers only to localhost; to use a tunnel, give public_url:="
            return Refusal(HTTPStatus.FORBIDDEN, f"foreign Host: {reason}")
        if has_foreign_origin(request, host, self._public):
            reason = "foreign Origin: a page from another site may not connect"
            return Refusal(HTTPStatus.FORBIDDEN, reason)
        return self._check_token(request) if self.token and needs_token else None

    async def serve(
        self,
        handler: Callable[[ServerConnection], Awaitable[None]],
        port: int,
        *,
        page: Callable[[ServerConnection, Request], Response] | None = None,
        admit: Callable[[Request], Refusal | None] | None = None,
        port_argument: str = "port",
        **options: Any,
    ) -> Server:
        """Listen, under these rules. `options` go to websockets' `serve`.

        `page` answers plain GETs, which need no token, so it must serve nothing secret.
        `admit` may refuse a socket that has passed the rules.
        """

        def on_request(connection: ServerConnection, request: Request) -> Response | None:
            is_page = page is not None and "Upgrade" not in request.headers
            refusal = self.check(request, needs_token=not is_page)
            if refusal is None and page is not None and is_page:
                return page(connection, request)
            if refusal is None and admit is not None:
                refusal = admit(request)
            return refusal and connection.respond(refusal.status, f"{refusal.reason}\n")

        def on_response(connection: ServerConnection, request: Request, response: Response) -> None:
            opened = response.status_code == HTTPStatus.SWITCHING_PROTOCOLS
            if opened and self.tls and self.token and PROOF_HEADER in request.headers:
                response.headers[PROOF_HEADER] = proof(self.token, "server", self.tls.certificate)
            elif challenge := self._challenge(request):
                address = connection.local_address[:2]
                response.headers[PROOF_HEADER] = challenge_proof(self.token, challenge, *address)

        options = {"compression": None, "server_header": None, "logger": _QUIET, **options}
        options |= {"process_request": on_request, "process_response": on_response}
        try:
            return await serve(handler, self.host, port, ssl=self.tls, **options)
        except socket.gaierror:
            raise ConfigError(f"cannot listen on {self.host!r}: no such address") from None
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "not an address of this machine"
            if error.errno == errno.EADDRINUSE:
                cause = f"the port is taken; stop what has it, or give another {port_argument}:="
            raise ConfigError(f"cannot listen on {self.host}, port {port}: {cause}") from None

    def _challenge(self, request: Request) -> str:
        """Only this machine's programs get an answer, since guesses can be tested against one."""
        direct = is_local(host_of(request)) and not is_proxied(request) and not self.tls
        return header(request, CHALLENGE_HEADER) if self.token and direct else ""

    def _check_token(self, request: Request) -> Refusal | None:
        query = parse_qs(request.path.partition("?")[2]).get("token", [""])[0]
        given, wanted = query or header(request, "Authorization").partition(" ")[2], self.token
        if not given and self.tls and (given := header(request, PROOF_HEADER)):
            wanted = proof(self.token, "client", self.tls.certificate)
        if same_secret(given, wanted):
            return None
        problem = "wrong token" if given else "a token is needed"
        return Refusal(HTTPStatus.UNAUTHORIZED, f"{problem}: use the one that the launch printed")
