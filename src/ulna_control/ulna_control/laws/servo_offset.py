"""Gravity compensation for position servos, which take no torque."""

from typing import Final

import numpy as np

from ulna_control.laws.scaling import Floats, clamp
from ulna_core.geometry import Array
from ulna_core.model import Model

MAX_OFFSET: Final = 0.2
"""rad. It bounds what a wrong stiffness or model can do."""
OFFSET_SPEED: Final = 1.0
"""rad/s, so that switching compensation on or off is no step."""


class ServoOffset:
    """A servo of stiffness k sags by g / k, so it is sent q_ref + g(q_ref) / k."""

    def __init__(self, model: Model, stiffness: Array) -> None:
        self._model, self._stiffness = model, stiffness
        self._offset: Floats | None = None

    def restart(self) -> None:
        """Give the whole offset at once next time: a newly powered arm has no time to sag."""
        self._offset = None

    def switch(self, reference: Array, compensated: bool) -> Array:
        """Turn compensation on or off at once. Returns the reference that keeps the output."""
        output = reference + np.array(self._offset or self._wanted(reference, not compensated))
        for _ in range(4):
            self._offset = self._wanted(reference, compensated)
            reference = output - np.array(self._offset)
        return reference

    def goal(self, reference: Array, compensated: bool, dt: float) -> Floats:
        """Return the goal in rad that holds the arm at `reference` for the next `dt` seconds."""
        wanted, step = self._wanted(reference, compensated), OFFSET_SPEED * dt
        last = self._offset or wanted
        self._offset = [clamp(wanted[i], last[i] - step, last[i] + step) for i in range(len(last))]
        return [q + offset for q, offset in zip(reference.tolist(), self._offset, strict=True)]

    def _wanted(self, reference: Array, compensated: bool) -> Floats:
        if not compensated:
            return [0.0] * len(reference)
        sags: Floats = (self._model.gravity(reference) / self._stiffness).tolist()
        return [clamp(sag, -MAX_OFFSET, MAX_OFFSET) for sag in sags]
