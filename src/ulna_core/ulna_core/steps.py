"""Finding the steps in a stream of goals, and measuring the response to each.

A step is a goal that rests, moves one way for at most `MAX_RAMP`, and rests again for `DWELL`.
With r the response along the step, from 0 where it began to 1 where it settled:

    rise time    from r = 0.1 to r = 0.9
    overshoot    the greatest r, less 1
    steady error the distance from the goal over the last `SETTLED` seconds of the rest
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna_core.geometry import Array

DWELL, MAX_RAMP, SETTLED = 0.3, 2.0, 0.1
WATCH = 5.0
"""Seconds after its start at which a step is judged, if no other has come."""
LEAST = {"rad": 0.02, "m": 0.005}
"""A goal that moves less makes no step."""
STILL = 1e-4
"""rad or m within which a goal is at rest."""
BACKTRACK = 0.01
"""The share of its move by which a goal may turn back. More would be taken for overshoot."""


@dataclass(frozen=True)
class StepResponse:
    """Seconds, and `unit`: rad or m. `overshoot` is a fraction of the move.

    `ramp_time` is how long the goal itself took. A joint that did not follow has no rise time.
    """

    signal: str
    unit: str
    time: float
    size: float
    ramp_time: float
    rise_time: float | None
    overshoot: float | None
    steady_error: float

    def __str__(self) -> str:
        small = f"m{self.unit}"
        facts = [f"{abs(self.size) * 1e3:.0f} {small}"]
        if self.rise_time is not None and self.overshoot is not None:
            facts += [f"rise time {self.rise_time:.2f} s", f"overshoot {self.overshoot:.0%}"]
        return ", ".join([*facts, f"steady error {self.steady_error * 1e3:.1f} {small}"])


class StepFinder:
    """Feed it one signal, a number or a point, in `rad` or `m`."""

    def __init__(self, signal: str, unit: str) -> None:
        self._signal, self._unit = signal, unit
        self._steps: list[StepResponse] = []
        self._rows: list[tuple[float, Sequence[float], Sequence[float]]] = []
        self._previous: tuple[float, Sequence[float], Sequence[float]] | None = None
        self._resting_at: Sequence[float] = ()
        self._resting_since = -math.inf

    def add(self, time: float, goal: Sequence[float], measured: Sequence[float]) -> None:
        """Add the goal and the measured value at `time` (s)."""
        row = (time, goal, measured)
        if self._previous is None:
            self._resting_at = goal
        elif math.dist(goal, self._resting_at) > STILL:
            if time - self._resting_since >= DWELL:
                self._judge()
                self._rows = [self._previous]
            self._resting_at, self._resting_since = goal, time
        self._previous = row
        if self._rows:
            self._rows.append(row)
            if time - self._rows[0][0] > WATCH:
                self._judge()

    def finish(self) -> list[StepResponse]:
        """Judge the step under way, and return all of them."""
        self._judge()
        return self._steps

    def _judge(self) -> None:
        rows, self._rows = self._rows, []
        if not rows:
            return
        times, goals, measured = (np.array(column) for column in zip(*rows, strict=True))
        move, ramp = goals[-1] - goals[0], self._resting_since - times[1]
        size = float(np.linalg.norm(move))
        rested = times[-1] - self._resting_since >= DWELL - SETTLED
        if size < LEAST[self._unit] or ramp > MAX_RAMP or not rested:
            return
        progress = (goals - goals[0]) @ move / size**2
        if (np.maximum.accumulate(progress) - progress).max() > BACKTRACK:
            return
        final = measured[times >= times[-1] - SETTLED].mean(axis=0)
        travel = (final - measured[0]) @ move / size
        rise = overshoot = None
        if travel > 0.1 * size:
            response = (measured - measured[0]) @ move / size / travel
            rise = _crossing(times, response, 0.9) - _crossing(times, response, 0.1)
            overshoot = max(float(response.max()) - 1, 0.0)
        error = float(np.linalg.norm(goals[-1] - final))
        signed = float(move[0]) if len(move) == 1 else size
        figures = float(times[1]), signed, float(ramp), rise, overshoot, error
        self._steps.append(StepResponse(self._signal, self._unit, *figures))


def _crossing(times: Array, response: Array, level: float) -> float:
    after = int(np.argmax(response >= level))
    return float(np.interp(level, response[after - 1 : after + 1], times[after - 1 : after + 1]))
