"""A curve of any length in a fixed amount of memory, with every peak kept."""

import numpy as np

from ulna_core.geometry import Array

BUCKETS = 2048
"""About one for each pixel of a plot's width."""


class Envelope:
    """The least and greatest value of each column, in buckets of time that widen as needed."""

    def __init__(self, columns: int) -> None:
        self._width = 1e-3
        self._low, self._high = np.full((2, BUCKETS, columns), np.nan)

    def add(self, time: float, values: Array) -> None:
        """Take the columns' values at a time, in seconds from 0."""
        self._widen_to(time)
        bucket = int(time / self._width)
        np.fmin(self._low[bucket], values, out=self._low[bucket])
        np.fmax(self._high[bucket], values, out=self._high[bucket])

    def extend(self, times: Array, rows: Array) -> None:
        """As `add`, for (n,) rising times and (n, columns) values."""
        self._widen_to(float(times[-1]))
        buckets = (times / self._width).astype(int)
        np.fmin.at(self._low, buckets, rows)
        np.fmax.at(self._high, buckets, rows)

    def _widen_to(self, time: float) -> None:
        while int(time / self._width) >= BUCKETS:
            self._width *= 2
            for table, keep in ((self._low, np.fmin), (self._high, np.fmax)):
                table[: BUCKETS // 2] = keep(table[::2], table[1::2])
                table[BUCKETS // 2 :] = np.nan

    def curve(self, column: int) -> tuple[Array, Array]:
        """Times and values that trace both edges of the band. A long silence breaks the line."""
        low, high = self._low[:, column], self._high[:, column]
        used = np.flatnonzero(np.isfinite(low))
        times = np.repeat((used + 0.5) * self._width, 2)
        values = np.column_stack((low[used], high[used]))
        falling = np.diff(low[used], prepend=low[used[:1]]) < 0
        values[falling] = values[falling, ::-1]
        breaks = np.flatnonzero(np.diff(times) > max(0.5, 2 * self._width)) + 1
        return np.insert(times, breaks, np.nan), np.insert(values.ravel(), breaks, np.nan)
