"""A signal of any length in a temporary file, of which only parts are ever in memory."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice

import numpy as np

from ulna_core.geometry import Array
from ulna_data.series import MOVES, Series, lag
from ulna_data.track import Sample

BLOCK = 1024
"""Samples: 8.5 s of states."""
EXCERPTS = 20
"""A delay is measured on so many blocks, those with the most motion."""
GRID, GRID_BLOCK = 0.02, 2**14
"""The step in s of the search for a shift, and how many steps are transformed at a time."""


class Spool:
    """Times are seconds from `origin`, plus `shift`. The file lasts as long as `stack`."""

    def __init__(self, stack: ExitStack, samples: Iterable[Sample[Array]], origin: int) -> None:
        self.shift = 0.0
        self._file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._count = self._width = 0
        starts, lows, highs, self._end = [], [], [], 0.0
        rows = (((sample.stamp - origin) / 1e9, *sample.value) for sample in samples)
        while len(block := np.array(list(islice(rows, BLOCK)))):
            self._file.write(block.tobytes())
            self._count, self._width, self._end = (
                self._count + len(block),
                block.shape[1],
                block[-1, 0],
            )
            starts.append(block[0, 0])
            lows.append(block[:, 1:].min(axis=0))
            highs.append(block[:, 1:].max(axis=0))
        self._starts, self._lows, self._highs = map(np.array, (starts, lows, highs))

    def __bool__(self) -> bool:
        return self._count > 1

    @property
    def start(self) -> float:
        """The first sample's time."""
        return float(self._starts[0] + self.shift)

    @property
    def end(self) -> float:
        """The last sample's time."""
        return float(self._end + self.shift)

    @property
    def moves(self) -> bool:
        """Whether it moves enough to carry any timing."""
        return bool((self._highs.max(axis=0) - self._lows.min(axis=0)).max() > MOVES)

    def blocks(self, *, linked: bool = False) -> Iterator[Series]:
        """Yield it in parts. If they are `linked`, each ends with the next one's first sample."""
        for first in range(0, self._count - linked, BLOCK):
            yield self._read(first, first + BLOCK + linked)

    def around(self, start: float, end: float) -> Series:
        """Return a part of two samples or more that spans these times, as far as it can."""
        return self._read(*self._rows(start, end))

    def lag_of(
        self,
        other: "Spool",
        columns: Sequence[int] | None = None,
        reach: float = 0.5,
        around: float = 0.0,
    ) -> float | None:
        """As `series.lag`, on the parts of this signal in which `columns` move the most."""
        taken = list(range(self._width - 1) if columns is None else columns)
        starts = self._starts + self.shift + around
        ends = np.append(starts[1:], self.end + around)
        shared = np.flatnonzero((ends > other.start) & (starts < other.end))
        if not len(shared):
            return None
        motion = (self._highs - self._lows)[shared][:, taken].sum(axis=1)
        chosen = np.sort(shared[np.argsort(-motion, kind="stable")[:EXCERPTS]])
        own = [self._read(block * BLOCK, (block + 1) * BLOCK) for block in chosen]
        margin = 2 * reach
        its = [
            other.around(p.times[0] + around - margin, p.times[-1] + around + margin) for p in own
        ]
        return lag(_joined(own).columns(taken), _joined(its).columns(taken), reach, around)

    def best_shift(self, other: "Spool") -> float | None:
        """As `lag_of`, but over every shift at which the two overlap.

        The peak of the velocities' cross-correlation is the shift with the least squared
        difference. It is summed over pairs of blocks, so that only the result is held whole.
        """
        if not (self.moves and other.moves):
            return None
        own, its = (int((each.end - each.start) / GRID / GRID_BLOCK) + 1 for each in (self, other))
        correlation = np.zeros((own + its) * GRID_BLOCK, np.float32)
        for i in range(own):
            if (first := self._velocity_spectrum(i)) is None:
                continue
            for j in range(its):
                if (second := other._velocity_spectrum(j)) is not None:
                    part = np.fft.irfft((first.conj() * second).sum(axis=1))
                    place = (own - 1 - i + j) * GRID_BLOCK
                    correlation[place : place + len(part)] += np.fft.fftshift(part)
        coarse = other.start - self.start + GRID * (int(correlation.argmax()) - own * GRID_BLOCK)
        fine = self.lag_of(other, None, 2 * GRID, coarse)
        return coarse if fine is None else fine

    def _velocity_spectrum(self, block: int) -> Array | None:
        times = self.start + GRID * (block * GRID_BLOCK + np.arange(GRID_BLOCK + 1))
        steps = np.diff(self.around(times[0], times[-1]).at(times), axis=0)
        return np.asarray(np.fft.rfft(steps, 2 * GRID_BLOCK, axis=0)) if steps.any() else None

    def _rows(self, start: float, end: float) -> tuple[int, int]:
        first, last = np.searchsorted(self._starts + self.shift, (start, end), "right").tolist()
        return min(max(first - 1, 0) * BLOCK, self._count - 2), max(last * BLOCK + 1, 2)

    def _read(self, first: int, last: int) -> Series:
        size = 8 * self._width
        self._file.seek(first * size)
        table = np.frombuffer(self._file.read((last - first) * size)).reshape(-1, self._width)
        return Series(table[:, 0] + self.shift, table[:, 1:])


def _joined(parts: Sequence[Series]) -> Series:
    times, places = np.unique(np.concatenate([part.times for part in parts]), return_index=True)
    return Series(times, np.concatenate([part.values for part in parts])[places])
