"""The scripted motions. Each gives the eight joint angles at a time in seconds."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ulna_core.geometry import Array
from ulna_ouro.dimensions import JOINTS, RING_ANGLE

Gait: TypeAlias = Callable[[float], Array]

_NUMBER = np.arange(1, len(JOINTS) + 1)


def wave(time: float) -> Array:
    """Crawl: a wave five joints long runs from tail to head, 1.2 times a second."""
    return 0.55 * np.sin(2 * np.pi * (1.2 * time - _NUMBER / 5))


def cobra(time: float) -> Array:
    """Raise the head, then nod."""
    angles = min(time, 1.0) * np.array([0, 0, 0, 0, 0, 0.9, 0.5, -0.7])
    if time > 1.2:
        angles[-1] += 0.35 * np.sin(4 * time)
    return angles


def bite(time: float) -> Array:
    """Curl up in pairs of joints from both ends, a little beyond the ring."""
    turn = np.minimum(_NUMBER, _NUMBER[::-1]) - 1
    return 1.12 * RING_ANGLE * np.clip(time / 0.6 - turn, 0, 1)


def startle(time: float) -> Array:
    """Tear the latch open, drop flat and shiver."""
    if time < 0.6:
        return np.array([1.45, 1.45, 1.45, -0.6, -0.6, 1.45, 1.45, 1.45])
    shiver = 0.15 * np.sin(18 * time) * np.exp(-4 * (time - 1)) if time >= 1 else 0.0
    return np.full(len(JOINTS), shiver)


GAITS: dict[str, Gait] = {gait.__name__: gait for gait in (wave, cobra, bite, startle)}
