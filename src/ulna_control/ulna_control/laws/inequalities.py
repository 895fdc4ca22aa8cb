"""The arithmetic of the rows G v <= h, in plain floats. `closing` is G v."""

import math
from typing import Final

from ulna_control.laws.scaling import Floats

BRAKING: Final = 2.0
"""m/s² at which a body slows before an obstacle. Position servos overshoot a harder stop."""


def approach_speed(gap: float, stopping_time: float) -> float:
    """Return the m/s at which a gap, in metres, may close. A negative gap must open."""
    knee = BRAKING * max(stopping_time, 0.08)  # below this speed the gap closes exponentially
    return math.sqrt(max(2 * BRAKING * gap + knee * knee, 0.5 * knee * knee)) - knee


def worst_row(closing: Floats, h: Floats, slides: list[bool], sliding_only: bool) -> int:
    """Return the index of the row that is exceeded by most, or -1 if all hold."""
    worst, most = -1, 0.0
    for i in range(len(h)):
        if closing[i] - h[i] > most and (slides[i] or not sliding_only):
            worst, most = i, closing[i] - h[i]
    return worst


def slowed(
    velocity: Floats,
    closing: Floats,
    h: Floats,
    slides: list[bool],
    gripper: int | None,
    jaw: Floats,
) -> tuple[Floats, int]:
    """Return a velocity slowed to suit the rows that do not slide, and the row that binds, or -1.

    `jaw` is the gripper's column of G. It is slowed only by the rows that it helps to close.
    """
    worst, together, own = -1, 1.0, 1.0
    for i in range(len(h)):
        excess = 0.0 if slides[i] else closing[i] / max(h[i], 1e-9)
        if excess > together:
            worst, together = i, excess
        if excess > own and gripper is not None and jaw[i] * velocity[gripper] > 0:
            own = excess
    allowed = [speed / together for speed in velocity]
    if gripper is not None:
        allowed[gripper] = velocity[gripper] / own
    return allowed, worst


class Gaps:
    """Pairs of bodies, each extrapolated from where it was last measured. Metres and rad.

    A pair's `levers` are the most by which a radian of each joint can bring the two nearer.
    """

    def __init__(self, levers: list[Floats]) -> None:
        self._levers = levers
        self._measured_at = [[0.0] * len(row) for row in levers]
        self.gaps = [0.0] * len(levers)
        """Each pair's distance, less what is allowed it, when it was measured."""

    def note(self, pair: int, q: Floats, gap: float) -> None:
        """Remember a pair's gap at the joint positions `q`."""
        self._measured_at[pair], self.gaps[pair] = q, gap

    def used_up(self, q: Floats, share: float, least: float) -> list[int]:
        """Return the pairs that the way to `q` may have closed by that share, and by `least`."""
        found = []
        for pair, levers in enumerate(self._levers):
            start, travel = self._measured_at[pair], 0.0
            for joint in range(len(q)):
                travel += levers[joint] * abs(q[joint] - start[joint])
            if travel > max(share * self.gaps[pair], least):
                found.append(pair)
        return found


def nearer_gaps(offsets: Floats, at_reference: Floats, at_arm: Floats) -> Floats:
    """Return the gap of each row, which is its offset less G q.

    An arm that sags or lags may be nearer than its reference. That stops it, but never pushes it
    away.
    """
    return [
        min(offsets[i] - at_reference[i], max(offsets[i] - at_arm[i], 0.0))
        for i in range(len(offsets))
    ]


def approach_speeds(gaps: Floats, stopping_time: float) -> Floats:
    """Return `approach_speed` of each gap."""
    return [approach_speed(gap, stopping_time) for gap in gaps]
