"""Readings that a robot may report beside its joints."""

from dataclasses import dataclass
from typing import TypeAlias

from ulna_core.geometry import Array


@dataclass(frozen=True, slots=True, eq=False)
class ImuReading:
    """Acceleration with gravity (m/s²) and angular velocity (rad/s), in the axes of `link`."""

    link: str
    acceleration: Array
    angular_velocity: Array


@dataclass(frozen=True, slots=True)
class BatteryReading:
    """Volts, and amperes drawn. NaN stands for what is not measured."""

    voltage: float
    current: float


Reading: TypeAlias = ImuReading | BatteryReading | bool
