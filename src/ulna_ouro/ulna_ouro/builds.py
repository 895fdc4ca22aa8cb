"""How one robot differs from the next: a `Build`, and the `Ranges` that builds are drawn from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ulna_core.geometry import Array
from ulna_ouro.dimensions import JOINTS, PERIOD, SEGMENTS, STALL_TORQUE, STIFFNESS, SegmentInertia

Span: TypeAlias = tuple[float, float]

_DEGREE = math.pi / 180
_MEASURED_WITHIN = 0.15


@dataclass(frozen=True, eq=False)
class Build:
    """One robot on one floor, in SI units. Arrays hold a value for each joint unless noted."""

    mass_factor: Array
    """For each segment."""
    stiffness: Array
    stall_torque: Array
    backlash: Array
    """The play to either side."""
    trim: Array
    """The error of each servo's centre."""
    friction: float
    dead_band: float
    slew: float
    delay: float
    magnet: float
    """The pull that opens the latch, N."""
    capture_radius: float
    tilt: Array
    """The floor's slope along x and y."""
    accelerometer_bias: Array
    gyro_bias: Array
    """Both are (2, 3): the head's IMU, then the middle's."""
    battery_shift: float = 0.0
    """How much further off centre the battery sits than designed."""
    inertias: tuple[SegmentInertia, ...] | None = None
    """For each segment, before `mass_factor`, in place of what the model's simple shapes give."""


@dataclass(frozen=True)
class Ranges:
    """The bounds of each field of `Build`. All draws are uniform."""

    mass_factor: Span = (0.85, 1.15)
    stiffness: Span = (0.6 * STIFFNESS, 1.6 * STIFFNESS)
    stall_torque: Span = (0.7 * STALL_TORQUE, 1.25 * STALL_TORQUE)
    backlash: Span = (0.5 * _DEGREE, 4 * _DEGREE)
    trim: Span = (-4 * _DEGREE, 4 * _DEGREE)
    friction: Span = (0.5, 1.1)
    dead_band: Span = (0.3 * _DEGREE, 1.5 * _DEGREE)
    slew: Span = (5.0, 10.0)
    delay_periods: tuple[int, int] = (1, 3)
    magnet: Span = (1.2, 2.0)
    capture_radius: Span = (0.007, 0.012)
    tilt: Span = (-2 * _DEGREE, 2 * _DEGREE)
    accelerometer_bias: Span = (-0.3, 0.3)
    gyro_bias: Span = (-0.05, 0.05)
    inertias: tuple[SegmentInertia, ...] | None = None
    """Not drawn: every build has these."""

    def draw(self, random: np.random.Generator) -> Build:
        """Return a random build."""
        periods = int(random.integers(*self.delay_periods, endpoint=True))
        return self._build(lambda span, shape: random.uniform(*span, shape), periods)

    def middle(self) -> Build:
        """The nominal build."""
        periods = sum(self.delay_periods) // 2
        return self._build(lambda span, shape: np.full(shape, sum(span) / 2), periods)

    def around_servos(self, delay: float, slew: float) -> "Ranges":
        """Narrowed to a measured robot: the periods to either side of its delay, and its slew."""
        periods = math.floor(delay / PERIOD)
        return replace(self, delay_periods=(periods, periods + 1), slew=_near(slew))

    def around_magnet(self, force: float) -> "Ranges":
        """Narrow the latch's pull to near a measured `force`, in N."""
        return replace(self, magnet=_near(force))

    def _build(self, pick: Callable[[Span, tuple[int, ...]], Array], periods: int) -> Build:
        each_joint = (len(JOINTS),)
        return Build(
            mass_factor=pick(self.mass_factor, (len(SEGMENTS),)),
            stiffness=pick(self.stiffness, each_joint),
            stall_torque=pick(self.stall_torque, each_joint),
            backlash=pick(self.backlash, each_joint),
            trim=pick(self.trim, each_joint),
            friction=float(pick(self.friction, ())),
            dead_band=float(pick(self.dead_band, ())),
            slew=float(pick(self.slew, ())),
            delay=periods * PERIOD,
            magnet=float(pick(self.magnet, ())),
            capture_radius=float(pick(self.capture_radius, ())),
            tilt=pick(self.tilt, (2,)),
            accelerometer_bias=pick(self.accelerometer_bias, (2, 3)),
            gyro_bias=pick(self.gyro_bias, (2, 3)),
            inertias=self.inertias,
        )


def _near(measured: float) -> Span:
    return measured * (1 - _MEASURED_WITHIN), measured * (1 + _MEASURED_WITHIN)
