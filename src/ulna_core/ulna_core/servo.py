"""The `servo` section of a robot file."""

import math
from typing import Annotated

from pydantic import Field

from ulna_core.schema import NonNegative, Number, Positive, Section, Text, Whole, between


class ServoMeasurement(Section):
    """What `ulna sysid` found, and the supply and P gain at which it holds."""

    volts: Positive
    p_gain: Positive
    stiffness: dict[Text, Positive] = Field(default_factory=dict)
    """N m/rad, by joint."""


class ServoSettings(Section):
    """The position loop inside each joint's servo."""

    stiffness: Positive
    """N m/rad."""
    back_emf: NonNegative = 0.0
    """The part of the joint's damping that goes when the servo is off, N m s/rad."""
    stall_torque: Positive = math.inf
    slew: Positive = math.inf
    """The speed limit of the servo's inner target, rad/s."""
    acceleration: Positive = math.inf
    """The rate at which that target speeds up and brakes, rad/s²."""
    steps_per_turn: Annotated[Whole, between(1)] = 4096
    delay: Annotated[Number, between(0, 1)] = 0.0
    """From a goal being sent to the servo acting on it, s."""
    backlash: Annotated[Number, between(0, 0.2)] = 0.0
    """The whole play between the encoder and the link, rad."""
    noise: Annotated[Number, between(0, 0.1)] = 0.0
    """The standard deviation of a position reading, rad."""
    model: Text | None = None
    """The servo model that these parameters describe."""
    measured: ServoMeasurement | None = None

    def stiffness_of(self, joint: str) -> float:
        """Return a joint's measured stiffness, or else the common one, in N m/rad."""
        return (self.measured.stiffness if self.measured else {}).get(joint, self.stiffness)
