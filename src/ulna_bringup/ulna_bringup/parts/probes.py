"""Probes, for a robot whose file has any."""

from ulna_bringup.description import Argument, NodeSpec, Setup

ARGUMENTS: tuple[Argument, ...] = ()


def nodes(setup: Setup) -> list[NodeSpec]:
    """Describe a probe node for each robot, if the robot file defines probes."""
    if not setup.robot.settings.probes:
        return []
    parameters = {"robot": str(setup.robot.path)}
    return [NodeSpec("ulna_viz", "probes", name, parameters) for name in setup.namespaces]
