"""Joining the messages that the manager publishes for one sample into one."""

import time
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

PATIENCE = 0.03
"""Seconds to wait for a part that is late."""
MAX_OPEN = 64


def age_of(stamp: int) -> float:
    """Return the seconds since a stamp in ns. One in simulated time says nothing, and gives 0."""
    age = (time.time_ns() - stamp) / 1e9
    return age if 0 < age < 86400 else 0.0


@dataclass
class JoinedSample:
    """The messages that share one stamp."""

    stamp: int
    """ns."""
    opened_at: float
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By topic, the fields that each adds to a `State`."""


class SampleJoiner:
    """Parts are matched by stamp, so two samples are never mixed."""

    def __init__(self) -> None:
        self.required: Collection[str] = ("joint_states",)
        """A sample that lacks one of these is dropped."""
        self._usual: set[str] = set()
        self._open: deque[JoinedSample] = deque(maxlen=MAX_OPEN)

    @property
    def waiting(self) -> bool:
        """Whether any sample still lacks a part."""
        return bool(self._open)

    def add(self, topic: str, stamp: int, fields: dict[str, Any], now: float) -> None:
        """Add one topic's fields to the sample at `stamp` (ns). They arrived at `now` (s)."""
        # A paused simulation repeats its stamp.
        sample = next((f for f in self._open if f.stamp == stamp and topic not in f.parts), None)
        if sample is None:
            self._open.append(sample := JoinedSample(stamp, now))
        sample.parts[topic] = fields
        self._usual.add(topic)

    def finished(self, now: float) -> Iterator[JoinedSample]:
        """In order. A part that has stopped coming holds up one sample, and no more."""
        while self._open:
            sample = self._open[0]
            whole = sample.parts.keys() >= self._usual.union(self.required)
            if not whole and now - sample.opened_at < PATIENCE:
                return
            self._open.popleft()
            if sample.parts.keys() >= set(self.required):
                self._usual = set(sample.parts)
                yield sample
