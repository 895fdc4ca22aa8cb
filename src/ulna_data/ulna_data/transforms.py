"""`/tf` and `/tf_static` for a bag, so that RViz and Foxglove draw its robot with no other node."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ulna_client import Description
from ulna_core.component import xyz_fields
from ulna_core.geometry import Vector
from ulna_data.bag import cdr
from ulna_data.bag.storage import Message, Topic
from ulna_data.frames import LinkFrames

TYPE = "tf2_msgs/msg/TFMessage"
PERIOD = 32_000_000
"""ns: about 30 Hz, which is enough for the eye."""


class TransformMessages:
    """Gives what robot_state_publisher would for one robot, and the robot's place in `world`."""

    def __init__(self, robot: Description, frame_prefix: str) -> None:
        self.robot, self._prefix = robot, frame_prefix
        self._frames = LinkFrames(robot.urdf)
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
            yield self._message("/tf", message, self._links(stamp, positions, fixed=False))

    def _fixed(self, stamp: int) -> Iterator[dict[str, Any]]:
        robot = self.robot
        if (base := self._prefix + robot.base) != "world":
            yield _transform(stamp, "world", base, robot.base_position, robot.base_quaternion)
        yield from self._links(stamp, {}, fixed=True)

    def _links(
        self, stamp: int, positions: Mapping[str, float], *, fixed: bool
    ) -> Iterator[dict[str, Any]]:
        for joint, *placement in self._frames.at(positions, fixed=fixed):
            links = self._prefix + joint.parent, self._prefix + joint.child
            yield _transform(stamp, *links, *placement)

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
