"""TF for each robot's links, wherever robot_state_publisher is installed."""

from ulna_bringup.description import Argument, NodeSpec, Setup
from ulna_bringup.environment import find_executable

ARGUMENTS: tuple[Argument, ...] = ()
_NAME = "robot_state_publisher"


def nodes(setup: Setup) -> list[NodeSpec]:
    """Describe a robot_state_publisher for each robot, where ROS has that program."""
    if find_executable(_NAME, _NAME) is None:
        return []
    return [
        NodeSpec(
            _NAME,
            _NAME,
            namespace,
            {
                # Without the frames that a calibration adds: which one applies is known only
                # once the manager has read the servos.
                "robot_description": setup.robot.urdf.text,
                "frame_prefix": f"{namespace}/" if namespace else "",
                "publish_frequency": 60.0,
            },
            # The manager publishes the description, with its meshes and calibration.
            remappings=(("robot_description", "~/robot_description"),),
        )
        for namespace in setup.namespaces
    ]
