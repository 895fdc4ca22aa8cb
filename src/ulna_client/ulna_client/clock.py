"""Wall time, and time that passes only when someone waits."""

import time


class Clock:
    """The monotonic clock."""

    real_time = True
    """Whether time passes by itself. If not, nothing may depend on how long computing takes."""

    def now(self) -> float:
        """Return the time in seconds, from an arbitrary start."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        """Wait for `seconds`. A negative time returns at once."""
        time.sleep(max(seconds, 0.0))


class SteppedClock(Clock):
    """A clock that starts at zero, and that only `sleep` advances."""

    real_time = False

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        """Return the seconds slept so far."""
        return self._now

    def sleep(self, seconds: float) -> None:
        """Advance by `seconds`, and return at once."""
        self._now += max(seconds, 0.0)
