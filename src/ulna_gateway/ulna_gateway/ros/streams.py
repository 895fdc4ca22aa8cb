"""A robot's topics, read into its `Feed`."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool, String
from visualization_msgs.msg import Marker, MarkerArray

from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode
from ulna_gateway.feed import Feed

NEWEST = QoSProfile(depth=1)
_SLOW_PERIOD = 0.02
_JOINT_FIELDS = {
    "joint_states": {"q": "position", "v": "velocity", "effort": "effort"},
    "joint_commands": {"reference": "position", "commanded_effort": "effort"},
}


def _xyz(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


def _xyzw(turn: Any) -> list[float]:
    return [turn.x, turn.y, turn.z, turn.w]


def _imu(imu: Imu) -> dict[str, list[float]]:
    linear, angular = _xyz(imu.linear_acceleration), _xyz(imu.angular_velocity)
    return {"acceleration": linear, "angular_velocity": angular}


_SENSORS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "imu": (Imu, _imu),
    "battery": (BatteryState, lambda m: {"voltage": m.voltage, "current": -m.current}),
    "latch": (Bool, lambda m: m.data),
}


class Streams:
    """Only `joint_states` is looked at on every poll. The rest follow when it has come."""

    def __init__(self, node: UlnaNode, feed: Feed, prefix: str) -> None:
        self._node, self._feed, self._prefix = node, feed, prefix
        self._first, self._rest = Inbox(node), Inbox(node)
        self._sensors: set[str] = set()
        self._polled_at = 0.0
        self._names: list[str] = []
        states = partial(self._joints, "joint_states")
        self._first.subscribe(JointState, f"{prefix}joint_states", states, qos.STREAM)
        for kind, topic, handler, profile in (
            (JointState, "joint_commands", partial(self._joints, "joint_commands"), qos.STREAM),
            (PoseStamped, "tcp_pose", partial(self._pose, "tcp_pose", "tcp"), qos.STREAM),
            (
                PoseStamped,
                "active_target",
                partial(self._pose, "active_target", "target"),
                qos.STREAM,
            ),
            (String, "robot_summary", self._summary, qos.LATCHED),
            (String, "robot_description", self._description, qos.LATCHED),
            (DiagnosticStatus, "status", self._status, qos.LATCHED),
            (DiagnosticStatus, "episode/status", self._episode, qos.LATCHED),
            (MarkerArray, "sim/scene_state", self._scene, qos.LATCHED),
        ):
            self._rest.subscribe(kind, prefix + topic, handler, profile)

    def poll(self, *, everything: bool = False) -> None:
        self._first.deliver()
        now = time.monotonic()
        if everything or self._feed.joiner.waiting or now - self._polled_at > _SLOW_PERIOD:
            self._polled_at = now
            self._rest.deliver()
            self._feed.update(time.monotonic())

    def discover(self, topics: Mapping[str, Sequence[str]]) -> None:
        """Take up the sensors among `topics`, which are relative names with their types."""
        for topic in topics.keys() - self._sensors:
            kind, read = _SENSORS.get("imu" if topic.startswith("imu/") else topic, (None, None))
            if kind and any(name.endswith(f"/{kind.__name__}") for name in topics[topic]):
                self._sensors.add(topic)
                handler = partial(self._sensor, topic, read)
                self._rest.subscribe(kind, self._prefix + topic, handler, NEWEST)
        if not self._node.count_publishers(f"{self._prefix}episode/status"):
            self._feed.set_episode(None)

    def _add(self, topic: str, message: Any, fields: dict[str, Any]) -> None:
        stamp = messages.nanoseconds(message.header.stamp)
        self._feed.joiner.add(topic, stamp, fields, time.monotonic())

    def _joints(self, topic: str, message: JointState) -> None:
        if list(message.name) == self._names:  # and not some other node's joints
            arrays = {key: getattr(message, name) for key, name in _JOINT_FIELDS[topic].items()}
            self._add(topic, message, {key: a.tolist() for key, a in arrays.items() if len(a)})

    def _pose(self, topic: str, key: str, message: PoseStamped) -> None:
        position, turn = _xyz(message.pose.position), _xyzw(message.pose.orientation)
        self._add(topic, message, {key: position, f"{key}_quaternion": turn})

    def _sensor(self, topic: str, read: Any, message: Any) -> None:
        self._feed.set_sensor(topic, read(message), time.monotonic())

    def _summary(self, message: String) -> None:
        summary = json.loads(message.data)
        self._names = summary["joint_names"]
        self._feed.set_summary(summary, time.monotonic())

    def _description(self, message: String) -> None:
        self._feed.urdf = message.data

    def _status(self, message: DiagnosticStatus) -> None:
        values = messages.diagnostic_values(message)
        if "modes" in values:  # `status` is a name that other nodes use too
            self._feed.set_status(message.message, values, time.monotonic())

    def _episode(self, message: DiagnosticStatus) -> None:
        self._feed.set_episode(messages.diagnostic_values(message))

    def _scene(self, message: MarkerArray) -> None:
        boxes = [
            {
                "name": marker.ns,
                "position": _xyz(marker.pose.position),
                "quaternion": _xyzw(marker.pose.orientation),
                "size": _xyz(marker.scale),
                "rgba": [marker.color.r, marker.color.g, marker.color.b, marker.color.a],
            }
            for marker in message.markers
            if marker.type == Marker.CUBE
        ]
        self._feed.set_scene(boxes)
