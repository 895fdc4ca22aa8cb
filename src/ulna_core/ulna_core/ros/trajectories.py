"""A trajectory_msgs/JointTrajectory as arrays, straight from its CDR.

rclpy makes six Python objects of each point, which for 10,000 points holds up a control loop for
a tenth of a second. The points of a sound message all have one layout, so NumPy can view them.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from ulna_core.ros import messages

_LITTLE_ENDIAN = b"\x00\x01"
_ARRAYS = ("positions", "velocities", "accelerations", "effort")


class TrajectoryArrays(NamedTuple):
    """`times` are seconds from the start. The others have a row for each, which may be empty."""

    header: Header
    joint_names: list[str]
    times: Any
    positions: Any
    velocities: Any
    accelerations: Any

    @classmethod
    def of(cls, message: JointTrajectory) -> "TrajectoryArrays":
        """Return the contents of a message that rclpy has made."""
        times = [messages.nanoseconds(point.time_from_start) / 1e9 for point in message.points]
        rows = ([getattr(point, key) for point in message.points] for key in _ARRAYS[:3])
        return cls(message.header, message.joint_names, times, *rows)

    @classmethod
    def decode(cls, data: bytes) -> "TrajectoryArrays":
        """Return the contents of a serialised message."""
        viewed = _view(memoryview(data)[4:]) if data.startswith(_LITTLE_ENDIAN) else None
        return viewed or cls.of(deserialize_message(data, JointTrajectory))


class _Reader:
    def __init__(self, body: memoryview) -> None:
        self.body, self.at = body, 0

    def whole(self, code: str = "I") -> int:
        self.at += -self.at % 4 + 4
        return int(struct.unpack_from(f"<{code}", self.body, self.at - 4)[0])

    def text(self) -> str:
        size = self.whole()
        self.at += size
        return str(self.body[self.at - size : self.at - 1], "utf-8", "replace")

    def point(self) -> dict[str, tuple[int, int, int]]:
        """Pass a point. Returns where each array's length stands, that length, and its data."""
        layout = {}
        for key in _ARRAYS:
            size = self.whole()
            counted_at = self.at - 4
            self.at += -self.at % 8 if size else 0
            layout[key] = (counted_at, size, self.at)
            self.at += 8 * size
        self.at += 8
        return layout


def _view(body: memoryview) -> TrajectoryArrays | None:
    """None for a short message, or one whose points differ in layout."""
    reader, header = _Reader(body), Header()
    header.stamp.sec, header.stamp.nanosec = reader.whole("i"), reader.whole()
    header.frame_id = reader.text()
    names = [reader.text() for _ in range(reader.whole())]
    if (count := reader.whole()) < 3:
        return None
    # The first point's padding depends on the names before it. From the second on, it repeats.
    first, start = reader.point(), reader.at
    second, stride = reader.point(), reader.at - start
    sizes = [size for _, size, _ in second.values()]
    repeats = sizes == [size for _, size, _ in first.values()] and stride % 8 == 0
    if not repeats or start + (count - 1) * stride > len(body):
        return None

    def column(kind: str, size: int, in_first: int, in_second: int) -> Any:
        item = np.dtype(kind).itemsize
        rest = np.ndarray((count - 1, size), kind, body, in_second, (stride, item))
        return np.vstack((np.frombuffer(body, kind, size, in_first), rest))

    for key, (counted_at, size, _) in second.items():
        if (column("<u4", 1, first[key][0], counted_at) != size).any():
            return None
    seconds = column("<i4", 1, start - 8, reader.at - 8)
    times = seconds + column("<u4", 1, start - 4, reader.at - 4) / 1e9
    rows = (column("<f8", second[key][1], first[key][2], second[key][2]) for key in _ARRAYS[:3])
    return TrajectoryArrays(header, names, times[:, 0], *rows)
