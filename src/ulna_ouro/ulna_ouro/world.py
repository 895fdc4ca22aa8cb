"""The model as the world behind the emulated `ouro` firmware."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.sensors import ImuReading
from ulna_hardware.ouro.world import CENTRE_US, US_PER_RAD, OuroWorld, Senses
from ulna_ouro.builds import Build, Ranges
from ulna_ouro.mjcf import TIMESTEP
from ulna_ouro.plant import BATTERY_VOLTAGE, Plant

BUILD = replace(Ranges().middle(), delay=0.02)
"""Its delay is one frame of PWM. The emulated link adds the rest of the loop's."""


class MujocoWorld(OuroWorld):
    """Starts flat and limp. A given build's `delay` is taken as that of the servos alone."""

    period = TIMESTEP

    def __init__(self, robot: RobotConfig, build: Build | None = None) -> None:
        super().__init__(robot)
        self.plant = Plant(build or BUILD)

    def step(self, pulses: Sequence[int] | None) -> None:
        """Advance by one physics step under pulse widths in µs, or limp under None."""
        self.plant.command(None if pulses is None else (np.array(pulses) - CENTRE_US) / US_PER_RAD)
        self.plant.advance(1)

    def sense(self) -> Senses:
        """Return what the robot's board would read."""
        felt = self.plant.sense()
        return Senses(_six(felt.mid), _six(felt.head), felt.current, BATTERY_VOLTAGE, felt.latched)

    def positions(self) -> Array:
        """Return the angles between the segments, in radians."""
        return self.plant.bend


def _six(imu: ImuReading) -> Array:
    return np.concatenate((imu.acceleration, imu.angular_velocity))
