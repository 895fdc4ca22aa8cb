"""The recent path of the TCP."""

import math
from collections import deque

import numpy as np

from ulna_core.geometry import Array

SECONDS = 6.0
STEP = 0.001
"""m. Closer points would add nothing that can be seen."""
LEAP = 0.08
"""m. A longer step is a reset or a gap, and the TCP has not travelled along it."""


class Trail:
    """Where the TCP has lately been. A leap, as at a reset, starts it afresh."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, Array]] = deque(maxlen=400)

    @property
    def points(self) -> Array:
        """(n, 3), oldest first."""
        return np.array([point for _, point in self._points]).reshape(-1, 3)

    def add(self, point: Array, now: float) -> bool:
        """Returns whether the trail has changed."""
        points, changed = self._points, False
        while len(points) > 1 and now - points[0][0] > SECONDS:
            points.popleft()
            changed = True
        step = math.dist(point, points[-1][1]) if points else math.inf
        if step > LEAP:
            points.clear()
        if step >= STEP:
            points.append((now, point))
        return changed or step >= STEP
