"""What becomes of commands that have waited, as in a laptop's sleep or on a busy computer."""

import math
from collections.abc import Callable

from ulna_client import Answer, Command

COMMAND_LIFE = 1.0
"""Seconds after which a command must no longer move or release the robot."""
STALL = 0.25
"""Seconds without a look at the commands that count as a stall."""
DRAIN_TIME = 0.1
"""Seconds after a stall in which what was sent during it is still arriving."""

_HARMLESS = ("stop", "hold", "mode", "gains", "pause", "step", "camera", "ping")
_LIFECYCLE = ("stop", "enable", "disable")


def perished(command: Command, now: float) -> Answer | None:
    """Return the refusal of a command that is too old at `now`, or else None."""
    age = 0.0 if command.issued is None else now - command.issued
    if age <= COMMAND_LIFE or command.op in _HARMLESS or command.op.endswith("_episode"):
        return None
    return Answer("refused", f"it was held up for {age:.1f} s, so it is stale; send it again")


class CommandOrder:
    """Has one robot's commands count in the order in which they were issued."""

    def __init__(self, now: Callable[[], float]) -> None:
        """`now` is the clock of `Command.issued`."""
        self._now = now
        self._said_at = dict.fromkeys(_LIFECYCLE, -math.inf)
        self._warning = (-math.inf, Answer("refused"))

    def execute(self, command: Command, carry_out: Callable[[Command], Answer]) -> Answer:
        """Return the answer of `carry_out`, unless the command is stale or has been overtaken.

        A `stop` is always carried out.
        """
        now = self._now()
        issued = now if command.issued is None else command.issued
        if refusal := perished(command, now):
            return refusal
        for word in _LIFECYCLE if command.op == "disable" else ("stop", "disable"):
            if issued < self._said_at[word] and command.op not in _HARMLESS:
                return Answer("refused", f"a later {word} has overtaken it")
        if command.op == "disable" and issued < self._warning[0]:
            return self._warning[1]  # its sender cannot have read the warning, so it confirms none
        answer = carry_out(command)
        if command.op in _LIFECYCLE and answer.carried_out:
            self._said_at[command.op] = max(self._said_at[command.op], issued)
        elif command.op == "disable":
            self._warning = (self._now(), answer)
        return answer


class StallWatch:
    """Notices that its thread has not run for a while. Times are on the monotonic clock."""

    def __init__(self) -> None:
        self.began = self.ended = -math.inf
        """Of the last stall."""
        self._looked_at = math.inf

    def look(self, now: float) -> bool:
        """Note that the thread runs, and return whether a stall has only just ended."""
        if now - self._looked_at > STALL:
            self.began, self.ended = self._looked_at, now
        self._looked_at = now
        return now - self.ended < DRAIN_TIME
