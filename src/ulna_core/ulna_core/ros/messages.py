"""Stock messages to and from plain objects."""

from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool
from visualization_msgs.msg import Marker, MarkerArray

from ulna_client import Box
from ulna_client.records import MARKER_TYPES
from ulna_core.component import LEVELS, Level
from ulna_core.geometry import Array, Pose, Vector, rotation_from_quaternion
from ulna_core.sensors import BatteryReading, ImuReading, Reading


def stamp(nanoseconds: int) -> Time:
    """Convert nanoseconds to a ROS time, no earlier than zero."""
    sec, nanosec = divmod(max(nanoseconds, 0), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def nanoseconds(time: Any) -> int:
    """Of a Time or a Duration message."""
    return int(time.sec * 10**9 + time.nanosec)


def xyz(message: Any) -> Array:
    """Return a Point or Vector3 as an array."""
    return np.array((message.x, message.y, message.z))


def set_xyz(message: Any, values: Vector) -> None:
    """Write three values into a Point or Vector3."""
    message.x, message.y, message.z = map(float, values)


def pose(message: PoseMessage) -> Pose:
    """Convert a Pose message to a `Pose`."""
    turn = message.orientation
    return Pose(xyz(message.position), rotation_from_quaternion((turn.x, turn.y, turn.z, turn.w)))


def numbers(message: Any) -> tuple[float, ...]:
    """Return the fields of a point, vector, quaternion or colour, in order."""
    return tuple(getattr(message, key) for key in message.get_fields_and_field_types())


def place(message: PoseMessage, position: Vector, quaternion: Vector) -> None:
    """Set a pose from a position in metres and a quaternion (x, y, z, w)."""
    set_xyz(message.position, position)
    turn = message.orientation
    turn.x, turn.y, turn.z, turn.w = quaternion


def set_pose(message: PoseMessage, pose: Pose) -> None:
    """Write a `Pose` into a Pose message."""
    place(message, pose.position, pose.quaternion)


def pose_stamped(time: Time, frame: str, pose: Pose) -> PoseStamped:
    """Make a PoseStamped message."""
    message = PoseStamped()
    message.header.stamp, message.header.frame_id = time, frame
    set_pose(message.pose, pose)
    return message


def joint_state(time: Time, names: Sequence[str], **arrays: Vector | None) -> JointState:
    """`arrays` are position, velocity and effort. One that is None is left empty."""
    message = JointState(name=names)
    message.header.stamp = time
    for key, values in arrays.items():
        if values is not None:
            setattr(
                message,
                key,
                array("d", values if isinstance(values, tuple) else np.asarray(values).tolist()),
            )
    return message


def diagnostic(level: Level, name: str, text: str, values: Mapping[str, str]) -> DiagnosticStatus:
    """Make a DiagnosticStatus message."""
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=bytes([LEVELS[level]]), name=name, message=text, values=pairs)


def diagnostic_values(message: DiagnosticStatus) -> dict[str, str]:
    """Return a DiagnosticStatus message's values by key."""
    return {pair.key: pair.value for pair in message.values}


def sensor(time: Time, frame_prefix: str, reading: Reading) -> Imu | BatteryState | Bool:
    """Convert a sensor's reading to its ROS message."""
    if isinstance(reading, ImuReading):
        imu = Imu()
        imu.header.stamp, imu.header.frame_id = time, frame_prefix + reading.link
        imu.orientation_covariance[0] = -1.0  # the message's way to say "no orientation"
        set_xyz(imu.linear_acceleration, reading.acceleration)
        set_xyz(imu.angular_velocity, reading.angular_velocity)
        return imu
    if isinstance(reading, BatteryReading):
        unmeasured = ("temperature", "charge", "capacity", "design_capacity", "percentage")
        battery = BatteryState(**dict.fromkeys(unmeasured, np.nan))
        battery.header.stamp = time
        battery.voltage = float(reading.voltage)
        battery.current = -float(reading.current)  # the message counts discharge as negative
        battery.present = bool(reading.voltage > 0)
        return battery
    return Bool(data=bool(reading))


def markers(time: Time, frame: str, scene: Sequence[Box]) -> MarkerArray:
    """Return one marker a box, with the box's name as its namespace."""
    message = MarkerArray()
    for box in scene:
        marker = Marker(ns=box.name, type=MARKER_TYPES[box.shape], text=box.tags)
        marker.mesh_resource = Path(box.mesh).as_uri() if box.mesh else ""
        marker.header.stamp, marker.header.frame_id = time, frame
        place(marker.pose, box.position, box.quaternion)
        set_xyz(marker.scale, box.size)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = box.rgba
        message.markers.append(marker)
    return message


def boxes(message: MarkerArray) -> tuple[Box, ...]:
    """Return the boxes of a `sim/scene_state` message."""
    shapes = {kind: shape for shape, kind in MARKER_TYPES.items()}
    return tuple(_box(m, shapes[m.type]) for m in message.markers if m.type in shapes)


def _box(marker: Marker, shape: str) -> Box:
    position, turn = numbers(marker.pose.position), numbers(marker.pose.orientation)
    looks = numbers(marker.scale), numbers(marker.color), shape
    mesh = unquote(marker.mesh_resource.removeprefix("file://"))
    return Box(marker.ns, position, turn, *looks, mesh).with_tags(marker.text)
