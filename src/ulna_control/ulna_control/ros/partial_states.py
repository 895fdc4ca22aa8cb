"""Joint states from several publishers, as when an arm and its gripper have a driver each."""

import math
from collections.abc import Sequence

from sensor_msgs.msg import JointState

from ulna_core import CommandRefused

_FIELDS = ("position", "velocity", "effort")


class PartialStates:
    """Keeps the newest values of each joint in `names`, whichever message brought them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._values: dict[str, list[float]] = {}
        self._heard_at: dict[str, float] = {}

    def take(self, message: JointState, now: float) -> bool:
        """Keep what a message says. Return whether it names any of the joints."""
        columns = [getattr(message, key) or [math.nan] * len(message.name) for key in _FIELDS]
        ours = [(index, name) for index, name in enumerate(message.name) if name in self._names]
        for key, values in zip(_FIELDS, columns, strict=True):
            if ours and len(values) != len(message.name):
                raise CommandRefused(
                    f"{len(values)} values of {key} for {len(message.name)} joints"
                )
        for index, name in ours:
            self._values[name], self._heard_at[name] = [column[index] for column in columns], now
        return bool(ours)

    @property
    def missing(self) -> list[str]:
        """The joints that no message has named yet."""
        return [name for name in self._names if name not in self._values]

    def oldest(self) -> tuple[str, float]:
        """Return the joint that has been silent for longest, and when it was last heard of."""
        return min(self._heard_at.items(), key=lambda entry: entry[1])

    def whole(self) -> JointState:
        """Return all joints as one message, with NaN for what a publisher leaves out."""
        columns = map(list, zip(*(self._values[name] for name in self._names), strict=True))
        return JointState(name=self._names, **dict(zip(_FIELDS, columns, strict=True)))
