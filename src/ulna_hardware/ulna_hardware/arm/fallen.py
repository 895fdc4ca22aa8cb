"""Keeping a joint that has lost its strength from springing back when that returns."""

from collections.abc import Sequence

import numpy as np

from ulna_core.geometry import Array

MAX_LEAD = 0.052
"""rad. A servo carries a load by lagging its goal, and a longer lag is motion or an obstacle."""
SLIP = 0.12
"""rad by which a weakened joint may lag, so that it holds what it still can."""
FALLING = 0.5
"""rad/s above which a joint that has its strength back is still followed, as it brakes."""


class FallenJoints:
    """From the moment that a joint gives way until the next `enable`, its goal is set here."""

    def __init__(self, dof: int) -> None:
        self._goals: dict[int, float] = {}
        self._lead = np.zeros(dof)
        self._giving_way: set[int] = set()

    def update(
        self,
        goal: Array,
        position: Array,
        falling: Array,
        limp: Sequence[int],
        weak: Sequence[int],
    ) -> None:
        """`limp` and `weak` are the indices of the joints that have no torque, and too little.

        `falling` is the rad/s of each joint whose servo has cut out, and 0 for the others.
        """
        for index in (*self._giving_way, *limp):
            if index not in weak or index in limp:
                self._goals[index] = position[index] + self._lead[index]
        for index in set(weak) - set(limp):
            here = position[index]
            self._goals[index] = min(max(goal[index], here - SLIP), here + SLIP)
        braking = (index for index in self._giving_way if abs(falling[index]) > FALLING)
        self._giving_way = {*limp, *weak, *braking}
        lead = np.minimum(np.maximum(goal - position, -MAX_LEAD), MAX_LEAD)
        for index in self._goals:
            lead[index] = self._lead[index]
        self._lead = lead

    def held(self, goal: Array) -> Array:
        """Return the goals, with each fallen joint's replaced by where it lies."""
        if self._goals:
            goal = goal.copy()
            goal[list(self._goals)] = list(self._goals.values())
        return goal
