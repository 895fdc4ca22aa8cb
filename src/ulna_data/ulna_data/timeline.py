"""One time line for a bag: its messages' own stamps, and their arrival where the stamps fail."""

from bisect import bisect_right
from typing import NamedTuple

WALL_CLOCK = 10**18
"""ns. A stamp beyond this is a date. Simulated time starts at zero, and may run at any speed."""
STEP_BACK, STEP_AHEAD = 250_000_000, 500_000_000
"""ns by which a clock must step to be told from messages that are merely late."""
IN_FLIGHT = 2 * 10**9
"""ns. A stamp that is further than this from its arrival is on another clock."""
_DRIFT = 20_000_000
"""ns by which the stamps may drift from the arrivals before another knot is made."""


class _Knot(NamedTuple):
    offset: int
    """The time less the arrival."""
    correction: int
    """The time less the stamp. It changes at each step of the clock."""


class StreamClock:
    """Watches a stream that is not the one followed, for a fault of its own clock alone."""

    def __init__(self) -> None:
        self._time = self._stamp = self._repeats = 0
        self._failed = False

    def fails(self, stamp: int, time: int) -> bool:
        """Take a message's stamp and time, and return whether they have stepped back or frozen."""
        self._repeats = self._repeats + 1 if stamp == self._stamp > WALL_CLOCK else 0
        self._failed |= time < self._time - STEP_BACK
        self._stamp, self._time = stamp, time
        return self._failed or self._repeats > 1


class Timeline:
    """Follows the clock of one stream, given to `add`, and places any message on it. All in ns."""

    def __init__(self) -> None:
        self.steps: list[tuple[int, int]] = []
        """When each step of the clock arrived, and its size."""
        self._arrivals: list[int] = []
        self._knots: list[_Knot] = []
        self._first = self._stamp = self._arrival = self._highest = self._count = 0

    def add(self, stamp: int, arrival: int) -> None:
        """Take the stream's next message."""
        if stamp <= 0 or arrival < self._arrival:
            return
        correction = self._knots[-1].correction if self._knots else 0
        # Delay only ever lowers a stamp's lead over its arrival, so a new high is a step.
        ahead = stamp > WALL_CLOCK and stamp - arrival > self._highest + STEP_AHEAD
        stepped = bool(self._knots) and (ahead or stamp < self._stamp - STEP_BACK)
        if stepped:
            size = (stamp - self._stamp) - (arrival - self._arrival)
            self.steps.append((arrival, size))
            correction -= size
        knot = _Knot(stamp + correction - arrival, correction)
        fresh = stepped or not self._knots
        if fresh or abs(knot.offset - self._knots[-1].offset) > _DRIFT:
            self._arrivals.append(arrival)
            self._knots.append(knot)
        self._highest = stamp - arrival if fresh else max(self._highest, stamp - arrival)
        self._first, self._count = self._first or stamp, self._count + 1
        self._stamp, self._arrival = stamp, arrival

    def by_stamp(self, stamp: int, arrival: int) -> int | None:
        """Return a message's time, or None if its stamp is zero, frozen or on another clock."""
        if stamp <= 0 or (stamp == self._first and self._frozen):
            return None
        knot = self._knot(arrival)
        if abs(stamp + knot.correction - arrival - knot.offset) < STEP_BACK:
            return stamp + knot.correction
        edges = arrival - IN_FLIGHT, arrival + IN_FLIGHT
        earliest, latest = map(self.by_arrival, edges)
        times = (stamp + self._knot(at).correction for at in (arrival, *edges))
        fitting = (time for time in times if earliest - STEP_AHEAD < time < latest + STEP_AHEAD)
        return min(fitting, key=lambda time: abs(time - arrival - knot.offset), default=None)

    def by_arrival(self, arrival: int) -> int:
        """Return the time of the stream's own message that arrived then."""
        return arrival + self._knot(arrival).offset

    @property
    def _frozen(self) -> bool:
        return self._count > 1 and self._stamp == self._first and not self.steps

    def _knot(self, arrival: int) -> _Knot:
        if not self._knots or self._frozen:
            return _Knot(0, 0)
        return self._knots[max(bisect_right(self._arrivals, arrival) - 1, 0)]
