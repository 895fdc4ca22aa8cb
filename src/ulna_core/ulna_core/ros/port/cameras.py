"""A robot's cameras. Each is subscribed to only while watched, since that makes it render."""

import re
import time
from collections.abc import Mapping, Sequence
from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage

from ulna_client import Image
from ulna_client.port import CameraFrames
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.samples import age_of


class CameraSubscriptions:
    """Fills `frames` from the topics `NAME_camera/*` under a prefix."""

    def __init__(self, node: Node, prefix: str) -> None:
        self.frames = CameraFrames()
        self._node, self._prefix = node, prefix
        self._open: dict[str, Inbox] = {}
        self._intrinsics: dict[str, tuple[float, ...] | None] = {}

    def discover(self, topics: Mapping[str, Sequence[str]]) -> None:
        """Find the cameras among `topics`, which are relative names with their types."""
        images = (t for t, kinds in topics.items() if "sensor_msgs/msg/CompressedImage" in kinds)
        found = (re.fullmatch(r"(\w+)_camera/image_raw/compressed", topic) for topic in images)
        live = (m[1] for m in found if m and self._node.count_publishers(self._prefix + m[0]))
        self.frames.names = tuple(sorted(live))

    def poll(self) -> None:
        """Subscribe to the cameras that are watched, leave the others, and take their images."""
        for name in {*self.frames.names, *self._open}:
            if self.frames.watched(name):
                (self._open.get(name) or self._subscribe(name)).deliver()
            elif name in self._open:
                self._open.pop(name).close()
        self.frames.answer_requests()

    def _subscribe(self, name: str) -> Inbox:
        inbox, stem = self._open.setdefault(name, Inbox(self._node)), f"{self._prefix}{name}_camera"
        inbox.subscribe(CameraInfo, f"{stem}/camera_info", partial(self._info, name), qos.NEWEST)
        images = f"{stem}/image_raw/compressed"
        inbox.subscribe(CompressedImage, images, partial(self._image, name), qos.NEWEST)
        return inbox

    def _image(self, name: str, message: CompressedImage) -> None:
        stamp = messages.nanoseconds(message.header.stamp)
        taken, intrinsics = time.monotonic() - age_of(stamp), self._intrinsics.get(name)
        self.frames.put(name, Image(bytes(message.data), stamp / 1e9, taken, intrinsics))

    def _info(self, name: str, message: CameraInfo) -> None:
        self._intrinsics[name] = tuple(message.k.tolist()) if message.k[0] else None
