"""Real robots."""

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.manager_spec import backend, manager_node
from ulna_core import ConfigError
from ulna_core.errors import unknown

BACKENDS = {"topic": "ulna_control.ros.topic_hardware:TopicHardware"}
ARGUMENTS = (
    Argument(
        "hardware_type",
        "topic",
        f"{', '.join(BACKENDS)}, or your own file.py:Class",
        kinds=("hardware",),
    ),
    Argument("enable", "false", "power the robot at start", FLAG, ("hardware",)),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    if setup.kind != "hardware":
        return []
    name = setup.text("hardware_type")
    if name not in BACKENDS and ":" not in name:
        raise ConfigError(unknown("hardware_type", name, BACKENDS))
    parameters = backend(BACKENDS.get(name, name), {}) | {"enable": setup.flag("enable")}
    return [manager_node(setup, namespace, parameters) for namespace in setup.namespaces]
