"""Signals in memory, and the delay of one behind another."""

from dataclasses import dataclass

import numpy as np

from ulna_core.geometry import Array

MOVES = 0.01
"""rad. A signal that moves less carries no timing."""
GAP = 0.25
"""s. Nothing is interpolated across a silence longer than this and than three usual periods."""


@dataclass(frozen=True, eq=False)
class Series:
    """`times` (n,) in seconds, rising, and `values` (n, columns)."""

    times: Array
    values: Array

    @property
    def moves(self) -> bool:
        """Whether it moves enough to carry any timing."""
        return bool(np.ptp(self.values, axis=0).max() > MOVES)

    @property
    def gaps(self) -> Array:
        """(n - 1,): the seconds from each sample to the next if that is a gap, and else 0."""
        periods = np.diff(self.times)
        return np.where(periods > max(GAP, 3 * float(np.median(periods))), periods, 0.0)

    def columns(self, indices: list[int]) -> "Series":
        """Return these columns alone."""
        return Series(self.times, self.values[:, indices])

    def shifted(self, seconds: float) -> "Series":
        """Return it so much later."""
        return Series(self.times + seconds, self.values)

    def at(self, times: Array) -> Array:
        """Return its values at these times, (len(times), columns), by interpolation."""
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
