"""Who publishes on a JointState topic. A bag does not say, so they are told by their joints."""

from collections import Counter
from collections.abc import Sequence

FLICKER, FLICKERS = 0.05, 3
"""rad out and back within two messages, and how often it must happen to be no accident."""


class JointPublishers:
    """Give it each message of one topic, in the order of their arrival."""

    def __init__(self) -> None:
        self._counts: Counter[frozenset[str]] = Counter()
        self._recent: dict[str, tuple[float, float]] = {}
        self._flickers: Counter[str] = Counter()

    def add(self, names: Sequence[str], positions: Sequence[float]) -> None:
        """Take one message's joints. One without a position for each is passed over."""
        if not names or len(names) != len(positions):
            return
        self._counts[frozenset(names)] += 1
        for name, now in zip(names, positions, strict=True):
            before, last = self._recent.get(name, (now, now))
            if abs(last - before) > FLICKER and abs(now - before) < abs(last - before) / 4:
                self._flickers[name] += 1
            self._recent[name] = last, now

    @property
    def names(self) -> list[str]:
        """Every joint, in the order of its first mention."""
        return list(self._recent)

    @property
    def groups(self) -> list[frozenset[str]]:
        """The joints of each publisher, from the busiest down."""
        return [group for group, _ in self._counts.most_common()]

    @property
    def disputed(self) -> list[str]:
        """The joints that flicker between two values, as they do when two sources disagree."""
        return [name for name in self._recent if self._flickers[name] >= FLICKERS]
