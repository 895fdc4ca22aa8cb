"""Whether a page's frames are live. Its clock and ours are compared only by how they advance."""

import math

SILENCE = 0.2
"""s. A longer gap holds the arm, and a frame that is later than this is dropped."""
CLOCK_DRIFT = 1e-3
STEADY_FOR, STEADY_WITHIN = 1.0, 0.1


class Punctuality:
    """A frame's lateness is its transit time beyond the shortest seen.

    A backlog arrives ever less late, and a choked link ever more. Lateness that stays the same
    for a second is neither, but a clock that has stepped, as a headset's does in its sleep.
    """

    def __init__(self) -> None:
        self._shortest, self._last = math.inf, 0.0
        self._run = (0.0, math.inf)
        """When the transit time last changed, and to what."""

    def is_late(self, sent: float, now: float) -> bool:
        """Return whether a frame is stale. `sent` is on the page's clock, in seconds."""
        transit = now - sent
        if abs(transit - self._run[1]) > STEADY_WITHIN:
            self._run = (now, transit)
        self._shortest = min(self._shortest + CLOCK_DRIFT * (now - self._last), transit)
        self._last = now
        if transit - self._shortest > SILENCE and now - self._run[0] > STEADY_FOR:
            self._shortest = transit
        return transit - self._shortest > SILENCE
