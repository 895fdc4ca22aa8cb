"""One robot's run, read from a bag: its signals, all on one time line."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ulna_client import Box, Status
from ulna_core import RobotConfig, load_robot
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_core.robot_file import built_in_robots
from ulna_data import images, markers, recording
from ulna_data.bag import cdr
from ulna_data.bag.storage import ALWAYS, BagError, Message, Window
from ulna_data.episodes import EpisodeSpan
from ulna_data.opening import open_bag
from ulna_data.publishers import JointPublishers
from ulna_data.timeline import STEP_AHEAD, StreamClock, Timeline
from ulna_data.track import Sample, Track

T = TypeVar("T")
SCENE = "sim/scene_state"
_JOINT_STATE = "sensor_msgs/msg/JointState"
_TYPES = {
    "joint_states": _JOINT_STATE,
    "joint_commands": _JOINT_STATE,
    "tcp_pose": "geometry_msgs/msg/PoseStamped",
    "active_target": "geometry_msgs/msg/PoseStamped",
    "status": "diagnostic_msgs/msg/DiagnosticStatus",
    "robot_description": "std_msgs/msg/String",
    SCENE: markers.TYPE,
}


class Joints(NamedTuple):
    """(dof,) in the order of `Run.names`. What a message leaves out is NaN."""

    position: Array
    effort: Array


class Run:
    """Each signal is a pass of its own over the bag. Topics are relative to the robot's namespace.

    `notes` tells what the bag has lost or got wrong, and grows as faults are met in reading.
    """

    def __init__(self, path: Path, namespace: str | None = None, *, salvage: bool = False) -> None:
        self.path = path
        self.bag, self.episodes, self.notes = open_bag(path, salvage=salvage)
        self.prefix = self._find_robot(namespace)
        self._timeline = Timeline()
        self._publishers = {
            topic: JointPublishers() for topic in ("joint_states", "joint_commands")
        }
        self._survey()
        self.names = self._publishers["joint_states"].names
        if not self.names:
            next(self._samples("joint_states", ALWAYS, str), None)  # raises if it is damage
            raise BagError(f"{path}: its joint_states name no joints with positions")
        if len(self.joint_groups) > 1 and self.robot and set(self.robot.names) == set(self.names):
            self.names = list(self.robot.names)  # whichever publisher happened to come first

    def has(self, topic: str) -> bool:
        """Return whether the bag has messages of the usual type on a topic."""
        contents, name = self.bag.contents, self._full_name(topic)
        wanted = [_TYPES[topic]] if topic in _TYPES else [images.COMPRESSED, images.RAW]
        return bool(contents.counts.get(name)) and contents.topics[name].type in wanted

    @property
    def joint_groups(self) -> list[frozenset[str]]:
        """The joints of each publisher on `joint_states`, from the busiest down."""
        return self._publishers["joint_states"].groups

    @property
    def cameras(self) -> list[str]:
        """The cameras' names."""
        return list(self.camera_topics)

    @cached_property
    def camera_topics(self) -> dict[str, str]:
        """Each camera's topic. Any image topic counts, unless it is another robot's."""
        types = {}
        for name, topic in self.bag.contents.topics.items():
            owners = (prefix for prefix in self._robots().values() if name.startswith(prefix))
            if not self.has(name) or max(owners, key=len, default=self.prefix) != self.prefix:
                continue
            with suppress(BagError):  # damage is reported for the episode that has it
                if not images.is_video(self._decode(next(self.bag.messages([name])))):
                    self._note(f"{name} is not taken as a camera: it is not 8-bit colour or grey")
                    continue
            types[name] = topic.type
        return images.camera_names(types, self.prefix)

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
        """Return the episode with this number, or raise `BagError`."""
        for episode in self.episodes:
            if episode.number == number:
                return episode
        known = (str(episode.number) for episode in self.episodes)
        raise BagError(f"{self.path}: {unknown('episode', str(number), known)}")

    def time_at(self, arrival: int) -> int:
        """Return the time on the signals' line, in ns, of what arrived at `arrival`."""
        return self._timeline.by_arrival(arrival)

    def urdf(self) -> str | None:
        """Return the first `robot_description` in the bag, if there is one."""
        topics = [self.prefix + "robot_description"] if self.has("robot_description") else []
        return next((self._decode(message).data for message in self.bag.messages(topics)), None)

    def stamps(
        self, topic: str, window: Window = ALWAYS, group: frozenset[str] | None = None
    ) -> Iterator[int]:
        """Yield a topic's times in ns; with `group`, those of the publisher of these joints."""
        return (stamp for stamp, _ in self._stamped(topic, window, group))

    def joints(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Joints]]:
        """Yield a JointState topic. Of several publishers, each is interpolated to the others."""
        groups = self._publishers[topic].groups
        if len(groups) < 2:
            return self._samples(topic, window, lambda message: Joints(*self._ordered(message)))
        return self._joined(topic, window, groups)

    def positions(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Array]]:
        """Only those messages that give every joint's position."""
        for sample in self.joints(topic, window):
            if np.isfinite(sample.value.position).all():
                yield Sample(sample.stamp, sample.value.position)

    def points(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[Array]]:
        """Yield the positions, (3,) in metres, of a PoseStamped topic."""
        return (Sample(s.stamp, np.array(s.value[:3])) for s in self.poses(topic, window))

    def poses(self, topic: str, window: Window = ALWAYS) -> Iterator[Sample[list[float]]]:
        """Yield a PoseStamped topic as seven numbers: metres, and a quaternion (x, y, z, w)."""

        def numbers(message: Any) -> list[float]:
            point, turn = message.pose.position, message.pose.orientation
            return [point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w]

        return self._samples(topic, window, numbers)

    def images(self, camera: str, window: Window = ALWAYS) -> Iterator[Sample[bytes]]:
        """Yield a camera's images as picture files, which may be broken."""
        return self._samples(self.camera_topics[camera], window, images.encoded)

    def scenes(self, window: Window = ALWAYS) -> Iterator[Sample[tuple[Box, ...]]]:
        """Yield the simulated scene."""
        return self._samples(SCENE, window, markers.boxes)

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
                yield Sample(self._time("joint_states", message), pending)
                pending = None

    def _survey(self) -> None:
        """Find the publishers, and follow the clock of the first."""
        topics = {self.prefix + topic: topic for topic in self._publishers if self.has(topic)}
        followed = None
        for message in self.bag.sound_messages(topics):
            topic = topics[message.topic]
            with suppress(BagError):
                joints = self._decode(message)
                self._publishers[topic].add(joints.name, joints.position.tolist())
                if topic == "joint_states" and (followed := followed or joints.name) == joints.name:
                    self._timeline.add(cdr.leading_stamp(message.data), message.received)
        if disputed := ", ".join(self._publishers["joint_states"].disputed):
            self._note(f"two sources on joint_states disagree, so these flicker: {disputed}")
        if steps := self._timeline.steps:
            (arrival, size), more = steps[0], f" (and {len(steps) - 1} times more)"
            self._note(
                f"the stamps step by {size / 1e9:+.1f} s at {recording.clock_time(arrival)}"
                f"{more * (len(steps) > 1)}; the step is timed by arrival"
            )

    def _ordered(self, message: Any) -> Array:
        """(2, dof): a JointState's positions and efforts."""
        rows = np.full((2, len(self.names)), np.nan)
        for row, values in zip(rows, (message.position, message.effort), strict=True):
            if len(values) != len(message.name):
                continue
            if message.name == self.names:
                row[:] = values
            else:
                given = dict(zip(message.name, values, strict=True))
                row[:] = [given.get(name, np.nan) for name in self.names]
        return rows

    def _joined(
        self, topic: str, window: Window, groups: Sequence[frozenset[str]]
    ) -> Iterator[Sample[Joints]]:
        """A joint that several name is taken from the one that spoke of it most lately."""
        tracks = [Track(self._samples(topic, window, self._ordered, group)) for group in groups]
        for stamp, _ in groupby(heapq.merge(*(self.stamps(topic, window, g) for g in groups))):
            rows = np.full((2, len(self.names)), np.nan)
            heard = [last.stamp if (last := track.latest(stamp)) else 0 for track in tracks]
            for _, track in sorted(zip(heard, tracks, strict=True), key=lambda pair: pair[0]):
                if (part := track.between(stamp)) is not None:
                    rows = np.where(np.isnan(part), rows, part)
            yield Sample(stamp, Joints(*rows))

    def _samples(
        self,
        topic: str,
        window: Window,
        get: Callable[[Any], T],
        group: frozenset[str] | None = None,
    ) -> Iterator[Sample[T]]:
        for stamp, message in self._stamped(topic, window, group):
            yield Sample(stamp, get(self._decode(message)))

    def _stamped(
        self, topic: str, window: Window, group: frozenset[str] | None
    ) -> Iterator[tuple[int, Message]]:
        """With times that rise. A paused simulation repeats its stamp, and those are dropped."""
        latest = arrival = set_back = 0
        clock = StreamClock() if topic not in _TYPES else None  # a camera has its own
        for message in self.bag.messages([self._full_name(topic)] * self.has(topic), window):
            if group is not None and group != frozenset(self._decode(message).name):
                continue
            if message.received < arrival - STEP_AHEAD:
                self._note("the stamps and the recorder's own clock step back; the step is cut out")
                set_back += arrival - message.received + 1
                clock = clock and StreamClock()
            arrival = message.received
            if (stamp := self._time(topic, message, clock) + set_back) > latest:
                latest = stamp
                yield stamp, message

    def _time(self, topic: str, message: Message, clock: StreamClock | None = None) -> int:
        if topic == SCENE and not any(message.data[4:8]):  # no marker, and so no stamp
            return self._timeline.by_arrival(message.received)
        try:
            stamp = cdr.leading_stamp(message.data, 4 if topic == SCENE else 0)
        except ValueError:
            raise self._garbled(message) from None
        time = self._timeline.by_stamp(stamp, message.received)
        if time is not None and not (clock and clock.fails(stamp, time)):
            return time
        fault = "off the joints' clock" if stamp else "zero"
        self._note(f"stamps on {message.topic} are {fault}; those messages are timed by arrival")
        return self._timeline.by_arrival(message.received)

    def _full_name(self, topic: str) -> str:
        whole = topic not in _TYPES and topic in self.bag.contents.topics
        return topic if whole else self.prefix + topic

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _decode(self, message: Message) -> Any:
        try:
            return cdr.deserialize(self.bag.contents.topics[message.topic].type, message.data)
        except ValueError:
            raise self._garbled(message) from None

    def _garbled(self, message: Message) -> BagError:
        return BagError(f"{self.path} is damaged: a message on {message.topic} cannot be decoded")

    def _robots(self) -> dict[str, str]:
        """By namespace, what goes before each robot's topics."""
        contents = self.bag.contents
        return {
            name.removesuffix("joint_states").strip("/"): name.removesuffix("joint_states")
            for name, topic in contents.topics.items()
            if f"/{name}".endswith("/joint_states")
            and topic.type == _JOINT_STATE
            and contents.counts.get(name)
        }

    def _find_robot(self, namespace: str | None) -> str:
        contents, prefixes = self.bag.contents, self._robots()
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
