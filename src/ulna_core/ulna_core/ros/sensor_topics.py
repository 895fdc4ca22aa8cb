"""A robot's further sensors, each on the topic that its back end names."""

from collections.abc import Mapping
from typing import Any

from builtin_interfaces.msg import Time

from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode
from ulna_core.sensors import Reading


class SensorTopics:
    """Publishes the hardware's sensors, making each topic at its first reading."""

    def __init__(self, node: UlnaNode) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {}

    def publish(self, stamp: Time, readings: Mapping[str, Reading]) -> None:
        """Publish readings, which are given by topic."""
        for topic, reading in readings.items():
            message = messages.sensor(stamp, self._node.frame_prefix, reading)
            if topic not in self._publishers:
                kind = type(message)
                self._publishers[topic] = self._node.create_publisher(kind, topic, qos.STATE)
            self._publishers[topic].publish(message)
