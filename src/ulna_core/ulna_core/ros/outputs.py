"""A component's outputs as topics."""

import importlib
from array import array
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sensor_msgs.msg import CameraInfo, CompressedImage

from ulna_core.cameras import JPEG_FORMAT, Intrinsics
from ulna_core.ros import messages, qos

if TYPE_CHECKING:
    from ulna_core.ros.node import UlnaNode


class TopicOutput:
    """An `Output` that is a topic."""

    def __init__(self, node: "UlnaNode", topic: str, message_type: str, latched: bool) -> None:
        self._node, self._type = node, _find_type(message_type)
        profile = qos.LATCHED if latched else qos.STATE
        self._publisher = node.create_publisher(self._type, topic, profile)

    @property
    def watched(self) -> bool:
        """Whether anyone subscribes."""
        return bool(self._publisher.get_subscription_count())

    def publish(self, fields: Mapping[str, Any]) -> None:
        """Publish a message, given as nested fields."""
        message = _filled(self._type(), fields)
        if "header" in fields:
            message.header.stamp = messages.stamp(self._node.stamp())
        self._publisher.publish(message)


class CameraTopics:
    """The two topics of a camera, simulated or real."""

    def __init__(self, node: "UlnaNode", name: str, intrinsics: Intrinsics) -> None:
        self._images = node.create_publisher(
            CompressedImage, f"{name}_camera/image_raw/compressed", qos.STREAM
        )
        self._infos = node.create_publisher(CameraInfo, f"{name}_camera/camera_info", qos.STREAM)
        self._info = CameraInfo(**asdict(intrinsics))
        self._info.header.frame_id = f"{node.frame_prefix}{name}_camera_optical_frame"

    @property
    def watched(self) -> bool:
        """Whether anyone subscribes to either."""
        return bool(self._images.get_subscription_count() or self._infos.get_subscription_count())

    def publish(self, stamp: int, jpeg: bytes) -> None:
        """Publish an image that was taken at `stamp`, in ns."""
        self._info.header.stamp = messages.stamp(stamp)
        self._infos.publish(self._info)
        image = CompressedImage(header=self._info.header, format=JPEG_FORMAT)
        image.data = array("B", jpeg)  # bytes would be checked one by one
        self._images.publish(image)


def _find_type(name: str) -> Any:
    package, *_, kind = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), kind)


def _filled(message: Any, fields: Mapping[str, Any]) -> Any:
    for key, value in fields.items():
        if isinstance(value, Mapping):
            _filled(getattr(message, key), value)
        elif isinstance(getattr(message, key), bytes):
            setattr(message, key, bytes([value]))
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            kind = _find_type(message.get_fields_and_field_types()[key][len("sequence<") : -1])
            setattr(message, key, [_filled(kind(), item) for item in value])
        else:
            setattr(message, key, value)
    return message
