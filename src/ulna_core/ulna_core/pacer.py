"""Keeping simulated time in step with a clock."""

from ulna_core.errors import CommandRefused

MAX_BACKLOG = 0.1
"""Seconds of the clock that are caught up after a hiccup. More would make the robot leap."""
MIN_SPEED, MAX_SPEED = 0.01, 100.0


class Pacer:
    """Says how many steps of `period` are due, at `speed` simulated seconds a second."""

    def __init__(self, period: float, speed: float = 1.0) -> None:
        self.period = period
        self.paused = False
        self.set_speed(speed)
        self._last: float | None = None
        self._owed = self._late = 0.0
        self.lost = 0.0
        """Seconds of the clock that have been given up, because steps were put off too long."""

    def set_speed(self, speed: float) -> None:
        """Set the simulated seconds for each second of wall time."""
        if not MIN_SPEED <= speed <= MAX_SPEED:
            raise CommandRefused(
                f"speed must be from {MIN_SPEED:g} to {MAX_SPEED:g}, not {speed:g}"
            )
        self.speed = speed

    def due(self, now: float) -> int:
        """Return how many steps are due at wall time `now` (s)."""
        elapsed = 0.0 if self._last is None else now - self._last
        self._last = now
        late, self._late = self._late, 0.0
        if not self.paused:
            backlog = min(max(elapsed, 0.0), MAX_BACKLOG) + late
            self._owed += min(backlog, MAX_BACKLOG) * self.speed / self.period
            self.lost += max(backlog - MAX_BACKLOG, 0.0)
        steps = int(self._owed + 1e-6)  # whatever the rounding, 0.5 s are 500 steps
        self._owed -= steps
        return steps

    def put_off(self, steps: int) -> None:
        """Have steps that were due, and not taken, fall due again as far as the backlog allows."""
        self._late = steps * self.period / self.speed

    def step_once(self) -> None:
        """Let one step of a paused simulation fall due."""
        if not self.paused:
            raise CommandRefused("the simulation is running: call sim/pause first")
        self._owed += 1
