"""What it takes to show a bag in RViz: `ros2 launch ulna_bringup rviz.launch.py bag:=DIR`."""

import re
from dataclasses import dataclass
from pathlib import Path

from ulna_bringup.description import NodeSpec
from ulna_bringup.parts import tf
from ulna_bringup.parts.rviz import rviz_nodes
from ulna_core import ConfigError, load_robot
from ulna_core.files import read_yaml
from ulna_viz.rviz.config import Offered

_SHOWN = r"joint_states|tcp_pose|active_target|status|sim/scene_state"
_CAMERA = r"(\w+)_camera/image_raw/compressed"
_MAX_METADATA_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Playback:
    """The nodes to start, and the command line that plays to them."""

    nodes: list[NodeSpec]
    command: list[str]


def playback(bag: Path, robot: str, config: str = "", namespace: str = "") -> Playback:
    """Plan to show a bag, with its own robot if it holds one. No command topic is played.

    Of several robots, `namespace` picks one.
    """
    metadata = read_yaml(bag / "metadata.yaml", _MAX_METADATA_BYTES)
    try:
        entries = metadata["rosbag2_bagfile_information"]["topics_with_message_count"]
        topics = [e["topic_metadata"]["name"] for e in entries if e["message_count"]]
    except (KeyError, TypeError):
        raise ConfigError(f"{bag / 'metadata.yaml'} is not a bag's metadata") from None
    robots = [t.rpartition("/")[0].strip("/") for t in topics if t.endswith("/joint_states")]
    if not robots:
        raise ConfigError(f"{bag} has no joint_states, so there is no robot to show")
    if not namespace and (len(robots) == 1 or "" in robots):
        namespace = min(robots)
    if namespace not in robots:
        raise ConfigError(f"give namespace:= as one of those in {bag}: {sorted(robots)}")
    if not tf.has_publisher():
        raise ConfigError("showing a bag needs robot_state_publisher: source a ROS 2 that has it")
    prefix = f"/{namespace}/" if namespace else "/"
    own = [topic.removeprefix(prefix) for topic in topics if topic.startswith(prefix)]
    cameras = [(namespace, found[1]) for t in own if (found := re.fullmatch(_CAMERA, t))]
    recorded = load_robot(bag / "robot.yaml" if (bag / "robot.yaml").is_file() else robot)
    offered = Offered("sim/scene_state" in own, cameras, tf.DESCRIPTION_TOPIC)
    nodes = tf.tf_nodes(recorded, [namespace], with_meshes=True)
    nodes += rviz_nodes(recorded, [namespace], config or "teleop", offered)
    played = [prefix + topic for topic in own if re.fullmatch(f"{_SHOWN}|{_CAMERA}", topic)]
    # The clock's jump at each loop is what makes RViz forget the transforms of the last one.
    return Playback(
        nodes, ["ros2", "bag", "play", str(bag), "--loop", "--clock", "--topics", *played]
    )
