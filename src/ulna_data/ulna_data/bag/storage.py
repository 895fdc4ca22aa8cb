"""What the two kinds of storage file, MCAP and SQLite, have in common."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import yaml

from ulna_core.errors import UlnaError


class BagError(UlnaError):
    """A bag cannot be read, or lacks what was asked of it."""


class Truncated(BagError):
    """A file is sound up to some point, and cut short or damaged after it."""

    def __init__(self, path: Path, how: str) -> None:
        super().__init__(f"{path} is {how}; --salvage reads what comes before the damage")


@dataclass(frozen=True)
class Topic:
    """A topic's entry in a bag. `definition` is the text of its .msg files."""

    name: str
    type: str
    definition: str = ""
    type_hash: str = ""
    qos: str = "[]"
    """The profiles that its publishers offered, as rosbag2's YAML."""


def offered_qos(reliability: str, durability: str) -> str:
    """Return the QoS with which `ros2 bag play` should publish, in rosbag2's YAML."""
    spans = ("deadline", "lifespan", "liveliness_lease_duration")
    offer = {
        "history": "unknown",
        "depth": 0,
        "reliability": reliability,
        "durability": durability,
        "liveliness": "automatic",
        **{span: {"sec": 9223372036, "nsec": 854775807} for span in spans},  # for ever
        "avoid_ros_namespace_conventions": False,
    }
    return yaml.safe_dump([offer], sort_keys=False)


class Message(NamedTuple):
    """`received` and `sent` are ns on the wall clock, and `data` is CDR."""

    topic: str
    received: int
    sent: int
    data: bytes


class Window(NamedTuple):
    """A span of `Message.received`, ends included."""

    start: int = 0
    end: int = 2**63 - 1

    def meets(self, start: int, end: int) -> bool:
        """Return whether it has a moment in common with another span."""
        return start <= self.end and end >= self.start

    def widened(self) -> "Window":
        """Return it with 1.5 s more at each end, which hold a status and the images in flight."""
        margin = 1_500_000_000
        return Window(max(self.start - margin, 0), min(self.end + margin, ALWAYS.end))


ALWAYS = Window()


class Loss(NamedTuple):
    """Messages of this span never reached the bag, or are no longer in it."""

    span: Window
    cause: str


@dataclass
class Contents:
    """A file's topics, how many messages each has, and when the first and last were received."""

    topics: dict[str, Topic] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    start: int = ALWAYS.end
    end: int = 0

    def count(self, message: Message) -> None:
        """Take one more message into account."""
        self.counts[message.topic] = self.counts.get(message.topic, 0) + 1
        self.start, self.end = min(self.start, message.received), max(self.end, message.received)

    def absorb(self, other: "Contents") -> None:
        """Add another file's contents."""
        self.topics |= other.topics
        for name, count in other.counts.items():
            self.counts[name] = self.counts.get(name, 0) + count
        if other.total:
            self.start, self.end = min(self.start, other.start), max(self.end, other.end)

    @property
    def total(self) -> int:
        """The number of messages."""
        return sum(self.counts.values())


class StorageFile(Protocol):
    """One file of a bag."""

    contents: Contents
    whole: bool
    """False if the file was opened for salvage, and has lost its end."""

    def messages(self, topics: Collection[str], window: Window) -> Iterator[Message]:
        """Yield the messages of these topics that arrived within `window`."""
