"""One pair of gains for every joint, which inertia weighting makes possible."""

from dataclasses import dataclass

from ulna_core import CommandRefused

FREQUENCY_RANGE = (1.0, 200.0)
DAMPING_RANGE = (0.1, 5.0)
_DELAY_LIMIT = 0.647
"""A critically damped loop goes unstable when natural frequency times delay reaches this."""


@dataclass(frozen=True)
class Gains:
    """e'' + kd e' + kp e = 0, with kp = wn² and kd = 2 ζ wn."""

    natural_frequency: float = 50.0
    damping_ratio: float = 1.0

    def __post_init__(self) -> None:
        ranges = {"natural_frequency": FREQUENCY_RANGE, "damping_ratio": DAMPING_RANGE}
        for name, (low, high) in ranges.items():
            if not low <= getattr(self, name) <= high:
                raise CommandRefused(
                    f"{name} must be from {low:g} to {high:g}, not {getattr(self, name)}"
                )

    @property
    def kp(self) -> float:
        """The proportional gain, 1/s²."""
        return self.natural_frequency**2

    @property
    def kd(self) -> float:
        """The derivative gain, 1/s."""
        return 2 * self.damping_ratio * self.natural_frequency

    def highest_frequency(self, delay: float) -> float:
        """The natural frequency that a loop delay of `delay` seconds allows at this damping."""
        return _DELAY_LIMIT / delay * min(self.damping_ratio, 1 / self.damping_ratio)

    def softened_for(self, delay: float) -> "Gains":
        """These gains, or lower ones that would stand two and a half times the delay."""
        safe = max(round(self.highest_frequency(delay) / 2.5), FREQUENCY_RANGE[0])
        return Gains(float(min(self.natural_frequency, safe)), self.damping_ratio)
