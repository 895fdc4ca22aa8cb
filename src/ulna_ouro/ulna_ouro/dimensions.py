"""The robot's measurements, from which both the MuJoCo model and the URDF are made.

Nine segments form one chain, from 0 (the tail) to 8 (the head). A segment's frame lies on its
rear joint, with x towards the head, y across and z out of the back. A positive angle curls the
robot towards its back. Everything is in SI units.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

Triple: TypeAlias = tuple[float, float, float]

SEGMENTS = tuple(f"segment_{index}" for index in range(9))
JOINTS = tuple(f"joint_{number}" for number in range(1, 9))
TAIL, MID, HEAD = 0, 4, 8
PITCH = 0.048
"""From one joint to the next."""
AXIS: Triple = (0, -1, 0)
LOWER, UPPER = -1.20, 1.50
RING_ANGLE = 2 * math.pi / len(SEGMENTS)
AXLE_HEIGHT = 0.0095
"""How far above the floor the lowest joint starts."""
STALL_TORQUE = 0.15
STIFFNESS = 1.0
"""N m/rad of a servo and the printed leaf spring behind it."""
MAX_SPEED = 10.0
PERIOD = 0.02
"""Seconds between commands."""


@dataclass(frozen=True)
class ImuMount:
    """Where an IMU sits in its segment's frame, in metres."""

    name: str
    segment: int
    position: Triple


@dataclass(frozen=True)
class SegmentInertia:
    """A segment's mass, its centre, and xx, yy, zz, xy, xz and yz of its inertia about that."""

    mass: float
    centre: Triple
    inertia: tuple[float, ...]


HEAD_IMU = ImuMount("imu_head", HEAD, (0.024, 0, 0.014))
MID_IMU = ImuMount("imu_mid", MID, (0.024, 0, 0.016))

COLOURS = {
    "shell": (0.13, 0.55, 0.47, 1.0),
    "head": (0.95, 0.62, 0.16, 1.0),
    "tread": (0.16, 0.17, 0.19, 1.0),
    "board": (0.20, 0.32, 0.62, 1.0),
    "battery": (0.75, 0.76, 0.78, 1.0),
    "eye": (0.98, 0.98, 0.98, 1.0),
}


@dataclass(frozen=True)
class Geom:
    """`size` is a box's half sizes, a cylinder's radius and half length along y, or a radius."""

    name: str
    kind: Literal["box", "cylinder", "sphere"]
    centre: Triple
    size: tuple[float, ...]
    mass: float
    colour: str
    collides: bool = True


_LINK_MASSES = (0.033, 0.028, 0.028, 0.030, 0.029, 0.029, 0.028, 0.028, 0.017)
_TREAD = Geom("tread", "cylinder", (PITCH, 0, 0), (0.009, 0.040), 0.003, "tread")
_CARRIED = {
    TAIL: [Geom("rear_tread", "cylinder", (0, 0, 0), (0.009, 0.040), 0.004, "tread")],
    3: [
        Geom("battery", "box", (0.0224, -0.0155, 0.0235), (0.0063, 0.023, 0.0125), 0.034, "battery")
    ],
    MID: [Geom("esp32", "box", (0.025, 0.008, 0.0175), (0.0141, 0.0257, 0.0045), 0.012, "board")],
    5: [Geom("power", "box", (0.0292, 0, 0.015), (0.0102, 0.033, 0.006), 0.016, "board")],
    HEAD: [
        Geom("pin", "cylinder", (PITCH, 0, 0), (0.0055, 0.033), 0.004, "battery"),
        Geom("imu", "box", (0.030, 0, 0.011), (0.008, 0.010, 0.003), 0.004, "board"),
        Geom("left_eye", "sphere", (0.034, 0.018, 0.015), (0.006,), 0.0006, "eye", False),
        Geom("right_eye", "sphere", (0.034, -0.018, 0.015), (0.006,), 0.0006, "eye", False),
    ],
}


def shapes(segment: int) -> list[Geom]:
    """Return the shapes that stand for a segment, with their masses."""
    colour, treads = ("head", []) if segment == HEAD else ("shell", [_TREAD])
    size, mass = (0.0185, 0.038, 0.008), _LINK_MASSES[segment]
    link = Geom("link", "box", (PITCH / 2, 0, 0), size, mass, colour)
    return [link, *treads, *_CARRIED.get(segment, [])]
