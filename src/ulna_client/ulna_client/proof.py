"""Trusting a self-signed certificate by the token alone.

Each side shows an HMAC of the certificate, keyed by the token. Someone in between has another
certificate, so the client's proof is of no use to them, and they cannot make the server's.
"""

import hmac
import ipaddress
from typing import Literal

PROOF_HEADER = "Ulna-Proof"


def proof(token: str, side: Literal["client", "server"], certificate: bytes) -> str:
    """`certificate` is the server's, in DER."""
    return hmac.new(token.encode(), side.encode() + certificate, "sha256").hexdigest()


def same_secret(given: str, wanted: str) -> bool:
    """Compare two secrets in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
