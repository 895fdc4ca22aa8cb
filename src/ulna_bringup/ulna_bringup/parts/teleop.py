"""The WebXR page and its node: one for the launch, since an operator has two hands."""

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_core import ConfigError

ARGUMENTS = (
    Argument("teleop", "false", "serve the page for a VR headset", FLAG),
    Argument("teleop_host", "127.0.0.1", "its address; 0.0.0.0 for Wi-Fi, with TLS and a token"),
    Argument("teleop_port", "8443", "its port"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Describe the teleoperation server, if `teleop:=true`."""
    if not setup.flag("teleop"):
        return []
    if len(setup.namespaces) > 2:
        raise ConfigError(f"teleop drives one arm or two, not {len(setup.namespaces)}")
    left_first = sorted(setup.namespaces, key=lambda name: ("right" in name) - ("left" in name))
    parameters = {
        "robot": str(setup.robot.path),
        "arms": ",".join(f"/{namespace}" for namespace in left_first),
        "host": setup.text("teleop_host"),
        "port": setup.port("teleop_port"),
    }
    access = {name: setup.path(name) for name in ("certificate", "key")}
    access["public_url"] = setup.text("public_url")
    parameters |= {name: value for name, value in access.items() if value}
    namespace = setup.namespaces[0] if len(setup.namespaces) == 1 else ""
    return [NodeSpec("ulna_teleop", "teleop", namespace, parameters)]
