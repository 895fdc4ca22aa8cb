"""A smooth path through timed points."""

from bisect import bisect_right

import numpy as np

from ulna_core.geometry import Array


class Spline:
    """Cubic Hermite pieces. `times` is (n,) and rising, with n >= 2; the others are (n, joints).

    Where `velocities` is NaN, one is chosen that cannot overshoot: the harmonic mean of the
    slopes on either side, or zero at the ends and where the path turns.
    """

    def __init__(self, times: Array, positions: Array, velocities: Array) -> None:
        spans = np.diff(times)[:, None]
        slopes = np.diff(positions, axis=0) / spans
        before, after = slopes[:-1], slopes[1:]
        chosen = np.zeros_like(positions)
        np.divide(2 * before * after, before + after, out=chosen[1:-1], where=before * after > 0)
        velocities = np.where(np.isnan(velocities), chosen, velocities)
        start, end = velocities[:-1], velocities[1:]
        square, cube = (3 * slopes - 2 * start - end) / spans, (start + end - 2 * slopes) / spans**2
        self._pieces = np.stack((positions[:-1], start, square, cube), axis=1)
        self._times: list[float] = times.tolist()
        self.end: Array = positions[-1]
        self.duration = self._times[-1]
        self.peak_speed: Array = np.abs(
            np.vstack((velocities, 1.5 * slopes - (start + end) / 4))
        ).max(0)
        """Per joint, of the points and of the middle of each piece."""

    def __call__(self, time: float) -> tuple[Array, Array]:
        """Position and velocity. Before the start and after the end, the path stands still."""
        if time >= self.duration:
            return self.end, np.zeros_like(self.end)
        index = max(bisect_right(self._times, time) - 1, 0)
        t = max(time - self._times[index], 0.0)
        powers = np.array(((1.0, t, t * t, t**3), (0.0, 1.0, 2 * t, 3 * t * t)))
        position, velocity = powers @ self._pieces[index]
        return position, velocity
