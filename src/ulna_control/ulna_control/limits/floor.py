"""The robot file's `floor_height`."""

import numpy as np

from ulna_control.laws.inequalities import approach_speed
from ulna_control.limits.base import SLIDE_WITHIN, Inequalities, Limit
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model


class FloorLimit(Limit):
    """Keeps the TCP above `height`, in metres. One that is below it may stay there or rise."""

    def __init__(self, robot: RobotConfig, model: Model, height: float) -> None:
        super().__init__(robot)
        self._model, self._height, self._lowest = model, height, height

    def restart(self, position: Array) -> None:
        """Allow for a TCP that starts below the floor."""
        self._lowest = min(self._height, self._model.pose(position).position[2])

    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities:
        """Return the one row that slows the TCP's descent."""
        height = self._model.pose(reference).position[2]
        self._lowest = min(self._height, max(self._lowest, height))
        gap, down = height - self._lowest, -self._model.jacobian(reference)[2:3]
        speed = np.array([approach_speed(gap, stopping_time)])
        return Inequalities(down, speed, ["the TCP is at floor_height"], [gap < SLIDE_WITHIN])
