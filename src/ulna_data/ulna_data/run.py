"""One robot's run, read from a bag: its signals, each on the time line of its own stamps."""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ulna_client import Status
from ulna_core import RobotConfig, load_robot
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_core.robot_file import built_in_robots
from ulna_data import recording
from ulna_data.bag.storage import ALWAYS, BagError, Message, Window
from ulna_data.episodes import EpisodeSpan
from ulna_data.opening import open_bag

T = TypeVar("T")
CAMERA = "_camera/image_raw/compressed"
RESTARTED_CLOCK = 10**9
"""ns. A stamp that is older than its predecessor by more than this is no mere disorder."""
_JOINT_STATE = "sensor_msgs/msg/JointState"
_TYPES = {
    "joint_states": _JOINT_STATE,
    "joint_commands": _JOINT_STATE,
    "tcp_pose": "geometry_msgs/msg/PoseStamped",
    "active_target": "geometry_msgs/msg/PoseStamped",
    "status": "diagnostic_msgs/msg/DiagnosticStatus",
}


@dataclass(slots=True)
class Sample(Generic[T]):
    stamp: int
    """ns."""
    value: T


class Joints(NamedTuple):
    """(dof,) in the order of `Run.names`. What a message leaves out is NaN."""

    position: Array
    effort: Array


class Run:
    """`notes` tells what the bag has lost. Each signal is a pass of its own over the bag."""

    def __init__(self, path: Path, namespace: str | None = None, *, salvage: bool = False) -> None:
        self.path = path
        self.bag, self.episodes, self.notes = open_bag(path, salvage=salvage)
        self.prefix = self._find_robot(namespace)
        first = next(self.bag.messages([self.prefix + "joint_states"]), None)
        self.names: list[str] = list(self._decode(first).name) if first else []
        if not self.names:
            raise BagError(f"{path}: its joint_states name no joints")

    def has(self, topic: str) -> bool:
        contents, name = self.bag.contents, self.prefix + topic
        wanted = _TYPES.get(topic, "sensor_msgs/msg/CompressedImage")
        return bool(contents.counts.get(name)) and contents.topics[name].type == wanted

    @property
    def cameras(self) -> list[str]:
        topics = (name.removeprefix(self.prefix) for name in self.bag.contents.topics)
        found = (t.removesuffix(CAMERA) for t in topics if t.endswith(CAMERA) and self.has(t))
        return sorted(name for name in found if "/" not in name)

    @cached_property
    def robot(self) -> RobotConfig | None:
        """The one stored beside the bag, or else a built-in one with these very joints."""
        if (stored := self.path / recording.ROBOT).is_file():
            return load_robot(stored)
        robots = map(load_robot, built_in_robots())
        return next((robot for robot in robots if set(robot.names) == set(self.names)), None)

    def unit(self, joint: str) -> str:
        """`m` or `rad`. A joint of an unknown robot is taken to turn."""
        joints = self.robot.joints if self.robot else ()
        return "m" if any(each.name == joint and each.sliding for each in joints) else "rad"

    def episode(self, number: int) -> EpisodeSpan:
        for episode in self.episodes:
            if episode.number == number:
                return episode
        known = (str(episode.number) for episode in self.episodes)
        raise BagError(f"{self.path}: {unknown('episode', str(number), known)}")

    def stamps(self, topic: str, window: Window = ALWAYS) -> Iterator[int]:
        return (stamp for stamp, _ in self._stamped(topic, window))

    def joints(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Joints]]:
        def by_name(names: Sequence[str], values: Array) -> Array:
            if len(values) != len(names):
                return np.full(len(self.names), np.nan)
            if names == self.names:
                return np.array(values, dtype=float)
            given = dict(zip(names, values, strict=True))
            return np.array([given.get(name, np.nan) for name in self.names])

        return self._samples(
            topic, window, lambda m: Joints(by_name(m.name, m.position), by_name(m.name, m.effort))
        )

    def positions(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Array]]:
        """Only those messages that give every joint's position."""
        for sample in self.joints(topic, window):
            if np.isfinite(sample.value.position).all():
                yield Sample(sample.stamp, sample.value.position)

    def points(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Array]]:
        def xyz(message: Any) -> Array:
            point = message.pose.position
            return np.array((point.x, point.y, point.z))

        return self._samples(topic, window, xyz)

    def images(self, camera: str, window: Window = ALWAYS) -> Iterator[Sample[bytes]]:
        return self._samples(camera + CAMERA, window, lambda message: message.data.tobytes())

    def statuses(self, window: Window = ALWAYS) -> Iterator[Sample[Status]]:
        """A status has no stamp. It takes that of the next state, which is sent right after it."""
        if not self.has("status"):
            return
        status, pending = self.prefix + "status", None
        for message in self.bag.messages([status, self.prefix + "joint_states"], window):
            if message.topic == status:
                pairs = self._decode(message).values
                pending = Status(values={pair.key: pair.value for pair in pairs})
            elif pending is not None:
                yield Sample(self._stamp(message), pending)
                pending = None

    def _samples(self, topic: str, window: Window, get: Callable[[Any], T]) -> Iterator[Sample[T]]:
        for stamp, message in self._stamped(topic, window):
            yield Sample(stamp, get(self._decode(message)))

    def _stamped(self, topic: str, window: Window) -> Iterator[tuple[int, Message]]:
        """With stamps that rise. A paused simulation repeats its stamp, and those are dropped."""
        latest = 0
        for message in self.bag.messages([self.prefix + topic] if self.has(topic) else [], window):
            stamp = self._stamp(message)
            if stamp > latest:
                latest = stamp
                yield stamp, message
            elif 0 < stamp < latest - RESTARTED_CLOCK:
                raise BagError(
                    f"{self.path}: the stamps of {topic} go back by {(latest - stamp) / 1e9:.1f} s "
                    f"at {recording.clock_time(message.received)}; choose an --episode"
                )

    def _stamp(self, message: Message) -> int:
        """A header comes first in its message, so its stamp is read without decoding the rest."""
        order = "<" if message.data[1:2] == b"\x01" else ">"
        try:
            seconds, nanoseconds = struct.unpack_from(f"{order}iI", message.data, 4)
        except struct.error:
            raise self._garbled(message) from None
        return int(seconds * 10**9 + nanoseconds)

    def _decode(self, message: Message) -> Any:
        kind = self.bag.contents.topics[message.topic].type
        try:
            return _typestore().deserialize_cdr(message.data, kind)
        except (SerdeError, AssertionError, IndexError, ValueError, struct.error):
            raise self._garbled(message) from None

    def _garbled(self, message: Message) -> BagError:
        return BagError(f"{self.path} is damaged: a message on {message.topic} cannot be decoded")

    def _find_robot(self, namespace: str | None) -> str:
        contents = self.bag.contents
        prefixes = {
            name.removesuffix("joint_states").strip("/"): name.removesuffix("joint_states")
            for name, topic in contents.topics.items()
            if f"/{name}".endswith("/joint_states")
            and topic.type == _JOINT_STATE
            and contents.counts.get(name)
        }
        if not prefixes:
            topics = ", ".join(sorted(contents.counts)[:8])
            raise BagError(f"{self.path} holds no robot: it has no joint_states, only {topics}")
        if namespace is None and len(prefixes) > 1:
            names = ", ".join(map(repr, prefixes))
            raise BagError(f"{self.path} holds several robots; give a --namespace of: {names}")
        name = next(iter(prefixes)) if namespace is None else namespace.strip("/")
        if name not in prefixes:
            raise BagError(f"{self.path}: {unknown('namespace', name, prefixes)}")
        return prefixes[name]


@cache
def _typestore() -> Any:
    """The stock messages that Ulna reads have the same layout in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_JAZZY)
