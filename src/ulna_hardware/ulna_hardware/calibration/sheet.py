"""The printed sheet for `ulna trim`, and the zeros that touches of its marks give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

FOOTPRINT = (-31.0, 64.6, 55.5)
"""The SO-101's base, in mm of its own frame: its back, its front, and half its width."""
TABLE = -0.0024
"""The height of the base's underside, m."""
FINGERTIP = 0.0063
"""From the TCP along the fingers to the end of the fixed one, m."""
MARKS = {
    "A": (130, 0),
    "B": (230, 0),
    "C": (230, 85),
    "D": (230, -85),
    "E": (130, 85),
    "F": (130, -85),
}
"""Forward and to the left, in mm of the base's frame."""
STEEP, LEANING_OUT, LEANING_IN = (
    "pointing straight down",
    "pointing away from the base, as flat as they go",
    "tilted back towards the base",
)
TOUCHES = (
    *((mark, STEEP) for mark in "ABCD"),
    *((mark, LEANING_OUT) for mark in "BCD"),
    *((mark, LEANING_IN) for mark in "AEF"),
)
"""Each mark, and how the fingers stand on it. Different postures tell the joints apart."""


class ZeroFit(NamedTuple):
    """What to add to each joint's reading and its standard error, in rad; RMS misses in m."""

    corrections: Array
    errors: Array
    before: float
    after: float


def mark_position(mark: str) -> Array:
    """Return where a mark is in the base's frame, in m."""
    return np.array([*(np.array(MARKS[mark]) / 1000), TABLE])


def fit_zeros(
    robot: RobotConfig, joints: Sequence[int], readings: Array, marks: Array, reach: float
) -> ZeroFit:
    """Fit the zeros of `joints`, so that a point `reach` m beyond the TCP meets each mark."""
    model, corrections, misses = Model(robot), np.zeros(robot.dof), []
    for _ in range(8):
        rows, gaps = [], []
        for reading, mark in zip(readings + corrections, marks, strict=True):
            pose, jacobian = model.pose(reading), model.jacobian(reading)
            lever = reach * pose.rotation[:, 2]
            rows.append((jacobian[:3] + np.cross(jacobian[3:].T, lever).T)[:, joints])
            gaps.append(mark - pose.position - lever)
        slopes, gap = np.vstack(rows), np.concatenate(gaps)
        misses.append(float(np.sqrt(gap @ gap / len(marks))))
        corrections[joints] += np.linalg.lstsq(slopes, gap)[0]
    errors, variance = np.zeros(robot.dof), gap @ gap / (len(gap) - len(joints))
    errors[joints] = np.sqrt(
        variance * np.diag(np.linalg.inv(slopes.T @ slopes + 1e-12 * np.eye(len(joints))))
    )
    return ZeroFit(corrections, errors, misses[0], misses[-1])


def sheet_svg() -> str:
    """Return the sheet at its true size, which fits A4 and Letter paper."""
    back, front, half = FOOTPRINT
    top, label = 240, 'stroke="none" fill="black"'
    parts = [
        '<rect x="-105" y="0" width="210" height="279" stroke="none" fill="white"/>',
        f'<rect x="{-half}" y="{top - front:g}" width="{2 * half:g}" height="{front - back:g}"/>',
        f'<path d="M0 {top - front:g}v-20M-50 60h100M-50 57v6M50 57v6"/>',
        f'<text y="55" {label}>Print at 100%. This line is 100 mm.</text>',
        f'<text y="{top - 20}" {label}>Clamp the base here, so that</text>',
        f'<text y="{top - 13}" {label}>it just fills this box, facing the marks.</text>',
    ]
    for name, (forward, left) in MARKS.items():
        x, y = -left, top - forward
        parts.append(f'<path d="M{x - 5} {y}h10M{x} {y - 5}v10"/><circle cx="{x}" cy="{y}" r="2"/>')
        parts.append(f'<text x="{x + 6}" y="{y + 8}" {label}>{name}</text>')
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="210mm" height="279mm" '
        'viewBox="-105 0 210 279" fill="none" stroke="black" stroke-width="0.3" '
        'font-family="sans-serif" font-size="5" text-anchor="middle">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )
