"""The gateway, through which clients without ROS reach every robot of the launch."""

from ulna_bringup.description import Argument, NodeSpec, Setup
from ulna_core import ConfigError

ARGUMENTS = (
    Argument("host", "127.0.0.1", "the gateway's address; beyond loopback it has TLS and a token"),
    Argument("port", "8710", "the gateway's port"),
    Argument("public_url", "", "the https:// address of a tunnel; the token is then always needed"),
    Argument("certificate", "", "your own PEM certificate, in place of a self-signed one"),
    Argument("key", "", "the certificate's PEM key, if that is in another file"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Describe the gateway, which serves all of the launch's robots."""
    parameters = {
        "namespaces": ",".join(setup.namespaces),
        "host": setup.text("host"),
        "port": setup.port("port"),
        "public_url": setup.text("public_url"),
        # A tunnel leads to one port, and a headset cannot do without it.
        "tunnelled": setup.values.get("teleop") != "true",
        "certificate": setup.path("certificate"),
        "key": setup.path("key"),
    }
    return [NodeSpec("ulna_gateway", "gateway", setup.namespaces[0], parameters)]


def local_url(setup: Setup) -> str:
    """For another node of the launch, which connects with `Robot(url, local=True)`."""
    if setup.port("port") == 0:
        raise ConfigError("another node of this launch needs the gateway's port, so it cannot be 0")
    host = setup.text("host").strip("[]")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"ws://{f'[{host}]' if ':' in host else host}:{setup.port('port')}"
