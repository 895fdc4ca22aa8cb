"""The leaf springs, by beam theory on the sections of the solid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ulna_ouro.dimensions import STALL_TORQUE
from ulna_ouro.parts.assembly import Assembly, Segment
from ulna_ouro.parts.checks.finding import FitResult, apart
from ulna_ouro.parts.layout import LEAVES

_SECTIONS = 52


@dataclass(frozen=True)
class SpringRate:
    """A link's pair of leaves: their `rate` in N m/rad, and peak `stress` in MPa at stall."""

    rate: float
    stress: float

    @property
    def stall_deg(self) -> float:
        """How far a stalled servo bends them."""
        return math.degrees(STALL_TORQUE / self.rate)


@lru_cache(maxsize=8)
def spring_rate(segment: Segment, modulus: float) -> SpringRate:
    """Integrate 1/EI along the leaves, with the yoke and the body rigid. `modulus` is in MPa."""
    standing = segment.leaves.rotate((0, -90, 0))  # x is now up, and z along -x
    step = (LEAVES[1] - LEAVES[0]) / _SECTIONS
    compliance, stress = 0.0, 0.0
    for x in LEAVES[0] + step * (np.arange(_SECTIONS) + 0.5):
        rings = standing.slice(x).to_polygons()
        (z0, y0), (z1, y1) = np.vstack(rings).T, np.vstack([np.roll(r, -1, 0) for r in rings]).T
        cross = z0 * y1 - z1 * y0
        area = cross.sum() / 2
        centre = ((z0 + z1) * cross).sum() / (6 * area)
        second_moment = ((z0**2 + z0 * z1 + z1**2) * cross).sum() / 12 - area * centre**2
        compliance += step / (modulus * second_moment)
        stress = max(stress, 1000 * STALL_TORQUE * np.abs(z0 - centre).max() / second_moment)
    return SpringRate(float(0.001 / compliance), float(stress))


def spring(robot: Assembly) -> Iterator[FitResult]:
    """The leaves have the right rate, a safe stress and room to bend, and nothing bridges them."""
    for name, segment in robot.kinds.items():
        if name == "tail":
            continue
        found = spring_rate(segment, robot.sizes.plastic.modulus)
        yield FitResult("rate", found.rate, "N m/rad", 1.0, 1.6, name)
        yield FitResult("stress at stall", found.stress, "MPa", high=25, where=name)
        yield FitResult("blocks without the leaves", len(segment.blocks), "", 2, 2, name)
        for degrees in np.array([-1.5, 0, 1.5]) * found.stall_deg:
            body = segment.body.transform(segment.flex(degrees)[:3])
            yield from apart("at 1.5 × stall, ", segment.yoke, body, f"{name}, {degrees:+.0f}°")
