"""`/tf` and `/tf_static` for a bag, so that RViz and Foxglove draw its robot with no other node."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ulna_client import Description
from ulna_core.component import xyz_fields
from ulna_core.geometry import Pose, Vector, rotation_from_rpy
from ulna_core.urdf import Urdf, UrdfJoint
from ulna_data.bag import cdr
from ulna_data.bag.storage import Message, Topic

TYPE = "tf2_msgs/msg/TFMessage"
PERIOD = 32_000_000
"""ns: about 30 Hz, which is enough for the eye."""


class _JointFrame:
    """A joint's child link in its parent."""

    def __init__(self, joint: UrdfJoint, element: ET.Element) -> None:
        def numbers(tag: str, key: str, default: str) -> list[float]:
            found = element.find(tag)
            return [*map(float, (default if found is None else found.get(key, default)).split())]

        self.joint = joint
        xyz, rpy = (numbers("origin", key, "0 0 0") for key in ("xyz", "rpy"))
        origin, axis = Pose(np.array(xyz), rotation_from_rpy(rpy)), numbers("axis", "xyz", "1 0 0")
        (self.multiplier,) = numbers("mimic", "multiplier", "1")
        (self.offset,) = numbers("mimic", "offset", "0")
        unit = np.array(axis) / (math.hypot(*axis) or 1.0)
        self._position, self._slide = origin.position, origin.rotation @ unit
        self._turn = np.array(origin.quaternion)
        vector, scalar = self._turn[:3], self._turn[3]
        self._half_turn = np.append(scalar * unit + np.cross(vector, unit), -vector @ unit)

    def at(self, position: float) -> tuple[Vector, Vector]:
        """Return the translation and quaternion at a position in rad or m."""
        if self.joint.type == "prismatic":
            return self._position + position * self._slide, self._turn
        half = position / 2
        return self._position, math.cos(half) * self._turn + math.sin(half) * self._half_turn


class TransformMessages:
    """Gives what robot_state_publisher would for one robot, and the robot's place in `world`."""

    def __init__(self, robot: Description, frame_prefix: str) -> None:
        self.robot, self._prefix = robot, frame_prefix
        urdf = Urdf(robot.urdf, Path("robot_description"))
        elements = {element.get("name"): element for element in urdf.xml().findall("joint")}
        self._frames = {each.name: _JointFrame(each, elements[each.name]) for each in urdf.joints}
        self._states = f"/{frame_prefix}joint_states"
        self._stamp: int | None = None

    def added_to(self, batch: Iterable[tuple[Topic, Message]]) -> Iterator[tuple[Topic, Message]]:
        """Yield the batch, with transforms after some of its joint states."""
        for topic, message in batch:
            yield topic, message
            if topic.name != self._states or topic.type != "sensor_msgs/msg/JointState":
                continue
            stamp = cdr.leading_stamp(message.data)
            if self._stamp is not None and abs(stamp - self._stamp) < PERIOD:
                continue
            if self._stamp is None:
                yield self._message("/tf_static", message, self._fixed(stamp))
            self._stamp, state = stamp, cdr.deserialize(topic.type, message.data)
            positions = dict(zip(state.name, state.position.tolist(), strict=False))
            yield self._message("/tf", message, self._moving(stamp, positions))

    def _fixed(self, stamp: int) -> Iterator[dict[str, Any]]:
        robot = self.robot
        if (base := self._prefix + robot.base) != "world":
            yield _transform(stamp, "world", base, robot.base_position, robot.base_quaternion)
        for frame in self._frames.values():
            if frame.joint.type == "fixed":
                yield self._placed(stamp, frame, 0.0)

    def _moving(self, stamp: int, positions: Mapping[str, float]) -> Iterator[dict[str, Any]]:
        def position(name: str) -> float:
            frame = self._frames[name]
            if frame.joint.mimics is None:
                return positions.get(name, math.nan)
            return frame.multiplier * position(frame.joint.mimics) + frame.offset

        for name, frame in self._frames.items():
            if frame.joint.type != "fixed" and math.isfinite(value := position(name)):
                yield self._placed(stamp, frame, value)

    def _placed(self, stamp: int, frame: _JointFrame, position: float) -> dict[str, Any]:
        links = self._prefix + frame.joint.parent, self._prefix + frame.joint.child
        return _transform(stamp, *links, *frame.at(position))

    @staticmethod
    def _message(
        name: str, state: Message, transforms: Iterable[dict[str, Any]]
    ) -> tuple[Topic, Message]:
        data = cdr.serialize(TYPE, {"transforms": list(transforms)})
        topic = cdr.topic(name, TYPE, latched=name == "/tf_static")
        return topic, state._replace(topic=name, data=data)


def _transform(stamp: int, parent: str, child: str, xyz: Vector, turn: Vector) -> dict[str, Any]:
    sec, nanosec = divmod(stamp, 10**9)
    return {
        "header": {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": parent},
        "child_frame_id": child,
        "transform": {"translation": xyz_fields(list(xyz)), "rotation": xyz_fields(list(turn))},
    }
