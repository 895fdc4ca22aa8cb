"""Gravity compensation for position servos, which take no torque."""

import numpy as np

from ulna_control.laws.scaling import clip
from ulna_core.geometry import Array
from ulna_core.model import Model

MAX_OFFSET = 0.2
"""rad. It bounds what a wrong stiffness or model can do."""
OFFSET_SPEED = 1.0
"""rad/s, so that switching compensation on or off is no step."""


class ServoOffset:
    """A servo of stiffness k sags by g / k, so it is sent q_ref + g(q_ref) / k."""

    def __init__(self, model: Model, stiffness: Array) -> None:
        self._model, self._stiffness = model, stiffness
        self._offset: Array | None = None

    def restart(self) -> None:
        """Give the whole offset at once next time: a newly powered arm has no time to sag."""
        self._offset = None

    def switch(self, reference: Array, compensated: bool) -> Array:
        """Turn compensation on or off at once. Returns the reference that keeps the output."""
        if self._offset is None:
            self._offset = self._wanted(reference, not compensated)
        output = reference + self._offset
        for _ in range(4):
            self._offset = self._wanted(reference, compensated)
            reference = output - self._offset
        return reference

    def __call__(self, reference: Array, compensated: bool, dt: float) -> Array:
        """Return the rad to add to `reference` for the next `dt` seconds."""
        offset = self._wanted(reference, compensated)
        if self._offset is not None:
            step = OFFSET_SPEED * dt
            offset = self._offset + clip(offset - self._offset, -step, step)
        self._offset = offset
        return offset

    def _wanted(self, reference: Array, compensated: bool) -> Array:
        if not compensated:
            return np.zeros_like(reference)
        return clip(self._model.gravity(reference) / self._stiffness, -MAX_OFFSET, MAX_OFFSET)
