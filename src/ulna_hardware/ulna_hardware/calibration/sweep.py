"""From the angles that a hand took a joint through, to the values for its servo."""

from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.sts import LAST_TICK, MAX_OFFSET, TICKS_PER_TURN

MIDDLE = 2047


def _shortest(ticks: int) -> int:
    return (ticks + TICKS_PER_TURN // 2) % TICKS_PER_TURN - TICKS_PER_TURN // 2


class Sweep:
    """Follows an encoder across its seam. Readings must be less than half a turn apart."""

    def __init__(self, encoder: int) -> None:
        self._start = self._now = self._lowest = self._highest = encoder

    def add(self, encoder: int) -> None:
        """Take one more reading, in ticks."""
        self._now += _shortest(encoder - self._now)
        self._lowest, self._highest = min(self._lowest, self._now), max(self._highest, self._now)

    @property
    def span(self) -> int:
        """The travel so far, in ticks."""
        return self._highest - self._lowest

    def zeroing(self) -> Zeroing:
        """Centre the range, so that the seam lies opposite it.

        A joint without stops is centred where it was at the start.
        """
        endless = self.span >= LAST_TICK - 1
        centre = self._start if endless else (self._lowest + self._highest) // 2
        # Half a turn is one more than the register's 11 bits hold, and one tick off will do.
        offset = max(_shortest(centre - MIDDLE), -MAX_OFFSET)
        if endless:
            return Zeroing(offset, 0, LAST_TICK)
        low = (centre - offset) % TICKS_PER_TURN - (centre - self._lowest)
        return Zeroing(offset, low, low + self.span)
