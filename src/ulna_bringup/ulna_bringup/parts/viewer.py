"""The browser viewer: one page for all the robots of a launch."""

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.parts.gateway import local_url

ARGUMENTS = (
    Argument("viewer", "false", "serve a 3D view to this machine's browser", FLAG),
    Argument("viewer_port", "8080", "the viewer's port, on loopback"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Describe the browser viewer, if `viewer:=true`."""
    if not setup.flag("viewer"):
        return []
    parameters = {"url": local_url(setup), "port": setup.port("viewer_port")}
    return [NodeSpec("ulna_viz", "viewer", setup.namespaces[0], parameters)]
