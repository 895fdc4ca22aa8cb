"""A smooth path through timed points."""

from bisect import bisect_right

import numpy as np

from ulna_core.geometry import Array

FEW_POINTS = 300
"""Up to so many, the points' velocities are chosen again after pieces have been slowed."""


class Spline:
    """Cubic Hermite pieces. `times` is (n,) and rising, with n >= 2; the others are (n, joints).

    Where `velocities` is NaN, one is chosen that cannot overshoot: the harmonic mean of the
    slopes on either side, or zero at the ends and where the path turns.
    """

    def __init__(self, times: Array, positions: Array, velocities: Array) -> None:
        self._spans = np.diff(times)
        self._slopes = slopes = np.diff(positions, axis=0) / self._spans[:, None]
        product, chosen = slopes[:-1] * slopes[1:], np.zeros_like(positions)
        np.divide(2 * product, slopes[:-1] + slopes[1:], out=chosen[1:-1], where=product > 0)
        np.copyto(chosen, velocities, where=velocities == velocities)
        self._positions, self._velocities = positions, chosen
        self.end: Array = positions[-1]
        self._index, self._piece = -1, positions[:0]
        self._slow(np.ones(len(self._spans)))

    @classmethod
    def within(
        cls, times: Array, positions: Array, velocities: Array, speed: Array, acceleration: Array
    ) -> "Spline":
        """Return the spline with only those pieces slowed that pass a limit, in rad/s or rad/s²."""
        spline = cls(times, positions, velocities)
        excess = spline._excess(speed, acceleration)
        for _ in range(4 if len(times) <= FEW_POINTS else 0):
            if excess.max() <= 1:
                break
            beside = np.maximum(np.append(1.0, excess), np.append(excess, 1.0))
            velocities = velocities / beside[:, None]
            spline = cls(np.append(0.0, np.cumsum(spline._spans * excess)), positions, velocities)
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
        t = max(time - self._times[index], 0.0)
        powers = np.array(((1.0, t, t * t, t**3), (0.0, 1.0, 2 * t, 3 * t * t)))
        position, velocity = powers @ self._piece
        return position, velocity

    def _slow(self, factors: Array) -> None:
        self._factors = factors
        self._times: list[float] = [0.0, *np.cumsum(self._spans * factors).tolist()]
        self.duration = self._times[-1]

    def _coefficients(self, index: int) -> Array:
        factor = self._factors[index]
        span, slope = self._spans[index] * factor, self._slopes[index] / factor
        start, end = self._velocities[index : index + 2] / factor
        square, cube = (3 * slope - 2 * start - end) / span, (start + end - 2 * slope) / span**2
        return np.array((self._positions[index], start, square, cube))

    def _excess(self, speed: Array, acceleration: Array) -> Array:
        """For each piece, the factor by which it must be slowed: 1 if it is within the limits."""
        start, end = self._velocities[:-1], self._velocities[1:]
        bulge = 6 * self._slopes - 3 * (start + end)
        ends = np.abs(self._velocities)
        peak = np.maximum(np.maximum(ends[:-1], ends[1:]), np.abs(bulge / 4 + (start + end) / 2))
        change = (np.abs(end - start) + np.abs(bulge)) / acceleration
        # Along the long axis, which NumPy reduces ten times as fast.
        too_fast, too_hard = (np.ascontiguousarray(x.T).max(0) for x in (peak / speed, change))
        excess = np.maximum(too_fast, np.sqrt(too_hard / self._spans))
        return np.where(excess > 1 + 1e-6, excess, 1.0)
