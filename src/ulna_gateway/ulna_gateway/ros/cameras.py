"""A robot's cameras. Each is subscribed to only while asked for, since that makes it render."""

import asyncio
import base64
import math
import re
import time
from collections.abc import Iterable

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage

from ulna_client.records import Answer
from ulna_core.errors import unknown
from ulna_core.ros import messages
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode
from ulna_gateway.feed import age_of

PICTURE_TIMEOUT = 5.0
CLOSE_AFTER = 30.0
_ANY_PUBLISHER = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Camera:
    def __init__(self, node: UlnaNode, stem: str) -> None:
        self._node, self._stem, self.inbox = node, stem, Inbox(node)
        self.asked_at = time.monotonic()
        self.picture, self.taken_at = CompressedImage(), -math.inf
        self.intrinsics: list[float] | None = None
        topic = f"{stem}/image_raw/compressed"
        self.inbox.subscribe(CompressedImage, topic, self._see, _ANY_PUBLISHER)
        self.inbox.subscribe(CameraInfo, f"{stem}/camera_info", self._learn, _ANY_PUBLISHER)

    def close(self) -> None:
        for subscription in list(self._node.subscriptions):
            if subscription.topic_name.startswith(f"{self._stem}/"):
                self._node.destroy_subscription(subscription)

    def _see(self, message: CompressedImage) -> None:
        age = age_of(messages.nanoseconds(message.header.stamp))
        self.picture, self.taken_at = message, time.monotonic() - age

    def _learn(self, message: CameraInfo) -> None:
        self.intrinsics = message.k.tolist() if message.k[0] else None


class Cameras:
    def __init__(self, node: UlnaNode, prefix: str) -> None:
        self._node, self._prefix = node, prefix
        self.names: list[str] = []
        self._open: dict[str, Camera] = {}

    def discover(self, topics: Iterable[str]) -> None:
        found = (re.fullmatch(r"(\w+)_camera/image_raw/compressed", topic) for topic in topics)
        self.names = sorted(
            m[1] for m in found if m and self._node.count_publishers(self._prefix + m[0])
        )

    def poll(self) -> None:
        for name, camera in list(self._open.items()):
            camera.inbox.deliver()
            if time.monotonic() - camera.asked_at > CLOSE_AFTER:
                self._open.pop(name).close()

    async def picture(self, name: str, max_age: float) -> Answer:
        if name not in self.names:
            hint = "" if self.names else "; launch with cameras:=true"
            return Answer("refused", unknown("camera", name, self.names) + hint)
        if name not in self._open:
            self._open[name] = Camera(self._node, f"{self._prefix}{name}_camera")
        camera = self._open[name]
        camera.asked_at = asked_at = time.monotonic()
        camera.inbox.deliver()
        while camera.taken_at < asked_at - max_age:
            if time.monotonic() - asked_at > PICTURE_TIMEOUT:
                return Answer("refused", f"the camera {name!r} gives no fresh picture")
            await asyncio.sleep(0.005)
            camera.inbox.deliver()
        now = time.monotonic()
        data = {
            "jpeg": base64.b64encode(camera.picture.data).decode(),
            "time": messages.nanoseconds(camera.picture.header.stamp) / 1e9,
            "clock": now,
            "age": now - camera.taken_at,
            "intrinsics": camera.intrinsics,
        }
        return Answer("accepted", data=data)
