"""Leader arms, which drive real and simulated followers alike."""

from ulna_bringup.description import Argument, NodeSpec, Setup
from ulna_bringup.parts.hardware import paths_by_namespace
from ulna_core import ConfigError

ARGUMENTS = (
    Argument("leader_port", "", "a leader arm's serial device; one for each namespace"),
    Argument("leader_calibration", "", "its calibration file; by default it is looked for"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return a node for each leader that has a port."""
    if setup.text("leader_calibration") and not setup.text("leader_port"):
        raise ConfigError("leader_calibration needs a leader_port")
    calibrations = paths_by_namespace(setup, "leader_calibration")
    return [
        NodeSpec(
            "ulna_hardware",
            "leader",
            namespace,
            {"robot": str(setup.robot.path), "port": port, "calibration": calibrations[namespace]},
        )
        for namespace, port in paths_by_namespace(setup, "leader_port").items()
        if port
    ]
