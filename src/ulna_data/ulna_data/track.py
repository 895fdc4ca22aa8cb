"""Reading a stream of samples at chosen times, with only two of them in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ulna_core.geometry import Array

T = TypeVar("T")


@dataclass(slots=True)
class Sample(Generic[T]):
    """A value, and its time in ns."""

    stamp: int
    value: T


class Track(Generic[T]):
    """The times asked for must never go back. Beyond either end, that end's sample holds."""

    def __init__(self, samples: Iterable[Sample[T]]) -> None:
        self._samples = iter(samples)
        self._before: Sample[T] | None = None
        self._after = next(self._samples, None)

    def latest(self, stamp: int) -> Sample[T] | None:
        """The last sample at or before a time."""
        while self._after is not None and self._after.stamp <= stamp:
            self._before, self._after = self._after, next(self._samples, None)
        return self._before

    def nearest(self, stamp: int) -> Sample[T] | None:
        """The sample that is nearest to a time."""
        around = [sample for sample in (self.latest(stamp), self._after) if sample is not None]
        return min(around, key=lambda sample: abs(sample.stamp - stamp), default=None)

    def between(self: "Track[Array]", stamp: int) -> Array | None:
        """The straight line between the samples on either side."""
        before, after = self.latest(stamp), self._after
        if before is None or after is None:
            only = before or after
            return None if only is None else only.value
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        return before.value + share * (after.value - before.value)
