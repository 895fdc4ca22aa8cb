"""An Ouro without physics, whose values are known exactly."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_hardware.ouro.world import CENTRE_US, US_PER_RAD, OuroWorld, Senses


class ScriptedWorld(OuroWorld):
    """Each servo follows its pulse after `delay` seconds, at `slew` rad/s.

    The robot lies on its middle: joints 1 to 4 turn the mid IMU, and joints 5 to 8 the head's.
    """

    def __init__(self, robot: RobotConfig, delay: float = 0.02, slew: float = 7.5) -> None:
        super().__init__(robot)
        self.angles, self._rates = np.zeros(robot.dof), np.zeros(robot.dof)
        self.latched = False
        self._slew = slew
        self._under_way: deque[Sequence[int] | None] = deque([None] * round(delay / self.period))

    def step(self, pulses: Sequence[int] | None) -> None:
        """Advance by one time step."""
        self._under_way.append(pulses)
        pulses = self._under_way.popleft()
        target = self.angles if pulses is None else (np.array(pulses) - CENTRE_US) / US_PER_RAD
        self._rates = np.clip((target - self.angles) / self.period, -self._slew, self._slew)
        self.angles = self.angles + self._rates * self.period

    def sense(self) -> Senses:
        """Return what the sensors sense."""
        current = 0.08 + 0.3 * float(np.abs(self._rates).sum()) / self._slew
        return Senses(self._imu(slice(0, 4)), self._imu(slice(4, 8)), current, 7.4, self.latched)

    def positions(self) -> Array:
        """Return the joints' angles, in rad."""
        return self.angles

    def _imu(self, joints: slice) -> Array:
        pitch, rate = self.angles[joints].sum(), self._rates[joints].sum()
        return np.array([9.81 * np.sin(pitch), 0.0, 9.81 * np.cos(pitch), 0.0, -rate, 0.0])
