"""A position that goes to a goal within range, speed and acceleration."""

import math
from typing import Final

from ulna_control.laws.scaling import Floats, clamp, clip, largest, scale_into

BRAKING_SHARE: Final = 0.9
"""Of the acceleration limit, what braking is planned with. The rest absorbs whole ticks."""
_STILL: Final = 1e-9


class Ramp:
    """The arm's joints keep to a straight line, and the gripper to its own pace. SI units.

    Real arms rest outside their URDF ranges. So a joint's range, from `lower` to `upper`, widens
    to include its position, and closes again as that comes back.
    """

    def __init__(
        self, lower: Floats, upper: Floats, speed: Floats, acceleration: Floats, gripper: int | None
    ) -> None:
        self._least, self._most, self._gripper, self._dof = lower, upper, gripper, len(lower)
        self._speed, self._acceleration = speed, acceleration
        self._per_braking = [1 / (BRAKING_SHARE * limit) for limit in acceleration]
        self.smooths = largest(self._per_braking) > 0
        """Whether any joint has an acceleration limit."""
        self.lower, self.upper, self.position = lower, upper, lower
        self.velocity, self.resting = [0.0] * self._dof, True

    def restart(self, position: Floats, velocity: Floats) -> None:
        """Take up from this position and velocity."""
        self.position, self.velocity, self.resting = position, velocity, largest(velocity) == 0
        self._widen()

    def stopping_time(self, without: int | None = None) -> float:
        """Return the seconds in which every joint, but the one at `without`, can come to rest."""
        return largest([self.velocity[i] * self._per_braking[i] for i in range(self._dof)], without)

    def stopping_point(self) -> Floats:
        """Return where it comes to rest if it brakes now."""
        times, gripper = [self.stopping_time(self._gripper)] * self._dof, self._gripper
        if gripper is not None:
            times[gripper] = abs(self.velocity[gripper]) * self._per_braking[gripper]
        point = [self.position[i] + self.velocity[i] * times[i] / 2 for i in range(self._dof)]
        return self.into_range(point)

    def into_range(self, position: Floats) -> Floats:
        """Return `position` clipped to the range, as it is widened now."""
        return clip(position, self.lower, self.upper)

    def towards(self, goal: Floats, goal_velocity: Floats | None, dt: float) -> Floats:
        """Return the fastest velocity towards `goal` from which it can still stop there."""
        dof, gripper = self._dof, self._gripper
        moving = goal_velocity if goal_velocity is not None and self.smooths else [0.0] * dof
        way = [goal[i] - self.position[i] - moving[i] * dt for i in range(dof)]
        spans = [abs(way[i]) * self._per_braking[i] for i in range(dof)]
        rates = [_closing_rate(largest(spans, gripper), dt)] * dof
        if gripper is not None:
            rates[gripper] = _closing_rate(spans[gripper], dt)
        return scale_into([way[i] * rates[i] + moving[i] for i in range(dof)], self._speed, gripper)

    def next_position(self, wanted: Floats, dt: float) -> Floats:
        """Return where it is after `dt` seconds of getting as near to that velocity as it may."""
        dof, velocity = self._dof, self.velocity
        change = [wanted[i] - velocity[i] for i in range(dof)]
        change = scale_into(change, [limit * dt for limit in self._acceleration], self._gripper)
        return self.into_range(
            [self.position[i] + (velocity[i] + change[i]) * dt for i in range(dof)]
        )

    def move(self, position: Floats, goal: Floats, dt: float) -> None:
        """Go to `position` in `dt` seconds. What is left of the way to `goal` may be rounding."""
        dof = self._dof
        self.velocity = [(position[i] - self.position[i]) / dt for i in range(dof)]
        self.position, self.resting = position, largest(self.velocity) < _STILL
        if self.resting:
            self.velocity = [0.0] * dof
            if largest([goal[i] - position[i] for i in range(dof)]) < _STILL:
                self.position = goal
        if self.lower is not self._least:
            self._widen()

    def allowed_part(self, velocity: Floats) -> Floats:
        """Return as much of a velocity as the ramp itself has, joint by joint."""
        own = self.velocity
        return [clamp(velocity[i], min(own[i], 0.0), max(own[i], 0.0)) for i in range(self._dof)]

    def _widen(self) -> None:
        self.lower, self.upper = self._least, self._most
        if self.into_range(self.position) != self.position:
            self.lower = [min(self._least[i], self.position[i]) for i in range(self._dof)]
            self.upper = [max(self._most[i], self.position[i]) for i in range(self._dof)]


def _closing_rate(span: float, dt: float) -> float:
    """1/s. `span` is the way over the braking acceleration; v² / 2a + v dt / 2 must fit in it."""
    return 1 / dt if span <= dt * dt else (math.sqrt(dt * dt / 4 + 2 * span) - dt / 2) / span
