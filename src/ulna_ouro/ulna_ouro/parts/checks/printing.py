"""Checks that each part prints, belly down and without supports."""

import math
from collections.abc import Iterator

import numpy as np
from manifold3d import Manifold

from ulna_core.geometry import Array
from ulna_ouro.parts.assembly import Assembly
from ulna_ouro.parts.checks.finding import FitResult
from ulna_ouro.parts.solids import bounds, mesh

STEEPEST = 50.0
"""Degrees from the vertical, beyond which a face must be a bridge."""
BRIDGE, WALL = 3.5, 0.8
_SAMPLE = 3.0
"""The longest edge of the triangles whose centres are measured, mm."""


def printing(robot: Assembly) -> Iterator[FitResult]:
    """Each part is one solid that fits the bed, with no overhang, long bridge or thin wall."""
    for name, solid in robot.parts.items():
        yield from printability(solid, robot.sizes.printer.bed, name)


def printability(solid: Manifold, bed: float, name: str) -> Iterator[FitResult]:
    """Measure one solid, as it lies, for a square bed of `bed` mm."""
    low, high = bounds(solid)
    yield FitResult("solids", len(solid.decompose()), "", 1, 1, name)
    yield FitResult("length on the bed", max((high - low)[:2]), "mm", high=bed, where=name)
    centres, normals, areas = _faces(solid)
    hanging = (normals[:, 2] < -math.sin(math.radians(STEEPEST))) & (centres[:, 2] > low[2] + 0.01)
    spans = np.array([_span(solid, point) for point in centres[hanging]])
    unheld = np.flatnonzero(hanging)[spans > BRIDGE]
    where = _place(name, centres[unheld[areas[unheld].argmax()]]) if unheld.size else ""
    yield FitResult("overhang", areas[unheld].sum(), "mm²", high=1, where=where)
    yield FitResult(
        "bridge", spans[np.isfinite(spans)].max(initial=0), "mm", high=BRIDGE, where=name
    )
    walls = [_wall(solid, point, normal) for point, normal in zip(centres, normals, strict=True)]
    thinnest = int(np.argmin(walls))
    yield FitResult("wall", walls[thinnest], "mm", low=WALL, where=_place(name, centres[thinnest]))


def _place(name: str, point: Array) -> str:
    return f"{name} at ({', '.join(f'{value:.0f}' for value in point)})"


def _faces(solid: Manifold) -> tuple[Array, Array, Array]:
    vertices, triangles = mesh(solid.refine_to_length(_SAMPLE))
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) / 2
    real = areas > 0.005
    return ((a + b + c) / 3)[real], normals[real] / (2 * areas[real, None]), areas[real]


def _span(solid: Manifold, point: Array) -> float:
    """The shortest straight line just under `point` that has plastic at both ends."""
    start = point - (0, 0, 0.05)

    def free(direction: Array) -> float:
        hits = solid.ray_cast(start, start + 30 * direction)
        return math.dist(start, hits[0].position) if hits else math.inf

    return min(free(axis) + free(-axis) for axis in np.eye(3)[:2])


def _wall(solid: Manifold, point: Array, normal: Array) -> float:
    """The depth of plastic under a face, where the far face is about parallel, up to 3 mm."""
    hits = solid.ray_cast(point - 0.002 * normal, point - 3 * normal)
    parallel = hits and np.dot(hits[0].normal, normal) < -0.9
    return math.dist(point, hits[0].position) if parallel else 3.0
