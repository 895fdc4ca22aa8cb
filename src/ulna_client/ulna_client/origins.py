"""The Host and Origin checks that the gateway, teleoperation and the viewer share."""

from urllib.parse import urlsplit

from websockets.http11 import Request

from ulna_client.proof import is_loopback

Authority = tuple[str, int]
"""A host's name, and a port."""
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host")


def header(request: Request, name: str) -> str:
    """Empty unless it is there exactly once."""
    values = request.headers.get_all(name)
    return values[0] if len(values) == 1 else ""


def authority(url: str) -> Authority | None:
    """Return a URL's host and port, or None if it has no valid ones."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and parts.username is None else None


def host_of(request: Request, *, tls: bool = False) -> Authority | None:
    """Return the host and port in a request's Host header."""
    return authority(f"{'https' if tls else 'http'}://{header(request, 'Host')}")


def is_local(host: Authority | None) -> bool:
    """The name stops DNS rebinding. Any port will do, since an SSH tunnel may change it."""
    return host is not None and is_loopback(host[0])


def is_proxied(request: Request) -> bool:
    """A proxy may have put a loopback name in Host, for a client that is anywhere."""
    return any(name in request.headers for name in _PROXY_HEADERS)


def has_foreign_origin(request: Request, *own: Authority | None) -> bool:
    """Only browsers send an Origin."""
    if "Origin" not in request.headers:
        return False
    origin = authority(header(request, "Origin"))
    return origin is None or origin not in own
