"""The nodes of MoveIt, with the parameters of config/moveit/."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ulna_bringup.description import NodeSpec, Setup
from ulna_bringup.environment import find_executable
from ulna_core import ConfigError, RobotConfig
from ulna_core.files import read_text, read_yaml
from ulna_core.modes import MODES, Space
from ulna_core.paths import share_dir

_ACCELERATION = 10.0
"""rad/s² for a joint without a limit, since MoveIt cannot time a path without one."""


def moveit_nodes(setup: Setup) -> list[NodeSpec]:
    """Return move_group and, with `rviz:=true`, RViz. Raises `ConfigError`."""
    robot, folder = setup.robot, share_dir() / "config" / "moveit"
    semantic = folder / f"{robot.urdf.name}.srdf"
    if not semantic.is_file() or setup.namespaces != ("",):
        raise ConfigError("moveit.launch.py is for one SO-101, without a namespace")
    if MODES[setup.text("mode") or robot.default_mode].space is not Space.JOINT:
        raise ConfigError("MoveIt needs a mode that takes trajectories: joint_pd_compensated")
    if find_executable("moveit_ros_move_group", "move_group") is None:
        raise ConfigError("MoveIt is not installed: sudo apt install ros-$ROS_DISTRO-moveit")
    model = {
        "robot_description": robot.description(with_meshes=setup.flag("meshes")),
        "robot_description_semantic": read_text(semantic),
        "robot_description_kinematics": read_yaml(folder / "kinematics.yaml"),
        "robot_description_planning": _planning_limits(robot),
        "use_sim_time": setup.flag("use_sim_time"),
    }
    planner = model | read_yaml(folder / "planning.yaml") | read_yaml(folder / "controllers.yaml")
    specs = [NodeSpec("moveit_ros_move_group", "move_group", parameters=dict(_flat(planner)))]
    if setup.flag("rviz"):
        layout = ("-d", str(folder / "moveit.rviz"))
        specs.append(NodeSpec("rviz2", "rviz2", "", dict(_flat(model)), layout, on_exit="ignore"))
    return specs


def _planning_limits(robot: RobotConfig) -> dict[str, Any]:
    """The robot file's, so that the manager need not slow what MoveIt has timed."""
    limits = {
        joint.name: {
            "has_velocity_limits": True,
            "max_velocity": joint.max_speed,
            "has_acceleration_limits": True,
            "max_acceleration": (
                joint.max_acceleration if math.isfinite(joint.max_acceleration) else _ACCELERATION
            ),
        }
        for joint in robot.joints
    }
    scaling = {f"default_{kind}_scaling_factor": 0.25 for kind in ("velocity", "acceleration")}
    return {"joint_limits": limits, **scaling}


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
