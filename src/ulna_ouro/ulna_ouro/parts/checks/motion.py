"""Checks of the robot in motion: each joint's sweep and stop, and whole poses."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from manifold3d import Manifold

from ulna_ouro.act import perform
from ulna_ouro.dimensions import HEAD, JOINTS, RING_ANGLE, TAIL
from ulna_ouro.parts.assembly import Assembly, Segment, frames, joint
from ulna_ouro.parts.checks.finding import TOUCH, FitResult, apart, first_touch, no_overlap
from ulna_ouro.parts.checks.springs import spring_rate
from ulna_ouro.parts.solids import moved, overlap
from ulna_ouro.playback import plant_for
from ulna_ouro.policy import find_policy

SWEEP = (*range(-69, 88, 3), 88)
"""Degrees."""
_REPLAY_PERIODS = 5


def sweep(robot: Assembly) -> Iterator[FitResult]:
    """Each joint, fully fitted, turns through its commanded range and beyond."""
    for name, (rear, front) in robot.joints.items():
        # The horn and the pivot are meant to touch what they turn on.
        fixed, turning = rear.without("pivot"), front.without("horn", "horn screw")
        for angle in SWEEP:
            pose, where = joint(angle), f"{name}, {angle}°"
            yield no_overlap("overlap", rear.whole, moved(front.whole, pose), where)
            gap = fixed.min_gap(moved(turning, pose), 0.5)
            yield FitResult("gap", gap, "mm", low=0, where=where)


def _contact(fixed: Manifold, turning: Manifold, start: float, end: float) -> float:
    return first_touch(lambda a: overlap(fixed, moved(turning, joint(a))) > TOUCH, start, end, 2)


def stop_angle(rear: Segment, front: Segment) -> float:
    """Return the angle at which two printed parts meet, in degrees."""
    return _contact(rear.plastic, front.plastic, 76, 110)


def _bought_contact(rear: Segment, front: Segment, start: float, end: float) -> float:
    """The first angle at which a bought piece of either segment is touched."""
    behind, before = (s.without(s.name, "contact") for s in (rear, front))
    return min(
        _contact(behind, front.whole, start, end), _contact(rear.whole, before, start, end), key=abs
    )


def end_stop(robot: Assembly) -> Iterator[FitResult]:
    """Plastic meets plastic just beyond the commanded range."""
    for name, (rear, front) in robot.joints.items():
        yield FitResult("first contact", stop_angle(rear, front), "°", 88.5, 90, name)


def electronics(robot: Assembly) -> Iterator[FitResult]:
    """Nothing bought is touched before the stop, even when stall torque bends the springs."""
    for name, (rear, front) in robot.joints.items():
        upwards = _bought_contact(rear, front, 76, 120)
        yield FitResult("first touched", upwards, "°", low=90, where=name)
        downwards = _contact(rear.whole, front.whole, -60, -120)
        yield FitResult("downwards, anything", downwards, "°", high=-73, where=name)
        bend = spring_rate(front, robot.sizes.plastic.modulus).stall_deg
        stop = joint(stop_angle(rear, front) - 0.1)
        for behind in (-bend, bend):
            # In the frame of the rear body, it is the rear yoke that moves.
            fixed = moved(rear.bent(behind), rear.flex(-behind))
            body = moved(front.body, stop @ front.flex(bend))
            yield from apart("springs bent, ", fixed, body, name)


def _pose(
    robot: Assembly, degrees: Sequence[float], where: str, simulated: bool
) -> Iterator[FitResult]:
    placed = [moved(s.whole, f) for s, f in zip(robot.segments, frames(degrees), strict=True)]
    for i, j in combinations(range(len(placed)), 2):
        swept = j == i + 1 and SWEEP[0] <= degrees[i] <= SWEEP[-1]
        # The simulated latch is soft, and lets the ends pass through each other as it closes.
        if not (simulated and (swept or (i, j) == (TAIL, HEAD))):
            yield no_overlap("overlap", placed[i], placed[j], f"{where}, segments {i} and {j}")


def poses(robot: Assembly) -> Iterator[FitResult]:
    """No two segments overlap when the robot lies flat, or is closed as a ring."""
    for what, angle in (("flat", 0.0), ("ring", math.degrees(RING_ANGLE))):
        yield from _pose(robot, [angle] * len(JOINTS), what, simulated=False)


def replay(robot: Assembly) -> Iterator[FitResult]:
    """No two segments overlap in the simulated act, sampled ten times a second.

    Neighbours are left to `sweep` while their joint is within its range.
    """
    for where, degrees in _act():
        yield from _pose(robot, degrees, where, simulated=True)


@cache
def _act() -> list[tuple[str, list[float]]]:
    plant, samples = plant_for("wave"), []

    def watch(scene: str) -> None:
        samples.append((f"{scene} at {plant.time:.1f} s", np.degrees(plant.bend).tolist()))

    perform(plant, find_policy("bite"), find_policy("roll"), watch)
    return samples[::_REPLAY_PERIODS]
