"""Finding the operator's wrist: the point, fixed to the controller, that a twist leaves still."""

from collections.abc import Sequence

import numpy as np

from ulna_core import CommandRefused
from ulna_core.geometry import rotation_from_quaternion
from ulna_teleop.protocol import Tracked
from ulna_teleop.vectors import Vec, vec

SECONDS = 5.0
MIN_SAMPLES = 30
MIN_SPREAD = 0.12
"""rad, rms, by which the least-moved direction of the controller must have swung."""
MAX_RESIDUAL = 0.015
MAX_OFFSET = 0.2


def fit_pivot(poses: Sequence[Tracked]) -> tuple[Vec, float]:
    """The offset o that minimises Σ |Δp_i + ΔR_i o|², and the rms residual in metres.

    Δ is the difference from the mean. Raises `CommandRefused` if the motion does not pin o down.
    """
    if len(poses) < MIN_SAMPLES:
        raise CommandRefused("the controller was seen too seldom; keep it in view of the headset")
    positions = np.array([pose.position for pose in poses])
    rotations = np.array([rotation_from_quaternion(pose.rotation) for pose in poses])
    swings = (rotations - rotations.mean(axis=0)).reshape(-1, 3)
    shifts = (positions - positions.mean(axis=0)).ravel()
    offset, _, _, spreads = np.linalg.lstsq(swings, -shifts, rcond=None)
    if spreads[-1] / np.sqrt(len(poses)) < MIN_SPREAD:
        raise CommandRefused("the hand turned too little; turn it up and down, sideways, and round")
    residual = float(np.linalg.norm(swings @ offset + shifts) / np.sqrt(len(poses)))
    if residual > MAX_RESIDUAL:
        raise CommandRefused(
            f"the wrist moved by {residual * 1e3:.0f} mm; rest your forearm on something"
        )
    if (distance := np.linalg.norm(offset)) > MAX_OFFSET:
        raise CommandRefused(
            f"the pivot is {distance * 100:.0f} cm away; turn the wrist, not the elbow"
        )
    return vec(offset), residual
