"""A TLS server context that tells a plain-text caller why it is refused."""

import ssl
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from ulna_core.errors import ConfigError

_REASON = b"plain text is refused: this server is open beyond loopback. Use https:// or wss://\n"
_REFUSAL = (
    b"HTTP/1.1 426 Upgrade Required\r\nUpgrade: TLS/1.2\r\nConnection: close\r\n"
    b"Content-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s" % (len(_REASON), _REASON)
)


class _Session(ssl.SSLObject):
    outgoing: ssl.MemoryBIO

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLError as error:
            if error.reason != "HTTP_REQUEST":
                raise
            self.outgoing.write(_REFUSAL)
            # asyncio sends what is waiting only while it thinks that the handshake goes on.
            raise ssl.SSLWantReadError from None


class ServerContext(ssl.SSLContext):
    """A TLS context that knows its certificate, and makes `_Session`s."""

    sslobject_class = _Session
    certificate: bytes
    """In DER."""

    def wrap_bio(self, incoming: Any, outgoing: Any, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        """Make a session that can also write to the client outside TLS."""
        session: Any = super().wrap_bio(incoming, outgoing, *args, **kwargs)
        session.outgoing = outgoing
        return session


def server_context(certificate: Path, key: Path | None = None) -> ServerContext:
    """Without `key`, the certificate's file holds the key too."""
    context = ServerContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        first = x509.load_pem_x509_certificate(certificate.read_bytes())
        context.load_cert_chain(certificate, key, password="")  # never prompt
    except (ssl.SSLError, ValueError):
        raise ConfigError(
            f"{certificate} must be a PEM certificate, and {key or 'the same file'} must hold "
            "its PEM key, without a password"
        ) from None
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename or key}: {error.strerror}") from None
    context.certificate = first.public_bytes(Encoding.DER)
    return context
