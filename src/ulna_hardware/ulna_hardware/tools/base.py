"""What a back end gives the bring-up subcommands, and what they give it."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ulna_client.clock import Clock
from ulna_core import ConfigError, Hardware, HardwareState, RobotConfig, UlnaError
from ulna_core.errors import one_line
from ulna_core.geometry import Array
from ulna_core.process import HANG_UPS, handling
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.prompter import Prompter


@dataclass(frozen=True)
class Finding:
    """One thing that was looked at. The text of a bad one includes the cure."""

    subject: str
    ok: bool
    text: str
    warning: bool = False
    """It passes, but should be read."""

    def __str__(self) -> str:
        verdict = "BAD " if not self.ok else "warn" if self.warning else "ok  "
        return f"{verdict} {self.subject}: {self.text}"


@dataclass(frozen=True)
class Identified:
    """Parameters for the `servo` section of a robot file, and how well they fit."""

    servo: dict[str, Any]
    note: str
    others: dict[str, Any] = field(default_factory=dict)
    """Further sections of the file."""


class Rig(Protocol):
    """Configured hardware under a controller manager, so that all motion passes its limiter."""

    robot: RobotConfig
    hardware: Hardware

    @property
    def state(self) -> HardwareState:
        """The newest sample."""

    @property
    def reference(self) -> Array:
        """Where the limiter is sending the joints."""

    @property
    def fault(self) -> str:
        """The latched fault, if there is one."""

    def enable(self) -> None:
        """Power the robot where it is."""

    def target(self, goal: Array) -> None:
        """Go there as fast as the robot's `max_speed` allows."""

    def take_over(self, goal: Array) -> None:
        """As `target`, but as an operator's command, which expires unless it is repeated."""

    def run(self, seconds: float) -> list[HardwareState]:
        """Tick for so long. A fault raises `HardwareError`."""

    def move(self, goal: Array, speed: float) -> list[HardwareState]:
        """Ease to a goal at no more than `speed` rad/s, and let the robot settle."""

    def tcp(self, position: Array) -> Array:
        """Return the TCP's position at these joint angles, in m."""

    def axis(self, position: Array, index: int) -> Array:
        """A joint's axis in the base frame; zero if the joint does not turn the TCP."""

    def leave(self, park: bool = True) -> bool:
        """Park and release, or release where it is. Returns False if it had to stay powered."""


MakeRig: TypeAlias = Callable[[Hardware, Clock], Rig]


class Tools(ABC):
    """A back end's part of `doctor`, `calibrate`, `check` and `sysid`."""

    def __init__(self, device: Device, prompter: Prompter) -> None:
        self.device, self.prompter = device, prompter

    @abstractmethod
    def review(self) -> Iterator[Finding]:
        """Check the robot file and the calibration file, and touch no device."""

    @abstractmethod
    def diagnose(self) -> Iterator[Finding]:
        """Check the port and all behind it. Nothing may move. `UlnaError` ends the list."""

    @abstractmethod
    def calibrate(self, output: Path | None, source: Path | None) -> Path:
        """Guide a new calibration, or adopt the one in `source`. Returns the file written."""

    @abstractmethod
    def identify(self, make_rig: MakeRig) -> Identified:
        """Measure the servos' parameters."""

    def torque(self, hardware: Hardware) -> Iterator[Finding]:
        """Whether configured hardware is limp, for a robot that can stay powered without a host."""
        yield from ()

    def confirm_role(self) -> None:
        """Before a robot is powered, ask about one that may not be meant for it."""

    def convert(self, output: Path) -> list[str]:
        """Write the calibration file in the format of `output`'s suffix. Returns warnings."""
        raise ConfigError("this robot's calibration has only one format")


def collect(subject: str, findings: Iterator[Finding]) -> list[Finding]:
    """All the findings, with an error that ends them as the last."""
    found = []
    try:
        for finding in findings:
            found.append(finding)
    except UlnaError as error:
        found.append(Finding(subject, False, one_line(error)))
    return found


@contextmanager
def driven(
    device: Device, make_rig: MakeRig, prompter: Prompter, park: bool = True
) -> Iterator[Rig]:
    """An enabled robot, which is parked and released however the block ends.

    Only Ctrl-C cuts the parking short, since its user may see something in the way.
    """
    with device.configured() as hardware, handling(HANG_UPS, signal.SIG_IGN):
        rig, released = make_rig(hardware, device.clock), False
        try:
            with handling(HANG_UPS, signal.default_int_handler):
                rig.enable()
                yield rig
        finally:
            try:
                released = rig.leave(park)
            finally:
                if not released:
                    prompter.say("The robot is still powered: support it, then switch it off.")
