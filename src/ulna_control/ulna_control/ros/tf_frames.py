"""Targets in any frame of TF. It needs tf2_ros, which has no wheel."""

from dataclasses import replace

import numpy as np
import tf2_ros
from rclpy.time import Time

from ulna_client import Command
from ulna_core import CommandRefused
from ulna_core.geometry import Pose, rotation_from_quaternion
from ulna_core.ros import messages
from ulna_core.ros.node import UlnaNode

MAX_AGE = 1.0
"""s. A frame that moves, and was last seen longer ago, may be anywhere by now."""


class TfFrames:
    """Moves a target into the base link's frame, by the newest transform."""

    def __init__(self, node: UlnaNode, base: str) -> None:
        self._node, self._base, self._buffer = node, node.frame_prefix + base, tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)

    def to_base(self, command: Command) -> Command:
        """Return the command in the base frame. Raises `CommandRefused`."""
        frame = self._lookup(command.frame or "")
        points = {
            key: tuple((frame @ Pose(np.array(point))).position.tolist())
            for key in ("position", "via")
            if (point := getattr(command, key))
        }
        turn = command.orientation
        if turn and 1e-6 < np.linalg.norm(turn) < np.inf:
            turn = (frame @ Pose(np.zeros(3), rotation_from_quaternion(turn))).quaternion
        return replace(command, frame="", orientation=turn, **points)  # type: ignore[arg-type]

    def _lookup(self, frame: str) -> Pose:
        problem = ""
        for name in dict.fromkeys((self._node.frame_prefix + frame, frame)):
            try:
                found = self._buffer.lookup_transform(self._base, name, Time())
            except tf2_ros.TransformException as error:
                problem = str(error)
                continue
            seen = messages.nanoseconds(found.header.stamp)
            age = (self._node.get_clock().now().nanoseconds - seen) / 1e9
            if not seen or age <= MAX_AGE:  # a static transform has no stamp
                turn = rotation_from_quaternion(messages.numbers(found.transform.rotation))
                return Pose(np.array(messages.numbers(found.transform.translation)), turn)
            problem = f"it was last seen {age:.1f} s ago"
            break
        raise CommandRefused(f"TF cannot place the frame {frame!r}: {problem}")
