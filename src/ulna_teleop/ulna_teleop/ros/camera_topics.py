"""The robots' cameras, found in the ROS graph."""

import re
from collections.abc import Sequence
from functools import partial

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage

from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode
from ulna_teleop.video import Video

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Matches any publisher."""


class CameraTopics:
    def __init__(self, node: UlnaNode, prefixes: Sequence[str]) -> None:
        self._node, self._several = node, len(prefixes) > 1
        starts = "|".join(map(re.escape, prefixes))
        self._pattern = re.compile(rf"({starts})(\w+)_camera/image_raw/compressed")
        self._inbox = Inbox(node)
        self._topics: set[str] = set()

    def find(self, video: Video) -> None:
        for topic, types in self._node.get_topic_names_and_types():
            match = self._pattern.fullmatch(topic)
            if match and topic not in self._topics and "sensor_msgs/msg/CompressedImage" in types:
                self._topics.add(topic)
                name = f"{match[1].strip('/')} {match[2]}" if self._several else match[2]
                self._inbox.subscribe(CompressedImage, topic, partial(_offer, video, name), _NEWEST)

    def deliver(self) -> None:
        self._inbox.deliver()

    def release(self) -> None:
        """A simulated camera renders for as long as anyone subscribes."""
        if self._topics:
            for subscription in list(self._node.subscriptions):
                if subscription.topic_name in self._topics:
                    self._node.destroy_subscription(subscription)
            self._inbox, self._topics = Inbox(self._node), set()


def _offer(video: Video, name: str, message: CompressedImage) -> None:
    video.offer(name, bytes(message.data))
