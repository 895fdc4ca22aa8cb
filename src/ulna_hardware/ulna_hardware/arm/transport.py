"""What an arm needs of the way to its servos. It is narrow, so that a radio can offer it too.

Everything is in the servos' own units and keyed by servo ID. A method that fails raises
`HardwareError`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import NamedTuple

from ulna_client.clock import Clock
from ulna_core import HardwareError
from ulna_hardware import sts
from ulna_hardware.port import Port

INFO_SIZE = sts.GOAL.end
"""The bytes of a servo's memory, from address 0, that `ServoInfo.from_memory` needs."""
EEPROM_TIME = 0.02
"""Seconds that a servo is left alone after a write to its EEPROM."""
ENTRY_SPEED, ENTRY_TIME = 150, 0.5
"""ticks/s and seconds, at and in which a joint that rests outside its range is brought in."""


class Zeroing(NamedTuple):
    """The part of a calibration that a servo keeps in EEPROM, in ticks."""

    homing_offset: int
    range_min: int
    range_max: int


@dataclass(frozen=True)
class ServoInfo:
    """Who a servo is and how it is set, in its own units."""

    model: int
    firmware: tuple[int, int]
    zeroing: Zeroing
    p_gain: int
    mode: int
    """0 is position control."""
    overload: int
    """The load, in percent, that trips the servo's own protection."""
    powered: bool
    goal: int
    max_volts: float
    max_torque: int
    """Thousandths of full drive."""

    @classmethod
    def from_memory(cls, memory: bytes) -> "ServoInfo":
        """Decode the first `INFO_SIZE` bytes of a servo's memory."""
        zeroing = (sts.HOMING_OFFSET, sts.MIN_POSITION, sts.MAX_POSITION)
        return cls(
            model=sts.MODEL_NUMBER.read(memory),
            firmware=(sts.FIRMWARE_MAJOR.read(memory), sts.FIRMWARE_MINOR.read(memory)),
            zeroing=Zeroing(*(register.read(memory) for register in zeroing)),
            p_gain=sts.P_GAIN.read(memory),
            mode=sts.MODE.read(memory),
            overload=sts.OVERLOAD_TORQUE.read(memory),
            powered=bool(sts.TORQUE_ENABLE.read(memory)),
            goal=sts.GOAL.read(memory),
            max_volts=sts.MAX_VOLTAGE.read(memory) / 10,
            max_torque=sts.MAX_TORQUE.read(memory),
        )


class Feedback(NamedTuple):
    """One servo's registers with their signs decoded, and when they were read."""

    position: int
    """ticks, after the homing offset."""
    speed: int
    """ticks/s."""
    load: int
    """Thousandths of full drive."""
    voltage: int
    """Tenths of a volt."""
    temperature: int
    """°C."""
    alarms: int
    taken_at: float
    """On the transport's clock. If unsure, too early."""


def eeprom_writes(
    servo: int, memory: bytes | None, zeroing: Zeroing
) -> list[tuple[sts.Register, int]]:
    """What `store` must write, in order, to a servo that has just answered with this memory."""
    if memory is None or sts.TORQUE_ENABLE.read(memory):
        raise HardwareError(f"servo {servo} is silent or powered, so it was not written to")
    wanted = {
        sts.MODE: 0,
        sts.PHASE: sts.PHASE.read(memory) & ~sts.MULTI_TURN,
        sts.HOMING_OFFSET: zeroing.homing_offset,
        sts.MIN_POSITION: zeroing.range_min,
        sts.MAX_POSITION: zeroing.range_max,
    }
    changes = [(key, value) for key, value in wanted.items() if key.read(memory) != value]
    return [(sts.LOCK, 0), *changes, (sts.LOCK, 1)] if changes else []


def lost_power(servos: Iterable[int]) -> str:
    """The fault of servos that came back limp from a short absence."""
    return (
        f"the servos with the IDs {sorted(servos)} lost power for a moment: "
        "check the cables, and that the supply is strong enough"
    )


def cut_out(servos: Iterable[int]) -> str:
    """Word the fault of servos that have switched their own motors off."""
    return (
        f"the servos with the IDs {sorted(servos)} cut out, for heat or over-current: "
        "let them cool, and lighten the load"
    )


class ServoTransport(ABC):
    """A way to reach the servos."""

    clock: Clock
    port: Port
    period: float
    """Seconds between ticks, unless the robot file gives a `rate`."""
    restarted: AbstractSet[int] = frozenset()
    """Servos that have come back limp since `engage`, and that the next goal would power."""

    @property
    def name(self) -> str:
        """Where the servos are, for messages: a port's path."""
        return self.port.name

    @abstractmethod
    def open(self, ids: Sequence[int], patience: float) -> None:
        """Connect, or reconnect if the connection was lost. Nothing may move.

        `patience` is the seconds of silence after which to give up on an answer.
        """

    @abstractmethod
    def close(self) -> None:
        """Disconnect. Powered servos keep holding."""

    @abstractmethod
    def describe(self) -> dict[int, ServoInfo]:
        """Ask each servo afresh who it is. One that does not answer is left out. May block."""

    @abstractmethod
    def poll(self) -> Mapping[int, Feedback]:
        """The newest feedback of the servos that have any. Called every period, powered or not."""

    @abstractmethod
    def engage(self, goals: Mapping[int, int], outside: Sequence[int] = ()) -> None:
        """Set the ramp and each goal, and only then switch torque on. They may be on already.

        The servos in `outside` rest beyond their ranges, and are inside when this returns.
        """

    @abstractmethod
    def send(self, goals: Mapping[int, int]) -> None:
        """This period's goals. Called only between `engage` and `release`."""

    @abstractmethod
    def release(self) -> list[int]:
        """Switch every servo off, whatever the others do. Returns those that did not confirm."""

    @abstractmethod
    def store(self, servo: int, zeroing: Zeroing) -> None:
        """Write a released servo's EEPROM, leaving it in single-turn position control."""

    def fault(self) -> str:
        """What has gone wrong at the far end since `engage`, that the feedback does not show."""
        return ""

    def diagnostics(self) -> Mapping[str, str]:
        """Return the link's counters, for `status`."""
        return {}
