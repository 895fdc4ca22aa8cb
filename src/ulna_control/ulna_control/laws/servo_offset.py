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

    def __call__(self, reference: Array, compensated: bool, dt: float) -> Array:
        if compensated:
            offset = clip(self._model.gravity(reference) / self._stiffness, -MAX_OFFSET, MAX_OFFSET)
        else:
            offset = np.zeros_like(reference)
        if self._offset is not None:
            step = OFFSET_SPEED * dt
            offset = self._offset + clip(offset - self._offset, -step, step)
        self._offset = offset
        return offset
