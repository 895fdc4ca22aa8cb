"""TF for each robot's links, wherever robot_state_publisher is installed."""

from collections.abc import Sequence

from ulna_bringup.description import Argument, NodeSpec, Setup
from ulna_bringup.environment import find_executable
from ulna_core import RobotConfig
from ulna_viz.rviz.description import for_display

ARGUMENTS: tuple[Argument, ...] = ()
_NAME = "robot_state_publisher"
DESCRIPTION_TOPIC = f"/{_NAME}/robot_description"
"""Where it publishes the URDF whose links it has frames for, in the robot's namespace."""


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return a robot_state_publisher for each robot."""
    return tf_nodes(setup.robot, setup.namespaces, with_meshes=setup.flag("meshes"))


def has_publisher() -> bool:
    """Return whether robot_state_publisher is installed."""
    return find_executable(_NAME, _NAME) is not None


def tf_nodes(robot: RobotConfig, namespaces: Sequence[str], *, with_meshes: bool) -> list[NodeSpec]:
    """As `nodes`. A calibration's frames are known only later, so the manager publishes those."""
    if not has_publisher():
        return []
    description = for_display(robot.description(with_meshes=with_meshes))
    return [
        NodeSpec(
            _NAME,
            _NAME,
            namespace,
            {
                "robot_description": description,
                "frame_prefix": f"{namespace}/" if namespace else "",
                "publish_frequency": 60.0,
            },
            # The manager publishes the description proper, with its inertias and calibration.
            remappings=(("robot_description", "~/robot_description"),),
        )
        for namespace in namespaces
    ]
