"""The terms of the task-space law that are quicker in plain floats than in NumPy."""

import math
from typing import Final

from ulna_control.laws.scaling import Floats

RATE: Final = 25.0
"""1/s. Errors decay at this rate, and joint limits are approached at it."""


def closing_speed(way: float, max_speed: float, braking: float) -> float:
    """Return the speed at which to close `way`, so that braking at `braking` ends there."""
    way = max(way, 1e-12)
    return min(RATE * way, max_speed, math.sqrt(2 * braking * way))


def approach(error: Floats, max_speed: float, braking: float) -> Floats:
    """Return the velocity along `error` that has its `closing_speed`."""
    size = max(math.sqrt(_dot(error, error)), 1e-12)
    rate = closing_speed(size, max_speed, braking) / size
    return [rate * part for part in error]


def speed_bounds(
    q: Floats, lower: Floats, upper: Floats, speed: Floats, braking: Floats
) -> list[Floats]:
    """Return each joint's slowest and fastest velocity, in rad/s.

    A joint that is outside its range may stay there or come back, but go no further.
    """
    return [
        [-closing_speed(q[i] - lower[i], speed[i], braking[i]) for i in range(len(q))],
        [closing_speed(upper[i] - q[i], speed[i], braking[i]) for i in range(len(q))],
    ]


def in_null_space(velocity: Floats, jacobian: list[Floats]) -> Floats:
    """Return v - J' (J J' + 1e-6 I)⁻¹ J v, the part of v that moves no point. J has three rows."""
    a, b, c = jacobian
    aa, ab, ac, av = _dot(a, a) + 1e-6, _dot(a, b), _dot(a, c), _dot(a, velocity)
    bb, bc = _dot(b, b) + 1e-6 - ab * ab / aa, _dot(b, c) - ab * ac / aa
    bv = _dot(b, velocity) - ab * av / aa
    cc = _dot(c, c) + 1e-6 - ac * ac / aa - bc * bc / bb
    z = (_dot(c, velocity) - ac * av / aa - bc * bv / bb) / cc
    y = (bv - bc * z) / bb
    x = (av - ab * y - ac * z) / aa
    return [velocity[i] - x * a[i] - y * b[i] - z * c[i] for i in range(len(velocity))]


def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
