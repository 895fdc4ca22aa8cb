"""Joining the messages that the manager publishes for one sample into one frame."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

PATIENCE = 0.03
"""Seconds to wait for a part that is late."""
MAX_OPEN = 64


@dataclass
class Frame:
    stamp: int
    """ns."""
    opened_at: float
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By topic, the fields that each adds to the `state` message."""


class Joiner:
    """Parts are matched by stamp, so a frame never mixes two samples."""

    def __init__(self) -> None:
        self.required: Collection[str] = ("joint_states",)
        """A frame that lacks one of these is dropped."""
        self._usual: set[str] = set()
        self._open: deque[Frame] = deque(maxlen=MAX_OPEN)

    @property
    def waiting(self) -> bool:
        return bool(self._open)

    def add(self, topic: str, stamp: int, fields: dict[str, Any], now: float) -> None:
        # A paused simulation repeats its stamp.
        frame = next((f for f in self._open if f.stamp == stamp and topic not in f.parts), None)
        if frame is None:
            self._open.append(frame := Frame(stamp, now))
        frame.parts[topic] = fields
        self._usual.add(topic)

    def finished(self, now: float) -> Iterator[Frame]:
        """In order. A part that has stopped coming holds up one frame, and no more."""
        while self._open:
            frame = self._open[0]
            whole = frame.parts.keys() >= self._usual.union(self.required)
            if not whole and now - frame.opened_at < PATIENCE:
                return
            self._open.popleft()
            if frame.parts.keys() >= set(self.required):
                self._usual = set(frame.parts)
                yield frame
