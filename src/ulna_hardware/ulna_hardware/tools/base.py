"""What a back end gives the bring-up verbs, and what they give it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from ulna_core import Hardware, Robot, State
from ulna_core.geometry import Array
from ulna_hardware.port import Clock
from ulna_hardware.tools.console import Console
from ulna_hardware.tools.device import Device


@dataclass(frozen=True)
class Finding:
    """One thing that was looked at. The text of a bad one includes the cure."""

    subject: str
    ok: bool
    text: str


@dataclass(frozen=True)
class Identified:
    """Figures for the `servo` section of a robot file, and how well they fit."""

    servo: dict[str, float]
    note: str


class Rig(Protocol):
    """Configured hardware under a controller manager, so that all motion passes its limiter."""

    robot: Robot
    hardware: Hardware

    @property
    def state(self) -> State: ...

    @property
    def reference(self) -> Array:
        """Where the limiter is sending the joints."""

    @property
    def fault(self) -> str: ...

    def enable(self, compensated: bool = True) -> None: ...

    def target(self, goal: Array) -> None:
        """Go there as fast as the robot's `max_speed` allows."""

    def take_over(self, goal: Array) -> None:
        """As `target`, but as an operator's command, which expires unless it is repeated."""

    def run(self, seconds: float) -> list[State]:
        """Tick for so long. A fault raises `HardwareError`."""

    def move(self, goal: Array, speed: float) -> list[State]:
        """Ease to a goal at no more than `speed` rad/s, and let the robot settle."""

    def tcp(self, position: Array) -> Array: ...

    def leave(self, park: bool = True) -> bool:
        """Release the robot if that is safe, having parked it if asked. Returns whether it was."""


MakeRig: TypeAlias = Callable[[Hardware, Clock], Rig]


class Tools(ABC):
    def __init__(self, device: Device, console: Console) -> None:
        self.device, self.console = device, console

    @abstractmethod
    def review(self) -> Iterator[Finding]:
        """Check the robot file and the calibration file, and touch no device."""

    @abstractmethod
    def diagnose(self) -> Iterator[Finding]:
        """Check everything behind a port that is known to open. Nothing may move."""

    @abstractmethod
    def calibrate(self, output: Path | None, source: Path | None) -> Path:
        """Guide a new calibration, or adopt the one in `source`. Returns the file written."""

    @abstractmethod
    def identify(self, make_rig: MakeRig) -> Identified:
        """Measure delay and slew."""

    def rehearsal(self) -> Device:
        """An emulated robot like this one, on which `ulna check` tries everything first."""
        return self.device.emulated()
