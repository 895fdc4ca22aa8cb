"""The `servo` section of a robot file."""

import math
from typing import Annotated

from ulna_core.schema import NonNegative, Number, Positive, Section, Whole, between


class ServoSettings(Section):
    """The position loop inside each joint's servo."""

    stiffness: Positive
    """N m/rad."""
    back_emf: NonNegative = 0.0
    """The part of the joint's damping that goes when the servo is off, N m s/rad."""
    stall_torque: Positive = math.inf
    slew: Positive = math.inf
    """The speed limit of the servo's inner target, rad/s."""
    steps_per_turn: Annotated[Whole, between(1)] = 4096
    delay: Annotated[Number, between(0, 1)] = 0.0
    """From a goal being sent to the servo acting on it, s."""
