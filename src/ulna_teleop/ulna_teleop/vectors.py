"""Vectors and unit quaternions (x, y, z, w) as tuples of floats.

A NumPy call costs about as much as twenty float operations, so at this size tuples are faster.
"""

from collections.abc import Iterable
from math import atan2, cos, sin, sqrt
from typing import TypeAlias

Vec: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]
ZERO: Vec = (0.0, 0.0, 0.0)
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


def vec(values: Iterable[float]) -> Vec:
    """Return three numbers as a tuple of floats."""
    x, y, z = map(float, values)
    return x, y, z


def add(a: Vec, b: Vec) -> Vec:
    """Return a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def sub(a: Vec, b: Vec) -> Vec:
    """Return a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vec, factor: float) -> Vec:
    """Return a times a number."""
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vec, b: Vec) -> float:
    """Return the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def norm(a: Vec) -> float:
    """Return the length."""
    return sqrt(dot(a, a))


def cross(a: Vec, b: Vec) -> Vec:
    """Return the cross product, a × b."""
    ax, ay, az = a
    bx, by, bz = b
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation b, then a."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def inverse(q: Quaternion) -> Quaternion:
    """Return the opposite rotation of a unit quaternion."""
    return -q[0], -q[1], -q[2], q[3]


def rotate(q: Quaternion, v: Vec) -> Vec:
    """Return v turned by a unit quaternion."""
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2.0 * (y * vz - z * vy), 2.0 * (z * vx - x * vz), 2.0 * (x * vy - y * vx)
    return (
        vx + w * tx + y * tz - z * ty,
        vy + w * ty + z * tx - x * tz,
        vz + w * tz + x * ty - y * tx,
    )


def about(axis: Vec, angle: float) -> Quaternion:
    """The rotation about a unit axis."""
    s = sin(0.5 * angle)
    return axis[0] * s, axis[1] * s, axis[2] * s, cos(0.5 * angle)


def exp(turn: Vec) -> Quaternion:
    """The rotation that a rotation vector stands for."""
    angle = norm(turn)
    return about(scale(turn, 1.0 / angle), angle) if angle > 1e-12 else IDENTITY


def between(start: Quaternion, end: Quaternion) -> Vec:
    """The shortest rotation vector r for which end = exp(r) start."""
    x, y, z, w = multiply(end, inverse(start))
    sine = norm((x, y, z))
    if sine < 1e-12:
        return ZERO
    factor = 2.0 * (atan2(sine, w) if w >= 0.0 else -atan2(sine, -w)) / sine
    return x * factor, y * factor, z * factor


def ramp(value: float, start: float, end: float) -> float:
    """0 at `start`, 1 at `end`, and level beyond each."""
    part = (value - start) / (end - start)
    return 0.0 if part < 0.0 else 1.0 if part > 1.0 else part
