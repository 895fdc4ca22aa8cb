"""Checks of what is fitted to a segment: its servo, screws, payload, treads and leads."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from manifold3d import Manifold

from ulna_core.geometry import Array
from ulna_ouro.parts import layout as at
from ulna_ouro.parts.assembly import ORDER, Assembly, Segment, joint
from ulna_ouro.parts.checks.finding import TOUCH, FitResult, first_touch, no_overlap
from ulna_ouro.parts.solids import across, bounds, box, curl, disc, mesh, moved, overlap, side_view

DRIVER = 3.0
"""The diameter of a screwdriver's shaft, mm."""
SLACK = 15.0
"""mm of lead to spare at each joint."""
LEAD = 1.3
"""The thickness of a servo's flat lead, mm."""
_DIRECTIONS = {
    f"{sign}{axis}": (1 if sign == "+" else -1) * np.eye(3)[index]
    for index, axis in enumerate("xyz")
    for sign in "+-"
}
_PRESSED_IN = {"tab screw", "lock screw", "pivot", "pin", "set screw", "tread"}
"""These cut their own thread in the plastic, or squeeze it."""


def servo_seat(robot: Assembly) -> Iterator[FitResult]:
    """The servo fits its pocket, and the pocket and the tie leave it little play."""
    for segment in robot.kinds.values():
        if segment.name == "head":
            continue
        servo, holder = segment.named("servo"), segment.plastic + segment.named("servo tie")
        yield no_overlap("overlap", servo, holder, segment.name)
        for name, direction in _DIRECTIONS.items():
            play = _travel(servo, holder, direction)
            yield FitResult("play", play, "mm", high=1.0, where=f"{segment.name}, {name}")


def _travel(moving: Manifold, fixed: Manifold, direction: Array) -> float:
    return first_touch(lambda d: overlap(moving.translate(d * direction), fixed) > TOUCH, 0, 2, 0.5)


def stowage(robot: Assembly) -> Iterator[FitResult]:
    """No two pieces of a segment share room, and no screw is too short to hold."""
    for segment in robot.kinds.values():
        for first, second in combinations(segment.pieces, 2):
            if first.material != "plastic" or second.name not in _PRESSED_IN:
                where = f"{segment.name}: {first.name}, {second.name}"
                yield no_overlap("overlap", first.solid, second.solid, where)
        for piece in segment.fitted:
            if piece.name in _PRESSED_IN - {"tread"}:
                low, high = bounds(piece.solid ^ segment.plastic)
                length = max((high - low)[0 if piece.name == "set screw" else 1], 0)
                yield FitResult("thread in plastic", length, "mm", low=3.5, where=piece.name)


def insertion(robot: Assembly) -> Iterator[FitResult]:
    """A servo drops into its pocket, and a link slides onto the horn. So too with the coupon."""
    link, coupon = robot.kinds["plain_link"], robot.parts["coupon"]
    servo, horn = link.named("servo"), link.named("horn")
    at_coupon = horn.translate(robot.layout.coupon_sleeve)
    waiting = link.without("pivot") + moved(horn, joint(0))
    for way in range(0, 21, 2):
        for name, fixed, moving, offset in (
            ("servo into a link", link.plastic, servo, (0, 0, way)),
            ("servo into the coupon", coupon, servo, (0, 0, way)),
            ("link onto a horn", waiting, link.plastic, (at.PITCH + way, 0, 0)),
            ("horn into the coupon", coupon, at_coupon, (-way, 0, 0)),
        ):
            yield no_overlap("overlap", fixed, moving.translate(offset), f"{name}, {way} mm out")


def driver(robot: Assembly) -> Iterator[FitResult]:
    """A screw's head and a driver pass from outside to each screw of an assembled joint."""
    sizes, place = robot.sizes, robot.layout
    screws = {
        "horn screw": (sizes.horn_screw, at.PITCH, (place.hub_y[1], 99)),
        "lock screw": (sizes.tapping_screw, at.PITCH + at.LOCK_X, (place.sleeve_y[1], 99)),
        "pivot": (sizes.pivot, at.PITCH, (at.PIVOT_SEAT, -99)),
    }
    for name, (rear, front) in robot.joints.items():
        around = rear.without(*screws) + moved(front.without(*screws), joint(0))
        for kind, (screw, x, y) in screws.items():
            path = across(disc(x, 0, max(DRIVER, screw.head_diameter)), y)
            yield no_overlap("overlap", path, around, f"{name}, {kind}")
    link = robot.kinds["plain_link"]  # the tab's screw drops in from above, before the treads
    path = across(disc(place.tab_hole, 0, DRIVER), (place.tab_y[1], 99))
    yield no_overlap("overlap", path, link.without("tab screw", "tread"), "tab screw")


def tread(robot: Assembly) -> Iterator[FitResult]:
    """An O-ring passes over its flange, stays in its groove, and stands proud of the belly."""
    inside = math.pi * robot.sizes.tread.inside
    for segment in (robot.kinds["tail"], robot.kinds["plain_link"]):
        for what, y, low, high in (
            ("stretch, seated", at.TREAD_Y, 0, 12),
            ("stretch, to fit", at.EDGE - 0.1, None, 60),
        ):
            for boss in side_view(segment.plastic, y).decompose():
                (outline,) = boss.hull().to_polygons()
                girth = np.linalg.norm(outline - np.roll(outline, 1, axis=0), axis=1).sum()
                yield FitResult(what, 100 * (girth / inside - 1), "%", low, high, segment.name)
        proud = bounds(segment.plastic)[0, 2] - bounds(segment.named("tread"))[0, 2]
        yield FitResult("proud of the belly", proud, "mm", low=0.6, where=segment.name)


def floor(robot: Assembly) -> Iterator[FitResult]:
    """Only treads touch the floor as a corner of the ring rolls over it."""
    corners = {**robot.joints, "latch": (robot.kinds["head"], robot.kinds["tail"])}
    for name, (rear, front) in corners.items():
        treads, others = (_corner(rear, front, treads) for treads in (True, False))
        for tilt in range(0, 91, 5):
            down = curl(tilt)[:3, :3] @ (0, 0, -1)
            clear = (treads @ down).max() - (others @ down).max()
            yield FitResult("above the floor", clear, "mm", low=0, where=f"{name}, {tilt}°")


def _corner(rear: Segment, front: Segment, treads: bool) -> Array:
    """The vertices of the treads, or of the rest, at a joint bent by 90°."""
    pieces = [(piece, np.eye(4)) for piece in rear.pieces]
    pieces += [(piece, joint(90)) for piece in front.pieces]
    chosen = (moved(p.solid, pose) for p, pose in pieces if (p.name == "tread") == treads)
    return np.vstack([mesh(solid)[0] for solid in chosen])


def leads(robot: Assembly) -> Iterator[FitResult]:
    """Each servo's lead reaches the header, by way of the guides, with slack at each joint."""
    sizes, place, power = robot.sizes, robot.layout, ORDER.index("power_link")
    low, high = bounds(robot.segments[power].named("header"))
    plug = np.array([(low[0] + high[0]) / 2, high[1], high[2]])
    stub = np.array([place.case_x[0] - 3, place.stub_y, 0])
    top = place.case_z[1] + 0.05
    ribbon = box((at.BULKHEAD[1] + 0.5, place.case_x[0]), (place.stub_y, 5), (top, top + LEAD))
    for index, segment in enumerate(robot.segments[:-1]):
        yield no_overlap("way over the tab, overlap", ribbon, segment.whole, segment.name)
        # Up from the stub, over the back and down to the guide; then along, and up to the plug.
        route = 2 * at.DECK + at.LEAD_Y - stub[1]
        route += np.abs(plug - (stub[0] + (index - power) * at.PITCH, at.LEAD_Y, 0)).sum()
        needed = route + SLACK * abs(index - power)
        extension = sizes.extensions.length * (index + 1 in sizes.extensions.servos)
        spare = sizes.servo.lead + extension - needed
        yield FitResult("to spare", spare, "mm", low=0, where=f"servo {index + 1}")
