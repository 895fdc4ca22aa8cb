"""Checks of the latch: seated, on its approach, and over the travel of its magnets."""

import math
from collections.abc import Iterator

from manifold3d import CrossSection, Manifold

from ulna_ouro.builds import Ranges
from ulna_ouro.parts import layout as at
from ulna_ouro.parts.assembly import Assembly
from ulna_ouro.parts.bought import Fittings
from ulna_ouro.parts.checks.finding import TOUCH, FitResult, first_touch, no_overlap
from ulna_ouro.parts.solids import Point, curl, disc, moved, overlap, shift, side_view

FRICTION = 0.4
"""Of steel on PETG, taken high."""
_STEP = 0.25
_START = -14.0


def latch(robot: Assembly) -> Iterator[FitResult]:
    """The seated head turns freely, bends both contact wires, and each magnet can be moved."""
    tail, head = robot.kinds["tail"], robot.kinds["head"]
    for angle in range(0, 91, 5):
        seated = moved(head.whole, curl(-angle) @ shift(-at.PITCH))
        yield no_overlap("overlap", tail.whole, seated, f"corner at {angle}°")
    pins = head.named("pin").translate((-at.PITCH, 0, 0))
    for wire in (piece.solid for piece in tail.fitted if piece.name == "contact"):
        yield FitResult("contact holds over", _until_parted(pins, wire), "mm", low=0.3)
    for gap in at.MAGNET_GAPS:
        magnet = Fittings(robot.sizes).magnet(at.MAGNET_Y, gap)
        where = f"{gap} mm from the pin"
        yield no_overlap("magnet's travel, overlap", magnet, tail.plastic + pins, where)


def _until_parted(pins: Manifold, wire: Manifold) -> float:
    return first_touch(lambda d: (pins.translate((-d, 0, 0)) ^ wire).is_empty(), 0, 2, 0.1)


def approach(robot: Assembly) -> Iterator[FitResult]:
    """A pin that comes along the tail, too high or too low, slides to its seat."""
    tail, head = robot.kinds["tail"], robot.kinds["head"]
    jaw = side_view(tail.plastic, at.JAW[1] - 0.2)
    diameter = robot.sizes.pin.diameter
    capture = 1000 * Ranges().capture_radius[0]
    for side, name in ((1, "above"), (-1, "below")):
        reach, path = 0.0, [(0.0, 0.0)]
        while reach < 14 and (found := _slide(jaw, diameter, side * (reach + _STEP))):
            reach, path = reach + _STEP, found
        yield FitResult(f"guided from {name}", reach, "mm", low=capture)
        for x, z in path[::4]:
            for angle in (10, 40, 70):
                nearing = moved(head.whole, shift(x, z) @ curl(-angle) @ shift(-at.PITCH))
                where = f"({x:.1f}, {z:.1f}), corner at {angle}°"
                yield no_overlap("overlap on the way", tail.whole, nearing, where)

    def blocked(y: float) -> bool:
        return overlap(tail.whole, head.whole.translate((-at.PITCH - 9, y, 0))) > TOUCH

    yield FitResult("enters off centre by", first_touch(blocked, 0, 6, 0.5), "mm", low=1.0)


def _slide(jaw: CrossSection, diameter: float, z: float) -> list[Point]:
    """The path of a pin pushed along x, or nothing if it sticks or misses the seat.

    It may give way sideways only along a face that is less steep than friction allows.
    """
    path = []
    tries = sorted((_STEP / FRICTION * n / 12 for n in range(-12, 13)), key=abs)
    for index in range(round(-_START / _STEP) + 1):
        x = _START + index * _STEP
        free = (z + dz for dz in tries if (disc(x, z + dz, diameter) ^ jaw).area() < 1e-4)
        z = next(free, math.inf)
        if z == math.inf:
            return []
        path.append((x, z))
    return path if abs(z) < 1 else []
