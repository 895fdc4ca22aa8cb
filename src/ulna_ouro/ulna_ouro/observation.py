"""What a policy sees. The simulation and the real robot both build it here."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ulna_core.errors import HardwareError
from ulna_core.geometry import Array
from ulna_core.sensors import BatteryReading, ImuReading, Reading

Floats: TypeAlias = NDArray[np.float32]

FRAME_SIZE = 22
HISTORY = 3
OBSERVATION_SIZE = HISTORY * FRAME_SIZE
BOUND = 4.0
"""No number of a frame is larger than this."""
_G, _RATE_SCALE, _CURRENT_SCALE, _CURRENT_CAP = 9.81, 5.0, 3.0, 3.2


@dataclass(frozen=True, slots=True, eq=False)
class Readings:
    """All that the robot can feel. It has no joint encoders."""

    head: ImuReading
    mid: ImuReading
    current: float
    latched: bool

    @classmethod
    def from_readings(cls, sensors: Mapping[str, Reading]) -> "Readings":
        """From the `sensors` of a back end's state."""
        match [sensors.get(name) for name in ("imu/head", "imu/mid", "battery", "latch")]:
            case [ImuReading() as head, ImuReading() as mid, BatteryReading() as pack, bool(shut)]:
                if math.isfinite(pack.current):
                    return cls(head, mid, pack.current, shut)
        raise HardwareError(
            "playing needs both IMUs, the current sensor and the latch: `ulna doctor` finds a "
            "silent one. With sim_node:=true none reaches a controller"
        )


def frame(senses: Readings, action: Array) -> Floats:
    """The 22 numbers: accelerations, rates (the head's first), current, latch, the last action."""
    parts = (
        senses.head.acceleration / _G,
        senses.mid.acceleration / _G,
        senses.head.angular_velocity / _RATE_SCALE,
        senses.mid.angular_velocity / _RATE_SCALE,
        (min(senses.current, _CURRENT_CAP) / _CURRENT_SCALE, float(senses.latched)),
        action,
    )
    return np.concatenate(parts).clip(-BOUND, BOUND).astype(np.float32)


class FrameStack:
    """The last three frames, oldest first. The first frame stands in for those before it."""

    def __init__(self) -> None:
        self._frames: deque[Floats] = deque(maxlen=HISTORY)

    def add(self, newest: Floats) -> Floats:
        """Returns the observation."""
        self._frames.extend([newest] * (1 if self._frames else HISTORY))
        return np.concatenate(self._frames)
