"""The emulator contract: bytes in, bytes out, and time that passes only when it is told to."""

import inspect
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TypeAlias

from ulna_core import CommandRefused
from ulna_core.errors import unknown
from ulna_core.scene import SceneBox
from ulna_core.schema import (
    to_number,
)

Fault: TypeAlias = Callable[..., str | None]
"""Takes the words that follow its name. Its docstring is its help."""


@dataclass(frozen=True)
class Truth:
    """What someone beside the robot would see, by joint name, whatever its sensors say."""

    position: dict[str, float]
    powered: dict[str, bool]


class Emulator(ABC):
    """A robot as its host's serial port sees it."""

    time: float = 0.0
    """Seconds since it was switched on."""
    plugged: bool = True
    """Whether the host's port exists. The robot's own power is another matter."""
    baud: int = 1_000_000
    """The rate that the host has set on its port."""

    @abstractmethod
    def receive(self, data: bytes) -> None:
        """The host starts to send these bytes at `time`."""

    @abstractmethod
    def advance(self, until: float) -> bytes:
        """Run on to a later `time`. Returns the bytes that reached the host meanwhile."""

    def next_due(self) -> float:
        """The `time` by which to call `advance`, so that bytes under way are not late."""
        return math.inf

    @abstractmethod
    def truth(self) -> Truth:
        """Return what the robot is really doing."""

    def scene(self) -> list[SceneBox]:
        """Return the objects around the robot."""
        return []

    def faults(self) -> dict[str, Fault]:
        """What `inject` knows, by name. A subclass adds its own."""
        return {"unplug": self._unplug, "plug": self._plug, "truth": self._truth}

    def inject(self, line: str) -> str:
        """Carry out a line such as `silence 4 5 6`, or `help`. Raises `CommandRefused`."""
        name, *words = line.split() or ["help"]
        faults = self.faults()
        if name == "help":
            return "\n".join(f"{_usage(key, f):<26}{f.__doc__}" for key, f in faults.items())
        if name not in faults:
            raise CommandRefused(unknown("fault", name, faults))
        try:
            inspect.signature(faults[name]).bind(*words)
        except TypeError:
            raise CommandRefused(f"write it as `{_usage(name, faults[name])}`") from None
        return faults[name](*words) or "done"

    def _unplug(self) -> None:
        """pull the USB cable"""
        self.plugged = False

    def _plug(self) -> None:
        """put the USB cable back"""
        self.plugged = True

    def _truth(self) -> str:
        """show where the joints really are, and which are powered"""
        return json.dumps(asdict(self.truth()))


def number(word: str, low: float, high: float) -> float:
    """An argument of a fault."""
    value = to_number(word)
    if value is None or not low <= value <= high:
        raise CommandRefused(f"{word!r} must be a number from {low:g} to {high:g}")
    return value


def _usage(name: str, fault: Fault) -> str:
    words = [
        f"[{p.name.upper()} ...]" if p.kind is p.VAR_POSITIONAL else p.name.upper()
        for p in inspect.signature(fault).parameters.values()
    ]
    return " ".join((name, *words))
