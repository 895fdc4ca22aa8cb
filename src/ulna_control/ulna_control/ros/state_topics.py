"""What the manager publishes about the robot, frame by frame."""

import json
import time

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ulna_control.manager import Manager
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode
from ulna_core.ros.sensor_topics import SensorTopics


class StateTopics:
    def __init__(self, node: UlnaNode, manager: Manager) -> None:
        self._node, self._manager, self._robot = node, manager, manager.robot
        self._frame = node.frame_prefix + self._robot.base
        self._states = node.create_publisher(JointState, "joint_states", qos.STATE)
        self._commands = node.create_publisher(JointState, "joint_commands", qos.STATE)
        if self._robot.tcp:
            self._tcp = node.create_publisher(PoseStamped, "tcp_pose", qos.STATE)
            self._target = node.create_publisher(PoseStamped, "active_target", qos.STATE)
        self._sensors = SensorTopics(node)
        self._sampled_at = -1.0
        with_meshes = node.setting("meshes", True, "show the robot's meshes if they are installed")
        description = String(data=self._robot.description(with_meshes=with_meshes))
        node.create_publisher(String, "robot_description", qos.LATCHED).publish(description)
        summary = String(data=json.dumps(self._robot.summary()))
        node.create_publisher(String, "robot_summary", qos.LATCHED).publish(summary)
        self._publish_base_transform()

    def publish(self, now: Time) -> None:
        """A sample goes out with the time at which it was taken, and an old one not at all."""
        manager, state, hardware = self._manager, self._manager.state, self._manager.hardware
        repeated = not hardware.simulated and state.time - state.age < self._sampled_at + 1e-6
        if repeated or state.age > hardware.stale_after:
            return
        self._sampled_at = state.time - state.age
        stamp = now
        if not hardware.simulated:
            # The process may have been held up since the tick.
            since_tick = min(max(time.monotonic() - state.time, 0.0), hardware.stale_after)
            age = round((since_tick + state.age) * 1e9)
            stamp = messages.stamp(messages.nanoseconds(now) - age)
        names, drive = self._robot.names, manager.drive
        arrays = {key: getattr(state, key) for key in hardware.state_interfaces}
        self._states.publish(messages.joint_state(stamp, names, **arrays))
        if manager.commanding:
            reference = drive.limiter.reference if drive.tracking else None
            command = messages.joint_state(stamp, names, position=reference, effort=drive.effort)
            self._commands.publish(command)
        if self._robot.tcp:
            pose = manager.model.pose(state.position)
            self._tcp.publish(messages.pose_stamped(stamp, self._frame, pose))
            goal = manager.motion.tcp_goal() if manager.commanding else pose
            self._target.publish(messages.pose_stamped(stamp, self._frame, goal))
        self._sensors.publish(stamp, state.sensors)

    def _publish_base_transform(self) -> None:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # it has no wheel, and then nothing listens to TF either
            return
        if self._robot.base == "world" and not self._node.frame_prefix:
            return
        pose = self._robot.base_pose
        placed = TransformStamped(child_frame_id=self._frame)
        placed.header.frame_id = "world"
        messages.set_xyz(placed.transform.translation, pose.position)
        turn = placed.transform.rotation
        turn.x, turn.y, turn.z, turn.w = pose.quaternion
        publisher = self._node.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        publisher.publish(TFMessage(transforms=[placed]))
