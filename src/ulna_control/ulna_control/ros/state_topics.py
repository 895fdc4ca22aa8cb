"""What the manager publishes about the robot."""

import json
from collections.abc import Iterator

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ulna_client import State, Status
from ulna_control.manager import Manager
from ulna_core import RobotConfig, load_robot
from ulna_core.component import status_level
from ulna_core.geometry import Pose
from ulna_core.model import Model
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode
from ulna_core.ros.sensor_topics import SensorTopics


class StatusTopics:
    """`status` and `/diagnostics`."""

    def __init__(self, node: UlnaNode) -> None:
        self._node, self._sent = node, Status()
        self._status = node.create_publisher(DiagnosticStatus, "status", qos.LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", qos.STREAM)

    def publish(self, status: Status) -> None:
        """Publish a status, unless it is the one that went out last."""
        if status is self._sent:
            return
        if status.fault not in ("", self._sent.fault):
            self._node.get_logger().error(f"fault: {status.fault}")
        self._sent, name = status, f"{self._node.frame_prefix}controller_manager"
        message = messages.diagnostic(status_level(status), name, status.message, status.values)
        message.hardware_id = status.robot
        self._status.publish(message)
        array = DiagnosticArray(status=[message])
        array.header.stamp = messages.stamp(self._node.stamp())
        self._diagnostics.publish(array)


class StateTopics:
    """The robot's description, and each sample."""

    def __init__(self, node: UlnaNode, manager: Manager) -> None:
        self._node, self._manager, self._robot = node, manager, manager.robot
        self._frame = node.frame_prefix + self._robot.base
        self._states = node.create_publisher(JointState, "joint_states", qos.STATE)
        self._commands = node.create_publisher(JointState, "joint_commands", qos.STATE)
        poses = {"tcp": "tcp_pose", "target": "active_target"} if self._robot.tcp else {}
        self._poses = {
            key: (node.create_publisher(PoseStamped, topic, qos.STATE), PoseStamped())
            for key, topic in poses.items()
        }
        self._sensors = SensorTopics(node)
        with_meshes = node.setting("meshes", True, "show the robot's meshes if they are installed")
        description = String(data=self._robot.description(with_meshes=with_meshes))
        node.create_publisher(String, "robot_description", qos.LATCHED).publish(description)
        summary = String(data=json.dumps(self._robot.summary()))
        node.create_publisher(String, "robot_summary", qos.LATCHED).publish(summary)
        self._publish_static_transforms()

    def publish(self, state: State) -> None:
        """Publish one sample's messages, all with its stamp, on the topics that someone reads."""
        stamp, names = messages.stamp(state.stamp), self._robot.names
        if self._states.get_subscription_count():
            measured = {"position": state.q, "velocity": state.v, "effort": state.effort}
            self._states.publish(messages.joint_state(stamp, names, **measured))
        if self._manager.commanding and self._commands.get_subscription_count():
            sent = {"position": state.reference, "effort": state.commanded_effort}
            self._commands.publish(messages.joint_state(stamp, names, **sent))
        for key, (publisher, pose) in self._poses.items():
            if publisher.get_subscription_count():
                pose.header.stamp, pose.header.frame_id = stamp, self._frame
                messages.place(pose.pose, getattr(state, key), getattr(state, f"{key}_quaternion"))
                publisher.publish(pose)
        self._sensors.publish(stamp, self._manager.state.sensors)

    def _publish_static_transforms(self) -> None:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # it has no wheel
            return
        transforms = []
        for parent, child, pose in static_frames(self._robot, self._node.frame_prefix):
            transforms.append(placed := TransformStamped(child_frame_id=child))
            placed.header.frame_id = parent
            messages.set_xyz(placed.transform.translation, pose.position)
            turn = placed.transform.rotation
            turn.x, turn.y, turn.z, turn.w = pose.quaternion
        publisher = self._node.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        publisher.publish(TFMessage(transforms=transforms))


def static_frames(robot: RobotConfig, prefix: str) -> Iterator[tuple[str, str, Pose]]:
    """Yield (parent, child, pose) of each frame that robot_state_publisher is not told of.

    Those are the base in `world`, and the tool and the cameras that a calibration adds.
    """
    if prefix + robot.base != "world":
        yield "world", prefix + robot.base, robot.base_pose
    model, uncalibrated = Model(robot), load_robot(robot.path).urdf.links
    for joint in robot.urdf.joints:
        if joint.child not in uncalibrated:
            parent, child = (model.pose(robot.home, link) for link in (joint.parent, joint.child))
            yield prefix + joint.parent, prefix + joint.child, parent.inverse() @ child
