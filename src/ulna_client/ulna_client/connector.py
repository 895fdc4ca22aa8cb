"""Opening one WebSocket to a gateway: its address, TLS and the token."""

import os
import secrets
import socket
import ssl
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from ulna_client.errors import Disconnected, Rejected
from ulna_client.paths import user_dir
from ulna_client.proof import (
    CHALLENGE_HEADER,
    PROOF_HEADER,
    challenge_proof,
    is_loopback,
    proof,
    same_secret,
)
from ulna_client.protocol import DEFAULT_PORT

DEFAULT_URL = f"ws://127.0.0.1:{DEFAULT_PORT}"
MAX_INCOMING_BYTES = 32 * 2**20
SHORTEST_DIAL, LONGEST_DIAL = 1.0, 60.0
"""Seconds that one attempt is given, whatever `timeout` is. A socket takes neither 0 nor inf."""


class Connector:
    """With `local`, or with no URL at all, the gateway is taken to be this user's own. It then
    gets TLS and the token that it keeps on this machine, if it asks for them and proves that it
    knows that token."""

    def __init__(
        self, url: str | None, token: str | None, rate: int, timeout: float, local: bool
    ) -> None:
        url = url or os.environ.get("ULNA_URL")
        self._local, self._named, self._rate = local or not url, bool(url), rate
        self._timeout = min(max(timeout, SHORTEST_DIAL), LONGEST_DIAL)
        url = url or DEFAULT_URL
        try:
            parts = urlsplit(url if "://" in url else f"ws://{url}")
            self._secure = parts.scheme in ("wss", "https")
            self._port = parts.port or (443 if self._secure else DEFAULT_PORT)
            if parts.scheme not in ("ws", "wss", "http", "https") or not parts.hostname:
                raise ValueError
            self._host, self._path = parts.hostname.encode("idna").decode(), parts.path or "/"
        except ValueError:
            shown = url.partition("token=")[0]
            raise Rejected(f"{shown!r} is not a gateway's URL, such as {DEFAULT_URL}") from None
        in_url = parse_qs(f"{parts.query}&{parts.fragment}").get("token", [""])[0]
        self._token = (token or in_url or os.environ.get("ULNA_TOKEN", "")).strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise Rejected("a token holds only letters, digits, - and _")

    @property
    def url(self) -> str:
        """Without the token."""
        return f"{'wss' if self._secure else 'ws'}://{self._authority}"

    @property
    def _authority(self) -> str:
        return f"{f'[{self._host}]' if ':' in self._host else self._host}:{self._port}"

    def open(self) -> ClientConnection:
        """Open a WebSocket to the gateway, with TLS or the stored token if it asks for them."""
        offered = self._token if self._named else ""  # anyone may listen on the default port
        try:
            return self._open(self._secure, offered)
        except Rejected as refusal:
            secure = self._secure or refusal.status == HTTPStatus.UPGRADE_REQUIRED
            token = self._token or _kept_token()
            if not self._local or (secure, token) == (self._secure, offered):
                raise
            if not secure and refusal.status != HTTPStatus.UNAUTHORIZED:
                raise
            if not secure and not self._knows(token):
                raise Rejected(
                    f"{self.url} asks for a token, but does not show that it knows this one, so it "
                    "was not sent: give the URL that the launch printed",
                    refusal.status,
                ) from None
            return self._open(secure, token)

    def _knows(self, token: str) -> bool:
        challenge = secrets.token_hex(16)
        try:
            with closing(HTTPConnection(self._host, self._port, self._timeout)) as server:
                server.request("GET", "/", headers={CHALLENGE_HEADER: challenge})
                wanted = challenge_proof(token, challenge, *server.sock.getpeername()[:2])
                return same_secret(server.getresponse().getheader(PROOF_HEADER, ""), wanted)
        except (OSError, HTTPException) as error:
            raise Disconnected(f"cannot reach {self.url}: {error}") from None

    def _open(self, secure: bool, token: str) -> ClientConnection:
        # A token never crosses a network in plain text. The gateway says why it refuses.
        private = secure or is_loopback(self._host)
        headers, wanted = {"Authorization": f"Bearer {token}"} if token and private else {}, ""
        try:
            try:
                stream = self._stream(ssl.create_default_context() if secure else None)
            except ssl.SSLCertVerificationError as error:
                if not token:
                    raise Rejected(
                        f"a token is needed to trust {self.url} ({error.verify_message}): "
                        "use the one that the launch printed"
                    ) from None
                stream = self._stream(_unverified())
                assert isinstance(stream, ssl.SSLSocket)
                certificate = stream.getpeercert(binary_form=True) or b""
                headers = {PROOF_HEADER: proof(token, "client", certificate)}
                wanted = proof(token, "server", certificate)
            opened = connect(
                f"ws://{self._authority}{self._path}?rate={self._rate}",  # `stream` has the TLS
                sock=stream,
                additional_headers=headers,
                compression=None,
                open_timeout=self._timeout,
                close_timeout=0.5,
                ping_interval=None,
                max_size=MAX_INCOMING_BYTES,
            )
        except InvalidStatus as error:
            status, body = error.response.status_code, bytes(error.response.body or b"")
            reason = " ".join(body.decode(errors="replace").split())[:200] or f"HTTP {status}"
            if status >= HTTPStatus.INTERNAL_SERVER_ERROR:  # full, or a tunnel with nothing behind
                raise Disconnected(f"{self.url} is not available: {reason}") from None
            raise Rejected(f"{self.url} refused the connection: {reason}", status) from None
        except ConnectionRefusedError:
            raise Disconnected(
                f"no gateway at {self.url}: start `ulna sim` or `ulna hardware`, or give its URL"
            ) from None
        except (OSError, WebSocketException) as error:
            hint = "; if it has no TLS, use ws://" * isinstance(error, ssl.SSLError)
            raise Disconnected(f"cannot reach {self.url}: {error}{hint}") from None
        shown = opened.response.headers.get_all(PROOF_HEADER) if opened.response else []
        if wanted and not same_secret("".join(shown), wanted):
            opened.close()
            raise Rejected(f"{self.url} has no trusted certificate, and does not know the token")
        return opened

    def _stream(self, tls: ssl.SSLContext | None) -> socket.socket:
        stream = socket.create_connection((self._host, self._port), self._timeout)
        if tls:
            stream = tls.wrap_socket(stream, server_hostname=self._host)
        stream.settimeout(None)
        return stream


def _unverified() -> ssl.SSLContext:
    """For a certificate that is checked by `proof` instead."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _kept_token() -> str:
    try:
        return (user_dir() / "token").read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return ""
