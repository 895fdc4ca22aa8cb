"""Fitting a vector inside per-joint bounds without bending the path.

Clipping each joint alone would change the direction of motion, so the arm's joints are scaled
together. The gripper is left out of that: a jaw that is blocked must not slow the arm.

The vectors are lists, since at this size a NumPy call costs more than the whole loop.
"""

from typing import TypeAlias

Floats: TypeAlias = list[float]


def clamp(value: float, low: float, high: float) -> float:
    """Return the number from `low` to `high` that is nearest to `value`."""
    return low if value < low else high if value > high else value


def clip(values: Floats, low: Floats, high: Floats) -> Floats:
    """Return each value, clamped to its own bounds."""
    return [clamp(values[i], low[i], high[i]) for i in range(len(values))]


def largest(values: Floats, without: int | None = None) -> float:
    """Return the largest magnitude, leaving out the one at the index `without`."""
    most = 0.0
    for i, value in enumerate(values):
        if abs(value) > most and (without is None or i != without):
            most = abs(value)
    return most


def fits(values: Floats, bounds: Floats) -> bool:
    """Return whether each is within +-bounds, which NaN is not."""
    return all(abs(values[i]) <= bounds[i] for i in range(len(values)))


def scale_into(values: Floats, bounds: Floats, gripper: int | None) -> Floats:
    """Return s values, with the largest s <= 1 that keeps each within +-bounds."""
    if fits(values, bounds):
        return values
    excess = [abs(values[i]) / bounds[i] for i in range(len(values))]
    together = max(largest(excess, gripper), 1.0)
    scaled = [value / together for value in values]
    if gripper is not None:
        scaled[gripper] = values[gripper] / max(excess[gripper], 1.0)
    return scaled


def scale_on_top(base: Floats, total: Floats, bounds: Floats, gripper: int | None) -> Floats:
    """Return base + s (total - base), with the largest s in [0, 1] that is within +-bounds."""
    count = len(base)
    extra = [total[i] - base[i] for i in range(count)]
    room = [max(bounds[i] - (base[i] if extra[i] > 0 else -base[i]), 1e-9) for i in range(count)]
    extra = scale_into(extra, room, gripper)
    return [base[i] + extra[i] for i in range(count)]
