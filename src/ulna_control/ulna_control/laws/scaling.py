"""Fitting a vector inside per-joint bounds without bending the path.

Clipping each joint alone would change the direction of motion, so the arm's joints are scaled
together. The gripper is left out of that: a jaw that is blocked must not slow the arm.
"""

import operator

import numpy as np

from ulna_core.geometry import Array


def clip(values: Array, low: Array | float, high: Array | float) -> Array:
    """As `np.clip`, in half the time for short arrays."""
    return np.minimum(np.maximum(values, low), high)


def fits(values: Array, bounds: Array) -> bool:
    """Whether each is within +-bounds, which NaN is not. Plain floats beat NumPy at this size."""
    return all(map(operator.le, map(abs, values.tolist()), bounds.tolist()))


def scale_into(values: Array, bounds: Array, gripper: int | None) -> Array:
    """s values, with the largest s <= 1 that keeps each within +-bounds."""
    if fits(values, bounds):
        return values
    excess = (np.abs(values) / bounds).tolist()
    if gripper is None:
        scaled: Array = values / max(excess)
        return scaled
    own, excess[gripper] = excess[gripper], 1.0
    scaled = values / max(excess)
    scaled[gripper] = values[gripper] / max(own, 1.0)
    return scaled


def scale_on_top(base: Array, extra: Array, bounds: Array, gripper: int | None) -> Array:
    """base + s extra, with the largest s in [0, 1] that keeps the sum within +-bounds."""
    room = np.maximum(bounds - base * np.sign(extra), 1e-9)
    return base + scale_into(extra, room, gripper)
