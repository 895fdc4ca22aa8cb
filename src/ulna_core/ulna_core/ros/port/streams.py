"""A robot's topics, read into a `RobotView`. Nothing in it is invented."""

import json
import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool, String
from visualization_msgs.msg import MarkerArray

from ulna_client import records
from ulna_client.port import STATE_SILENCE, RobotView, no_state
from ulna_client.records import Battery, Description, Episode, State, Status
from ulna_core.component import Stream
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.samples import SampleJoiner, age_of

STATUS_SILENCE = 2.5
SENSOR_LIFE = 1.0
_SLOW_PERIOD = 0.02
_JOINT_FIELDS = {
    "joint_states": {"q": "position", "v": "velocity", "effort": "effort"},
    "joint_commands": {"reference": "position", "commanded_effort": "effort"},
}
_POSE_FIELDS = {"tcp_pose": "tcp", "active_target": "target"}


def _imu(imu: Imu) -> records.Imu:
    linear, angular = map(messages.numbers, (imu.linear_acceleration, imu.angular_velocity))
    return records.Imu(linear, angular, imu.header.frame_id.rpartition("/")[2])


_SENSORS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "imu": (Imu, _imu),
    "battery": (BatteryState, lambda m: Battery(m.voltage, -m.current)),
    "latch": (Bool, lambda m: m.data),
}


class StateSubscriptions:
    """Only `joint_states` is looked at on every poll. The rest follow when it has come."""

    def __init__(self, node: Node, namespace: str, streams: Collection[Stream]) -> None:
        self.view = RobotView()
        self.matched = False
        """Whether DDS has matched the command topics and services."""
        self._node, self._namespace, self._wanted = node, namespace, streams
        self._prefix = prefix = f"/{namespace}/".replace("//", "/")
        self._first, self._rest, self._joiner = Inbox(node), Inbox(node), SampleJoiner()
        self._summary: dict[str, Any] = {}
        self._urdf, self._sequence = "", 0
        self._status: Status | None = None
        self._sensors: dict[str, tuple[float, Any]] = {}
        self._polled_at = self._status_at = self._state_at = -math.inf
        self._judge(time.monotonic())

        for topic in _JOINT_FIELDS if "joints" in streams else ():
            inbox = self._first if topic == "joint_states" else self._rest
            inbox.subscribe(JointState, prefix + topic, partial(self._joints, topic), qos.STREAM)
        for topic in _POSE_FIELDS if "poses" in streams else ():
            handler = partial(self._pose, topic)
            self._rest.subscribe(PoseStamped, prefix + topic, handler, qos.STREAM)
        if "scene" in streams:
            self._rest.subscribe(MarkerArray, f"{prefix}sim/scene_state", self._scene, qos.LATCHED)
        for kind, topic, take in (
            (String, "robot_summary", self._take_summary),
            (String, "robot_description", self._take_urdf),
            (DiagnosticStatus, "status", self._take_status),
            (DiagnosticStatus, "episode/status", self._take_episode),
        ):
            self._rest.subscribe(kind, prefix + topic, take, qos.LATCHED)

    def poll(self, *, everything: bool = False) -> list[State]:
        """Take what has come, and return each sample that is now whole."""
        self._first.deliver()
        if not (
            everything or self._joiner.waiting or time.monotonic() - self._polled_at > _SLOW_PERIOD
        ):
            return []
        self._rest.deliver()
        now = self._polled_at = time.monotonic()
        samples = list(self._joiner.finished(now))
        if samples:
            self._state_at = now - age_of(samples[-1].stamp)
        self._judge(now)
        if self.view.problem or (status := self.view.status) is None:
            self.view.state = None
            return []
        states = []
        for sample in samples:
            self._sequence += 1
            taken = now - age if (age := age_of(sample.stamp)) else sample.opened_at
            fields = {key: value for part in sample.parts.values() for key, value in part.items()}
            fields |= self._readings(now) | {"stamp": sample.stamp}
            states.append(State(sample.stamp / 1e9, taken, self._sequence, status, **fields))
        if states:
            self.view.state = states[-1]
        return states

    def describe(self, matched: bool, cameras: tuple[str, ...]) -> None:
        """Bring up to date what only the graph tells."""
        self.matched, view = matched, self.view
        if matched and self._summary and self._urdf and self._status:
            found = Description.of(self._summary, self._urdf, self._status, self._namespace)
            if (found := replace(found, cameras=cameras)) != view.description:
                view.description = found
        if not self._node.count_publishers(f"{self._prefix}episode/status"):
            view.episode = None

    def discover_sensors(self, topics: Mapping[str, Sequence[str]]) -> None:
        """Take up the sensors among `topics`, which are relative names with their types."""
        for topic in topics.keys() - self._sensors.keys() if "sensors" in self._wanted else ():
            kind, read = _SENSORS.get("imu" if topic.startswith("imu/") else topic, (None, None))
            if kind and any(name.endswith(f"/{kind.__name__}") for name in topics[topic]):
                self._sensors[topic] = (-math.inf, None)
                handler = partial(self._sensor, topic, read)
                self._rest.subscribe(kind, self._prefix + topic, handler, qos.NEWEST)

    def _judge(self, now: float) -> None:
        view, flowing = self.view, now - self._state_at < STATE_SILENCE
        alive = flowing or now - self._status_at < STATUS_SILENCE
        view.status = self._status if view.description and alive else None
        if view.description is None:
            view.problem = f"no controller manager has been found in /{self._namespace}"
        elif view.status is None:
            view.problem = "the controller manager has gone silent"
        else:
            view.problem = "" if flowing else no_state(view.status)

    def _readings(self, now: float) -> dict[str, Any]:
        fresh = {t: value for t, (at, value) in self._sensors.items() if now - at < SENSOR_LIFE}
        imus = {t.removeprefix("imu/"): fresh.pop(t) for t in list(fresh) if t.startswith("imu/")}
        return {"imus": imus, "battery": fresh.get("battery"), "latch": fresh.get("latch")}

    def _add(self, topic: str, message: Any, fields: dict[str, Any]) -> None:
        stamp = messages.nanoseconds(message.header.stamp)
        self._joiner.add(topic, stamp, fields, time.monotonic())

    def _joints(self, topic: str, message: JointState) -> None:
        if list(message.name) == self._summary.get("joint_names"):  # not some other node's joints
            arrays = {key: getattr(message, name) for key, name in _JOINT_FIELDS[topic].items()}
            if len(message.position) == len(message.name) or topic == "joint_commands":
                self._add(topic, message, {key: tuple(a) for key, a in arrays.items() if len(a)})

    def _pose(self, topic: str, message: PoseStamped) -> None:
        position, turn = map(messages.numbers, (message.pose.position, message.pose.orientation))
        key = _POSE_FIELDS[topic]
        self._add(topic, message, {key: position, f"{key}_quaternion": turn})

    def _sensor(self, topic: str, read: Any, message: Any) -> None:
        self._sensors[topic] = (time.monotonic(), read(message))

    def _scene(self, message: MarkerArray) -> None:
        stamps = (messages.nanoseconds(marker.header.stamp) for marker in message.markers)
        self.view.scene, self.view.scene_stamp = messages.boxes(message), max(stamps, default=0)

    def _take_summary(self, message: String) -> None:
        """A manager sends one as it starts, so a second one tells of a restart."""
        if self._summary:
            self._state_at, self.view.state = -math.inf, None
            self.view.restarts += 1
            self._sensors = dict.fromkeys(self._sensors, (-math.inf, None))
        self._summary = json.loads(message.data)
        poses = _POSE_FIELDS if self._summary["tcp"] and "poses" in self._wanted else ()
        self._joiner.required = ("joint_states", *poses)
        self._describe_again()

    def _take_urdf(self, message: String) -> None:
        self._urdf = message.data
        self._describe_again()

    def _take_status(self, message: DiagnosticStatus) -> None:
        values = messages.diagnostic_values(message)
        if "modes" in values:  # `status` is a name that other nodes use too
            self._status, self._status_at = Status(message.message, values), time.monotonic()
            self._describe_again()

    def _take_episode(self, message: DiagnosticStatus) -> None:
        self.view.episode = Episode.parse(messages.diagnostic_values(message))

    def _describe_again(self) -> None:
        described = self.view.description
        self.describe(self.matched, described.cameras if described else ())
