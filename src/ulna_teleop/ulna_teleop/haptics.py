"""What the hand feels: the grasp, or the arm's trouble, whichever is stronger."""

import math

from ulna_teleop.ik import Trouble
from ulna_teleop.settings import Settings
from ulna_teleop.vectors import ramp

TROUBLE_STRENGTH = 0.6
"""Below a firm grasp's, so that the two can be told apart."""
SINGULARITY_FELT = 0.6
FAINTEST = 0.05
SMOOTHING = 0.03
SPEED_MEMORY = 0.1
"""s. Starting the jaw takes torque before it shows as speed, and states come a little late."""


def grasp_intensity(torque: float, speed: float, settings: Settings) -> float:
    """A ramp from θ = threshold + k |speed| to the full torque. A free jaw stays under θ."""
    threshold = settings.grasp_threshold + settings.grasp_speed_term * abs(speed)
    if threshold >= settings.grasp_full:
        return 0.0
    return ramp(abs(torque), threshold, settings.grasp_full)


def trouble_intensity(trouble: Trouble) -> float:
    singular = ramp(trouble.singularity, SINGULARITY_FELT, 1.0)
    return TROUBLE_STRENGTH * max(trouble.limit, trouble.reach, singular)


class Haptics:
    """The pulse's strength, from 0 to 1, through one squeeze."""

    def __init__(self) -> None:
        self._level = self._speed = 0.0

    def update(
        self, torque: float, speed: float, trouble: Trouble, settings: Settings, dt: float
    ) -> float:
        self._speed = max(abs(speed), self._speed * math.exp(-dt / SPEED_MEMORY))
        wanted = max(grasp_intensity(torque, self._speed, settings), trouble_intensity(trouble))
        self._level += (wanted - self._level) * -math.expm1(-dt / SMOOTHING)
        return self._level * settings.haptic_strength if self._level >= FAINTEST else 0.0
