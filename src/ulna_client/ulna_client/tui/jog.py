"""From key presses to targets. A held key goes faster, and never runs far ahead of the arm."""

import math
from collections.abc import Sequence

from ulna_client.protocol import Command
from ulna_client.records import Description, State

TURN_STEP, SLIDE_STEP = 0.01, 0.002
"""rad and m for one tap."""
FASTEST = 4.0
"""Steps for each repeat of a key that has been held for `RAMP` seconds."""
RAMP = 1.0
HELD_WITHIN = 0.15
"""s. A terminal reports no key-up, only a held key's repeats."""
MAX_LEAD = 25
"""Steps by which a target may be ahead, so that the arm stops when the key is let go."""
REMEMBER = 0.5
"""Seconds for which the last target counts, because the stream may not show it yet."""


class Jog:
    """Turns key presses into targets, which advance faster while a key is held."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Start the next jog from the robot's state, not from the last target."""
        self._key: tuple[object, int] | None = None
        self._goal: Sequence[float] = ()
        self._pressed_at = self._held_since = -math.inf

    def joint(self, robot: Description, state: State, index: int, sign: int, now: float) -> Command:
        """Return the command that moves joint `index` one step, for a press at `now` (s)."""
        name, (low, high) = robot.joint_names[index], robot.joint_limits[index]
        step = SLIDE_STEP if robot.sliding[index] else TURN_STEP
        here = (state.reference or state.q)[index]
        start = self._goal[0] if self._recent(name, now) else here
        goal = _within(start + sign * step * self._speed(name, sign, now), here, MAX_LEAD * step)
        self._goal = [min(max(goal, min(low, here)), max(high, here))]
        return Command("joints", robot.index, joints={name: self._goal[0]})

    def tcp(self, robot: Description, state: State, axis: int, sign: int, now: float) -> Command:
        """Return the command that moves the TCP one step along `axis`, for a press at `now` (s)."""
        assert state.tcp and state.target
        start = self._goal if self._recent("tcp", now) else state.target
        goal = list(start)
        goal[axis] += sign * SLIDE_STEP * self._speed("tcp", sign * (axis + 1), now)
        lead = MAX_LEAD * SLIDE_STEP
        self._goal = [_within(x, here, lead) for x, here in zip(goal, state.tcp, strict=True)]
        return Command("tcp", robot.index, position=self._goal)

    def _recent(self, what: str, now: float) -> bool:
        return self._key is not None and self._key[0] == what and now - self._pressed_at < REMEMBER

    def _speed(self, what: str, direction: int, now: float) -> float:
        if self._key != (what, direction) or now - self._pressed_at > HELD_WITHIN:
            self._held_since = now
        self._key, self._pressed_at = (what, direction), now
        return 1 + (FASTEST - 1) * min((now - self._held_since) / RAMP, 1) ** 2


def _within(value: float, centre: float, reach: float) -> float:
    return min(max(value, centre - reach), centre + reach)
