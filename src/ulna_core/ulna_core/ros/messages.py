"""Stock messages to and from plain objects."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool
from visualization_msgs.msg import Marker, MarkerArray

from ulna_core.geometry import Array, Pose, Vector, rotation_from_quaternion
from ulna_core.scene import SceneBox
from ulna_core.sensors import BatteryReading, ImuReading, Reading


def stamp(nanoseconds: int) -> Time:
    sec, nanosec = divmod(max(nanoseconds, 0), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def nanoseconds(time: Any) -> int:
    """Of a Time or a Duration message."""
    return int(time.sec * 10**9 + time.nanosec)


def xyz(message: Any) -> Array:
    return np.array((message.x, message.y, message.z))


def set_xyz(message: Any, values: Vector) -> None:
    message.x, message.y, message.z = map(float, values)


def pose(message: PoseMessage) -> Pose:
    turn = message.orientation
    return Pose(xyz(message.position), rotation_from_quaternion((turn.x, turn.y, turn.z, turn.w)))


def set_pose(message: PoseMessage, pose: Pose) -> None:
    set_xyz(message.position, pose.position)
    turn = message.orientation
    turn.x, turn.y, turn.z, turn.w = pose.quaternion


def pose_stamped(time: Time, frame: str, pose: Pose) -> PoseStamped:
    message = PoseStamped()
    message.header.stamp, message.header.frame_id = time, frame
    set_pose(message.pose, pose)
    return message


def joint_state(time: Time, names: Sequence[str], **arrays: Array | None) -> JointState:
    """`arrays` are position, velocity and effort. One that is None is left empty."""
    message = JointState(name=names)
    message.header.stamp = time
    for key, values in arrays.items():
        if values is not None:
            setattr(message, key, array("d", values.tolist()))
    return message


def diagnostic(level: bytes, name: str, text: str, values: Mapping[str, str]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=text, values=pairs)


def diagnostic_values(message: DiagnosticStatus) -> dict[str, str]:
    return {pair.key: pair.value for pair in message.values}


def sensor(time: Time, frame_prefix: str, reading: Reading) -> Imu | BatteryState | Bool:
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


def scene_markers(time: Time, frame: str, boxes: Sequence[SceneBox]) -> MarkerArray:
    """One marker a box, with the box's name as its namespace."""
    markers = []
    for box in boxes:
        marker = Marker(ns=box.name, type=Marker.CUBE)
        marker.header.stamp, marker.header.frame_id = time, frame
        set_pose(marker.pose, box.pose)
        set_xyz(marker.scale, box.size)
        marker.color.r, marker.color.g, marker.color.b, marker.color.a = box.rgba
        markers.append(marker)
    return MarkerArray(markers=markers)


def scene_boxes(message: MarkerArray) -> list[SceneBox]:
    boxes = []
    for marker in message.markers:
        size, colour = marker.scale, marker.color
        rgba = (colour.r, colour.g, colour.b, colour.a)
        boxes.append(SceneBox(marker.ns, pose(marker.pose), (size.x, size.y, size.z), rgba))
    return boxes
