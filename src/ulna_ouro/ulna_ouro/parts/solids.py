"""Primitives over manifold3d, in a segment's frame and in mm.

A profile is a 2D shape in the side view: x towards the head, z out of the back. Parts are printed
belly down, so z is also up on the printer.
"""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from manifold3d import CrossSection, Manifold, OpType
from numpy.typing import NDArray

from ulna_core.geometry import Array

Interval: TypeAlias = tuple[float, float]
Point: TypeAlias = tuple[float, float]

FAR: Interval = (-200.0, 200.0)
SIDES = 32
"""Of the polygon that stands for a circle."""


def about(centre: float, size: float) -> Interval:
    """Return the interval of `size` around `centre`."""
    return centre - size / 2, centre + size / 2


def box(x: Interval, y: Interval, z: Interval) -> Manifold:
    """Return the box over three intervals, whose ends may come in either order."""
    low, high = np.sort([x, y, z]).T
    return Manifold.cube(high - low).translate(low)


def disc(x: float, z: float, diameter: float) -> CrossSection:
    """Return a circular profile."""
    return CrossSection.circle(diameter / 2, SIDES if diameter > 4.5 else 16).translate((x, z))


def convex(*outline: Point | CrossSection) -> CrossSection:
    """Return the convex hull of points and profiles."""
    rings = [each.to_polygons() if isinstance(each, CrossSection) else [[each]] for each in outline]
    return CrossSection.hull_points(np.vstack([ring for each in rings for ring in each]))


def teardrop(x: float, z: float, diameter: float) -> CrossSection:
    """Return a level hole's profile, with a 45° roof that prints without support."""
    return convex(disc(x, z, diameter), (x, z + diameter / math.sqrt(2)))


def across(profile: CrossSection, y: Interval) -> Manifold:
    """Extrude a side-view profile over an interval of y."""
    low, high = sorted(y)
    return profile.extrude(high - low).rotate((90, 0, 0)).translate((0, high, 0))


def along(profile: CrossSection, x: Interval) -> Manifold:
    """Extrude a profile in (y, z) over an interval of x."""
    low, high = sorted(x)
    return profile.extrude(high - low).rotate((90, 0, 90)).translate((low, 0, 0))


def upright(profile: CrossSection, z: Interval) -> Manifold:
    """Extrude a profile in (x, y) over an interval of z."""
    return profile.extrude(z[1] - z[0]).translate((0, 0, z[0]))


def side_view(solid: Manifold, y: float) -> CrossSection:
    """Return the profile of a solid's section at `y`."""
    return solid.rotate((-90, 0, 0)).slice(-y)


def union(solids: Iterable[Manifold]) -> Manifold:
    """Return all the solids as one."""
    return Manifold.batch_boolean(list(solids), OpType.Add)


def both_sides(solid: Manifold) -> Manifold:
    """Return a solid with its mirror image in the robot's centre plane."""
    return solid + solid.mirror((0, 1, 0))


def curl(degrees: float, x: float = 0.0, z: float = 0.0) -> Array:
    """Return the 4×4 transform that turns towards the back about the line through (x, z)."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = np.array([[cos, 0, -sin, 0], [0, 1, 0, 0], [sin, 0, cos, 0], [0, 0, 0, 1]])
    return shift(x, z) @ turn @ shift(-x, -z)


def shift(x: float, z: float = 0.0) -> Array:
    """Return the 4×4 transform that moves in the side view."""
    transform = np.eye(4)
    transform[[0, 2], 3] = x, z
    return transform


def moved(solid: Manifold, transform: Array) -> Manifold:
    """Return a solid under a 4×4 transform."""
    return solid.transform(transform[:3])


def overlap(first: Manifold, second: Manifold) -> float:
    """Return the volume that two solids share, in mm³."""
    return abs((first ^ second).volume())


def bounds(solid: Manifold) -> Array:
    """Return the lowest and the highest corner of a solid's bounding box, as two rows."""
    return np.reshape(solid.bounding_box(), (2, 3))


def mesh(solid: Manifold) -> tuple[Array, NDArray[np.int64]]:
    """Return a solid's vertices, and its triangles as indices of them."""
    made = solid.to_mesh64()
    return np.array(made.vert_properties), np.array(made.tri_verts, dtype=np.int64)
