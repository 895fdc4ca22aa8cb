"""Subscriptions to whichever of the wanted topics exist, read as raw CDR."""

import importlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ulna_core.ros.inbox import NeverExecuted
from ulna_data.bag.definitions import definition
from ulna_data.bag.storage import Loss, Message, Topic, Window, offered_qos
from ulna_data.ros.parameters import ParameterReader

DISCOVERY_PERIODS = (0.1, 0.5)
"""Seconds between looks at the graph: at first, and once the manager has answered."""
DEPTH, IMAGE_DEPTH = 2400, 300
"""Twenty seconds of state and ten of video, so that a slow disk loses nothing."""
LONGEST_LOSS = 500_000_000
"""ns of states, commands or images that may go missing before that counts as a hole."""
_STREAMS = ("JointState", "Image", "CompressedImage")


@dataclass
class _Subscription:
    topic: Topic
    subscription: Any
    last: Message | None = None
    number: int = 0
    """The publisher's own count at the last message. Not every RMW gives it."""

    def loss_before(self, message: Message, number: int) -> Loss | None:
        """A publisher keeps only so much for a subscriber that has stalled."""
        last, skipped = self.last, number > self.number + 1
        self.last, self.number = message, number
        if not (last and skipped and self.topic.type.rpartition("/")[2] in _STREAMS):
            return None
        if (silence := message.sent - last.sent) <= LONGEST_LOSS:
            return None
        span = Window(message.received - silence, message.received)
        return Loss(span, f"{message.topic} did not reach the recorder")


class RawSubscriptions:
    """A `MessageSource` on the ROS graph."""

    def __init__(self, node: Node) -> None:
        self.manager_parameters: Mapping[str, Any] | None = None
        self._node, self._group = node, NeverExecuted()
        self._reader = ParameterReader(
            node, "controller_manager", partial(setattr, self, "manager_parameters")
        )
        self._patterns: list[str] = []
        self._discover_at = 0.0
        self._subscriptions: dict[str, _Subscription] = {}
        self._unknown: set[str] = set()
        self._early: list[tuple[Topic, Message]] = []
        self._losses: list[Loss] = []

    def open(self, folder: Path, patterns: Sequence[str]) -> None:
        """Take the topics that match `patterns`: relative names, in which * matches any text."""
        prefix = self._node.get_namespace().rstrip("/")
        self._patterns = [p if p.startswith("/") else f"{prefix}/{p}" for p in patterns]

    def now(self) -> int:
        """Return Unix time in ns."""
        return time.time_ns()

    def _discover(self) -> None:
        self._discover_at = time.monotonic() + DISCOVERY_PERIODS[self._reader.done]
        self._reader.ask()
        for name, _ in self._node.get_topic_names_and_types():
            if name in self._subscriptions or name in self._unknown or not self._wanted(name):
                continue
            if publishers := self._node.get_publishers_info_by_topic(name):
                self._subscribe(name, publishers)

    def take(self) -> list[tuple[Topic, Message]]:
        """What had come when this was called, in the order of its arrival across all topics."""
        if time.monotonic() >= self._discover_at:
            self._discover()
        began, batch, carried = time.time_ns(), self._early, len(self._early)
        for tap in self._subscriptions.values():
            subscription = tap.subscription
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    data, info = taken
                    received = info["received_timestamp"] or began  # not every RMW gives it
                    sent = info["source_timestamp"] or received
                    message = Message(tap.topic.name, received, sent, data)
                    batch.append((tap.topic, message))
                    if loss := tap.loss_before(
                        message, info.get("publication_sequence_number") or 0
                    ):
                        self._losses.append(loss)
        # A later arrival waits a turn, since a topic read before it may hold an earlier one.
        self._early = [entry for entry in batch[carried:] if entry[1].received > began]
        due = batch[:carried] + [entry for entry in batch[carried:] if entry[1].received <= began]
        return sorted(due, key=lambda entry: entry[1].received)

    def losses(self) -> list[Loss]:
        """Return, once, the spans that the publishers' sequence numbers show to be missing."""
        losses, self._losses = self._losses, []
        return losses

    def _wanted(self, name: str) -> bool:
        """As in a shell, * does not cross a slash, which keeps other robots' topics out."""
        return any(
            fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")
            for pattern in self._patterns
        )

    def _subscribe(self, name: str, publishers: list[Any]) -> None:
        kind = publishers[0].topic_type
        package, _, type_name = kind.split("/")
        try:
            message_type = getattr(importlib.import_module(f"{package}.msg"), type_name)
        except (ImportError, AttributeError):
            self._unknown.add(name)
            self._node.get_logger().warning(f"{name} is not recorded: {kind} is not installed")
            return
        offers = [publisher.qos_profile for publisher in publishers]
        profile = QoSProfile(depth=IMAGE_DEPTH if "Image" in type_name else DEPTH)
        if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
            profile.reliability = ReliabilityPolicy.BEST_EFFORT
        if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        type_hash = str(publishers[0].topic_type_hash).replace("INVALID", "")
        subscription = self._node.create_subscription(
            message_type, name, lambda _: None, profile, callback_group=self._group, raw=True
        )
        offered = offered_qos(profile.reliability.name.lower(), profile.durability.name.lower())
        topic = Topic(name, kind, definition(kind), type_hash, offered)
        if not topic.definition:
            problem = f"{kind}'s .msg file was not found, so reading {name} will need that package"
            self._node.get_logger().warning(problem)
        self._subscriptions[name] = _Subscription(topic, subscription)
