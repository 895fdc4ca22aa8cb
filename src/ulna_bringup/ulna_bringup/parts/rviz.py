"""RViz, and the nodes that make its markers."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.environment import find_executable
from ulna_bringup.parts import tf
from ulna_bringup.parts.cameras import chosen_cameras
from ulna_core import ConfigError, RobotConfig
from ulna_core.errors import unknown
from ulna_core.files import warn_once
from ulna_viz.rviz.config import LAYOUTS, Offered, write_config

ARGUMENTS = (
    Argument("rviz", "false", "start RViz, with markers", FLAG),
    Argument("rviz_config", "", f"{', '.join(LAYOUTS)} or a file; by default the one that fits"),
    Argument("markers", "false", "publish RViz's markers without starting it", FLAG),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return RViz with displays for what this launch has, or its markers alone, or nothing."""
    if setup.flag("rviz"):
        offered = Offered(setup.kind == "sim", [*chosen_cameras(setup)])
        if tf.has_publisher():
            offered = replace(offered, description_topic=tf.DESCRIPTION_TOPIC)
        fitting = "teleop" if setup.values.get("teleop") == "true" else setup.kind
        return rviz_nodes(
            setup.robot, setup.namespaces, setup.text("rviz_config") or fitting, offered
        )
    return _marker_nodes(setup.robot, setup.namespaces) if setup.flag("markers") else []


def nodes_for_running(setup: Setup, *, with_tf: bool) -> list[NodeSpec]:
    """Return what rviz.launch.py starts for robots that are running already, RViz last."""
    if with_tf and not tf.has_publisher():
        raise ConfigError("tf:=true needs robot_state_publisher: source a ROS 2 that has it")
    robot, namespaces = setup.robot, setup.namespaces
    publishers = tf.tf_nodes(robot, namespaces, with_meshes=True) if with_tf else []
    # The robot may be a real one, so dragging is off unless rviz_config:=sim asks for it.
    config = setup.text("rviz_config") or "hardware"
    offered = Offered(description_topic=tf.DESCRIPTION_TOPIC)
    return publishers + rviz_nodes(robot, namespaces, config, offered)


def rviz_nodes(
    robot: RobotConfig, namespaces: Sequence[str], config: str, offered: Offered | None = None
) -> list[NodeSpec]:
    """Return the markers nodes and then RViz, with a layout's name or a file as `config`."""
    own = Path(config).expanduser().absolute()
    if config not in LAYOUTS and not own.is_file():
        raise ConfigError(f"{unknown('rviz_config', config, LAYOUTS)}, and there is no such file")
    if find_executable("rviz2", "rviz2") is None:
        raise ConfigError(
            "RViz is not installed: source a ROS 2 that has rviz2, or use viewer:=true instead"
        )
    if offered and offered.cameras and not _installed("compressed_image_transport"):
        warn_once("RViz shows no cameras without compressed_image_transport")  # it would abort
        offered = replace(offered, cameras=())
    path = write_config(config, robot, namespaces, offered) if config in LAYOUTS else own
    rviz = NodeSpec("rviz2", "rviz2", arguments=("-d", str(path)), on_exit="ignore")
    return [*_marker_nodes(robot, namespaces), rviz]


def _installed(package: str) -> bool:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return any(Path(prefix, "share", package).is_dir() for prefix in prefixes)


def _marker_nodes(robot: RobotConfig, namespaces: Sequence[str]) -> list[NodeSpec]:
    return [
        NodeSpec("ulna_viz", "markers", name, {"robot": str(robot.path)}) for name in namespaces
    ]
