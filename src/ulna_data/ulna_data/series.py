"""Signals in memory, and finding the shift in time that lays one on another."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ulna_core.geometry import Array
from ulna_data.track import Sample

GRID = 0.02
"""s. The coarse search's step."""
MOVES = 0.01
"""rad. A signal that moves less carries no timing."""
GAP = 0.25
"""s. Nothing is interpolated across a silence longer than this and than three usual periods."""


@dataclass(frozen=True, eq=False)
class Series:
    """`times` (n,) in seconds, rising, and `values` (n, columns)."""

    times: Array
    values: Array

    @classmethod
    def of(cls, samples: Iterable[Sample[Array]], origin: int, width: int) -> "Series | None":
        rows = (((sample.stamp - origin) / 1e9, *sample.value) for sample in samples)
        table: Array = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 1 + width)
        return cls(table[:, 0], table[:, 1:]) if len(table) > 1 else None

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self.values, axis=0).max() > MOVES)

    @property
    def gaps(self) -> Array:
        """(n - 1,): the seconds from each sample to the next if that is a gap, and else 0."""
        periods = np.diff(self.times)
        return np.where(periods > max(GAP, 3 * float(np.median(periods))), periods, 0.0)

    def columns(self, indices: list[int]) -> "Series":
        return Series(self.times, self.values[:, indices])

    def shifted(self, seconds: float) -> "Series":
        return Series(self.times + seconds, self.values)

    def at(self, times: Array) -> Array:
        return np.column_stack([np.interp(times, self.times, column) for column in self.values.T])

    def shared_times(self, other: "Series") -> Array:
        """Those of its own times at which the other has a value too."""
        times = self.times[(self.times >= other.times[0]) & (self.times <= other.times[-1])]
        return times[other.gaps[np.searchsorted(other.times[1:], times)] == 0]


def lag(first: Series, second: Series, reach: float = 0.5, around: float = 0.0) -> float | None:
    """The d within `reach` of `around` for which second(t + d) is most like first(t).

    A constant offset between them, such as sag, is left out. None if either stands still, or if
    the best fit lies out of reach.
    """
    times = first.shared_times(second.shifted(-around))
    if len(times) < 2:
        return None
    times = times[:: 1 + len(times) // 20_000]
    values = first.at(times)
    if not (Series(times, values).moves and Series(times, second.at(times + around)).moves):
        return None
    earliest, latest = around - reach, around + reach
    while reach > 1e-4:
        shifts = around + np.linspace(-reach, reach, 21)
        misfits = [(second.at(times + shift) - values).var(axis=0).sum() for shift in shifts]
        around, reach = float(shifts[np.argmin(misfits)]), reach / 10
    return round(around, 4) + 0.0 if earliest <= around <= latest else None


def best_shift(first: Series, second: Series) -> float | None:
    """As `lag`, but over every shift at which the two overlap.

    The peak of the velocities' cross-correlation is the shift with the least squared difference.
    """
    if not (first.moves and second.moves):
        return None
    a, b = (
        np.diff(series.at(np.arange(series.times[0], series.times[-1] + GRID, GRID)), axis=0)
        for series in (first, second)
    )
    size = len(a) + len(b)
    spectrum = np.fft.rfft(a, size, axis=0).conj() * np.fft.rfft(b, size, axis=0)
    peak = int(np.argmax(np.fft.irfft(spectrum.sum(axis=1), size)))
    coarse = second.times[0] - first.times[0] + GRID * (peak if peak < len(b) else peak - size)
    fine = lag(first, second, 2 * GRID, float(coarse))
    return float(coarse) if fine is None else fine
