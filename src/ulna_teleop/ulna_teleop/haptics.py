"""What the hand feels: the grasp, the arm's trouble or a near contact, whichever is strongest."""

import math

from ulna_client import Status
from ulna_teleop.ik import Trouble
from ulna_teleop.settings import Settings
from ulna_teleop.vectors import ramp

TROUBLE_STRENGTH = 0.6
"""Below a firm grasp's, so that the two can be told apart."""
SINGULARITY_FELT = 0.6
CONTACT_FELT = 0.012
"""m. A little beyond the distance at which the guard reports, so that its first word is felt."""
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
    """Return the vibration for a limit, the edge of reach or a singularity, from 0 to 1."""
    singular = ramp(trouble.singularity, SINGULARITY_FELT, 1.0)
    return TROUBLE_STRENGTH * max(trouble.limit, trouble.reach, singular)


def contact_intensity(status: Status) -> float:
    """Return the vibration for the guard's nearest contact, which grows as the gap closes."""
    if status.blocked:
        return TROUBLE_STRENGTH
    gap = status.contact.distance if status.contact else math.inf
    return TROUBLE_STRENGTH * ramp(gap, CONTACT_FELT, 0.0)


class Haptics:
    """The pulse's strength, from 0 to 1, through one squeeze."""

    def __init__(self) -> None:
        self._level = self._speed = 0.0

    def update(
        self,
        torque: float,
        speed: float,
        trouble: Trouble,
        settings: Settings,
        dt: float,
        contact: float = 0.0,
    ) -> float:
        """Return the strength after `dt` seconds, from the jaw's N m and rad/s."""
        self._speed = max(abs(speed), self._speed * math.exp(-dt / SPEED_MEMORY))
        wanted = max(
            grasp_intensity(torque, self._speed, settings), trouble_intensity(trouble), contact
        )
        self._level += (wanted - self._level) * -math.expm1(-dt / SMOOTHING)
        return self._level * settings.haptic_strength if self._level >= FAINTEST else 0.0
