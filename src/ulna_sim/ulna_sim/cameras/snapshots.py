"""When to take a picture, and of which state."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ulna_client import Box
from ulna_core.geometry import Array


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The joints and the scene at one moment."""

    stamp: int
    """Of the joint state, ns."""
    position: Array
    boxes: Sequence[Box]


class SnapshotSynchronizer:
    """Pairs the scene with the joint state nearest to it in time.

    The scene comes less often than the joints. Were the newest of each drawn, a carried cube
    would trail behind the fingers that hold it.
    """

    def __init__(self) -> None:
        self._states: deque[tuple[int, Array]] = deque(maxlen=120)
        self._boxes: Sequence[Box] | None = None
        self._scene_stamp = 0
        self._fresh = False

    def add_state(self, stamp: int, position: Array) -> None:
        """Note the joints, in rad, at a stamp in ns."""
        self._states.append((stamp, position))
        self._fresh |= not self._boxes  # an empty scene is sent only once

    def add_scene(self, stamp: int, boxes: Sequence[Box]) -> None:
        """Note the scene at a stamp in ns."""
        self._scene_stamp, self._boxes, self._fresh = stamp, boxes, True

    def take(self) -> Snapshot | None:
        """The newest whole moment, once. When the simulation falls silent, so do its cameras."""
        if not self._fresh or self._boxes is None or not self._states:
            return None
        state = self._states[-1]
        if self._boxes:
            if state[0] < self._scene_stamp:
                return None
            state = min(reversed(self._states), key=lambda s: abs(s[0] - self._scene_stamp))
        self._fresh = False
        return Snapshot(*state, self._boxes)


class RateLimiter:
    """Lets moments through at `rate`, with half a period of slack for their jitter."""

    def __init__(self, rate: float) -> None:
        self._period, self._due = 1 / rate, -math.inf

    def opens(self, now: float) -> bool:
        """Return whether a moment, in seconds, is let through."""
        if now < self._due:
            return False
        self._due = max(self._due + self._period, now + self._period / 2)
        return True
