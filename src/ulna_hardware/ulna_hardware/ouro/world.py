"""The world behind the emulated `ouro` firmware: pulses go in, and sensor readings come out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna_core import RobotConfig, plugins
from ulna_core.geometry import Array
from ulna_core.loading import load_class
from ulna_core.schema import (
    OpenSection,
    Text,
)

CENTRE_US = 1500
US_PER_RAD = 2000 / math.pi
"""An ideal servo turns to (pulse - CENTRE_US) / US_PER_RAD."""
SCRIPTED = "ulna_hardware.ouro.emulation.scripted_world:ScriptedWorld"


@dataclass(frozen=True, slots=True, eq=False)
class Senses:
    """What reaches the robot's sensors. The emulated chips round and clip it."""

    mid_imu: Array
    head_imu: Array
    """(6,): acceleration with gravity (m/s²), then angular velocity (rad/s), in the IMU's axes."""
    current: float
    """A, on the servo rail."""
    battery: float
    """V."""
    latched: bool


class OuroWorld(ABC):
    """Named in a robot file as `hardware: {world: module:Class}`, and built as `Class(robot)`."""

    period: float = 0.002
    """Seconds that one `step` covers."""

    def __init__(self, robot: RobotConfig) -> None:
        self.robot = robot

    @abstractmethod
    def step(self, pulses: Sequence[int] | None) -> None:
        """Advance by one period, given eight pulse widths in µs, tail first. None is limp."""

    @abstractmethod
    def sense(self) -> Senses:
        """The present readings. The firmware asks every 5 ms, and once before the first step."""

    def positions(self) -> Array:
        """The joints' true angles, for the emulator's `truth`. Empty if the world has none."""
        return np.zeros(0)


World = OuroWorld
"""Its name in earlier releases."""


class _Choice(OpenSection):
    world: Text = SCRIPTED


def load_world(robot: RobotConfig) -> OuroWorld:
    """Return the physics behind Ouro's emulator."""
    spec = plugins.find(plugins.WORLDS, robot.section("hardware", _Choice).world)
    world: OuroWorld = load_class(spec, OuroWorld)(robot)
    return world
