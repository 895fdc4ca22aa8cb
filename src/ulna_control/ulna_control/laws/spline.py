"""A smooth path through timed points."""

from bisect import bisect_right

import numpy as np
from numpy.polynomial import Polynomial

from ulna_core.geometry import Array

FEW_POINTS = 300
"""Up to so many, the points' velocities are chosen again after pieces have been slowed."""
_HERMITE = np.array(
    [
        (0, 0, 3, -2, 0, 0),
        (0, 1, -2, 1, 0, 0),
        (0, 0, -1, 1, 0, 0),
        (0, 0, 0.5, -1.5, 1.5, -0.5),
        (0, 0, 0, 0.5, -1, 0.5),
    ]
)
"""Polynomials in the part of a piece that has passed. The cubic weighs the first three by its
slope and its two velocities. The last two change only the acceleration, each at one end."""
_RATES = np.array(
    [[Polynomial(row).deriv(n)(np.linspace(0, 1, 41)) for row in _HERMITE[1:]] for n in (1, 2)],
    np.float32,
).transpose(0, 2, 1)
"""The first and second derivatives of the last four, at the places where a quintic piece is held
against the limits. The short pieces of a long trajectory are held at every tenth place."""


class Spline:
    """Hermite pieces. `times` is (n,) and rising, with n >= 2; the others are (n, joints).

    A piece is quintic if `accelerations` is finite at both of its ends, and else cubic.
    Where `velocities` is NaN, one is chosen with which a cubic cannot overshoot: the harmonic
    mean of the slopes on either side, or zero at the ends and where the path turns.
    """

    def __init__(
        self, times: Array, positions: Array, velocities: Array, accelerations: Array | None = None
    ) -> None:
        self._spans = np.diff(times)
        slopes = np.diff(positions, axis=0) / self._spans[:, None]
        product, chosen = slopes[:-1] * slopes[1:], np.zeros_like(positions)
        np.divide(2 * product, slopes[:-1] + slopes[1:], out=chosen[1:-1], where=product > 0)
        np.copyto(chosen, velocities, where=velocities == velocities)
        self._positions, self._weights = positions, [slopes, chosen[:-1], chosen[1:]]
        if accelerations is not None and not np.isnan(accelerations).all():
            self._weights += self._beyond_cubic(accelerations)
        self.end: Array = positions[-1]
        self._index, self._piece = -1, positions[:0]
        self._slow(np.ones(len(self._spans)))

    @classmethod
    def within(
        cls,
        times: Array,
        positions: Array,
        velocities: Array,
        speed: Array,
        acceleration: Array,
        accelerations: Array | None = None,
    ) -> "Spline":
        """Return the spline with only those pieces slowed that pass a limit, in rad/s or rad/s²."""
        spline = cls(times, positions, velocities, accelerations)
        excess = spline._excess(speed, acceleration)
        for _ in range(4 if len(times) <= FEW_POINTS else 0):
            if excess.max() <= 1:
                break
            beside = np.maximum(np.append(1.0, excess), np.append(excess, 1.0))[:, None]
            times = np.append(0.0, np.cumsum(spline._spans * excess))
            velocities = velocities / beside
            accelerations = None if accelerations is None else accelerations / beside**2
            spline = cls(times, positions, velocities, accelerations)
            excess = spline._excess(speed, acceleration)
        spline._slow(excess)
        return spline

    def __call__(self, time: float) -> tuple[Array, Array]:
        """Return position and velocity. Before the start and after the end, they stand still."""
        if time >= self.duration:
            return self.end, np.zeros_like(self.end)
        index = max(bisect_right(self._times, time) - 1, 0)
        if index != self._index:
            self._index, self._piece = index, self._coefficients(index)
        start, end = self._times[index : index + 2]
        rate = 1 / (end - start)
        s = max(time - start, 0.0) * rate
        powers = (1.0, s, s * s, s**3, s**4, s**5)
        slopes = (0.0, rate, 2 * rate * s, 3 * rate * s * s, 4 * rate * s**3, 5 * rate * s**4)
        position, velocity = np.array((powers, slopes)) @ self._piece
        return position, velocity

    def _beyond_cubic(self, accelerations: Array) -> list[Array]:
        """By how much each piece's two accelerations exceed the cubic's, times its span."""
        slopes, start, end = self._weights
        bulge, spans = 6 * slopes - 3 * (start + end), self._spans[:, None]
        first = accelerations[:-1] * spans - (end - start + bulge)
        last = accelerations[1:] * spans - (end - start - bulge)
        cubic = np.isnan(first + last)
        first[cubic] = last[cubic] = 0.0
        return [first, last]

    def _slow(self, factors: Array) -> None:
        self._times: list[float] = [0.0, *np.cumsum(self._spans * factors).tolist()]
        self.duration = self._times[-1]

    def _coefficients(self, index: int) -> Array:
        weights = np.array([each[index] for each in self._weights]) * self._spans[index]
        coefficients: Array = _HERMITE[: len(weights)].T @ weights
        coefficients[0] = self._positions[index]
        return coefficients

    def _excess(self, speed: Array, acceleration: Array) -> Array:
        """For each piece, the factor by which it must be slowed: 1 if it is within the limits."""
        peak, change = self._peaks()
        # Along the long axis, which NumPy reduces ten times as fast.
        too_fast, too_hard = (
            np.ascontiguousarray(x.T).max(0) for x in (peak / speed, change / acceleration)
        )
        excess = np.maximum(too_fast, np.sqrt(too_hard / self._spans))
        return np.where(excess > 1 + 1e-6, excess, 1.0)

    def _peaks(self) -> tuple[Array, Array]:
        """Each piece's greatest speed, and its greatest acceleration times its span."""
        slopes, start, end, *beyond = self._weights
        if beyond:
            # Less the slope, which single precision could not cancel over a short span.
            own = np.array((start - slopes, end - slopes, *beyond), np.float32).reshape(4, -1)
            rates = _RATES if len(slopes) <= FEW_POINTS else _RATES[:, ::10].copy()
            swing, change = (rates @ own).reshape(2, -1, *slopes.shape)
            peak = np.maximum(slopes + swing.max(0), -slopes - swing.min(0))
            return peak, np.maximum(change.max(0), -change.min(0))
        bulge = 6 * slopes - 3 * (start + end)
        ends = np.maximum(np.abs(start), np.abs(end))
        peak = np.maximum(ends, np.abs(bulge / 4 + (start + end) / 2))
        return peak, np.abs(end - start) + np.abs(bulge)
