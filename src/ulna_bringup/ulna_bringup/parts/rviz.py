"""RViz, and the nodes that make its markers."""

from collections.abc import Sequence
from pathlib import Path

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.environment import find_executable
from ulna_core import ConfigError, RobotConfig
from ulna_core.errors import unknown
from ulna_viz.rviz.config import LAYOUTS, write_config

ARGUMENTS = (
    Argument("rviz", "false", "start RViz, with markers", FLAG),
    Argument("rviz_config", "", f"{', '.join(LAYOUTS)} or a file; by default the one that fits"),
    Argument("markers", "false", "publish RViz's markers without starting it", FLAG),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    if setup.flag("rviz"):
        fitting = "teleop" if setup.values.get("teleop") == "true" else setup.kind
        return rviz_nodes(setup.robot, setup.namespaces, setup.text("rviz_config") or fitting)
    return _marker_nodes(setup.robot, setup.namespaces) if setup.flag("markers") else []


def rviz_nodes(robot: RobotConfig, namespaces: Sequence[str], config: str) -> list[NodeSpec]:
    """Also all that rviz.launch.py starts, for robots that are running already."""
    own = Path(config).expanduser().absolute()
    if config not in LAYOUTS and not own.is_file():
        raise ConfigError(f"{unknown('rviz_config', config, LAYOUTS)}, and there is no such file")
    if find_executable("rviz2", "rviz2") is None:
        raise ConfigError(
            "RViz is not installed: source a ROS 2 that has rviz2, or use viewer:=true instead"
        )
    path = write_config(config, robot, namespaces) if config in LAYOUTS else own
    rviz = NodeSpec("rviz2", "rviz2", arguments=("-d", str(path)), on_exit="ignore")
    return [*_marker_nodes(robot, namespaces), rviz]


def _marker_nodes(robot: RobotConfig, namespaces: Sequence[str]) -> list[NodeSpec]:
    return [
        NodeSpec("ulna_viz", "markers", name, {"robot": str(robot.path)}) for name in namespaces
    ]
