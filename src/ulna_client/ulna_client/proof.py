"""Showing that one knows the token, without giving it away.

Over TLS each side shows an HMAC of the certificate, keyed by the token. Someone in between has
another certificate, so the client's proof is of no use to them, and they cannot make the server's.
On plain loopback there is no certificate, and the server answers a challenge instead.
"""

import hmac
import ipaddress
from typing import Literal

PROOF_HEADER, CHALLENGE_HEADER = "Ulna-Proof", "Ulna-Challenge"


def proof(token: str, side: Literal["client", "server"], certificate: bytes) -> str:
    """`certificate` is the server's, in DER."""
    return hmac.new(token.encode(), side.encode() + certificate, "sha256").hexdigest()


def challenge_proof(token: str, challenge: str, host: str, port: int) -> str:
    """Return the answer to a challenge by the server at this IP address and port.

    With the address in it, a program on another port gains nothing by passing the challenge on.
    """
    message = f"listener {host} {port} {challenge}".encode(errors="replace")
    return hmac.new(token.encode(), message, "sha256").hexdigest()


def same_secret(given: str, wanted: str) -> bool:
    """Compare two secrets in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
