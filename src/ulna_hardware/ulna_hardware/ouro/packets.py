"""Every byte of the Ouro link: its four packets, and their frames on USB serial.

The firmware's side of this file is firmware/libraries/Ouro/src/ouro/packets.h.
"""

import binascii
import operator
import struct
from collections.abc import Sequence
from enum import IntEnum, IntFlag
from functools import reduce
from typing import NamedTuple

BAUD = 921600
SERVOS = 8
ARM_VERSION = 1
MAX_REGISTERS = 16
COMMAND, TELEMETRY, ARM_COMMAND, ARM_STATE = 0xC5, 0x7E, 0xA6, 0x6A
"""Each packet's first byte. The second is the robot's ID."""

_SYNC = b"\xaa\x55"
_COMMAND = struct.Struct("<BBBB8H")
_TELEMETRY = struct.Struct("<BBBBI6h6hhHBB")
_ARM_COMMAND = struct.Struct("<BBBB IHI B8s8H BBBBB16s")
_ARM_STATE = struct.Struct("<BBBB IHI BB IHIH B72s BBB16s")
_SAMPLE = struct.Struct("<hhhBBB")
_ARM_SIZES = range(5, 251)  # of any version
_SIZES = {
    COMMAND: (_COMMAND.size,),
    TELEMETRY: (_TELEMETRY.size,),
    ARM_COMMAND: _ARM_SIZES,
    ARM_STATE: _ARM_SIZES,
}


class StatusFlags(IntFlag):
    """The status bits of Ouro's telemetry."""

    LIVE = 1
    LOW_BATTERY = 2
    TIMED_OUT = 4
    RAIL_LOW = 8
    MID_IMU_SILENT = 16
    HEAD_IMU_SILENT = 32
    CURRENT_SENSOR_SILENT = 64


class CommandPacket(NamedTuple):
    """Pulses for Ouro's servos."""

    sequence: int
    enabled: bool
    pulses_us: Sequence[int]

    def encode(self, robot_id: int) -> bytes:
        """Return its bytes."""
        return _COMMAND.pack(COMMAND, robot_id, self.sequence, self.enabled, *self.pulses_us)


class Telemetry(NamedTuple):
    """What Ouro's board reports."""

    sequence: int
    echo: int
    clock_ms: int
    mid_imu: tuple[int, ...]
    head_imu: tuple[int, ...]
    """ax ay az at 8192 a g, then gx gy gz at 32.768 a degree a second."""
    current_ma: int
    battery_mv: int
    latch: int
    status: StatusFlags

    @classmethod
    def decode(cls, packet: bytes) -> "Telemetry":
        """Read one from its bytes."""
        _, _, sequence, echo, clock, *imus, current, battery, latch, bits = _TELEMETRY.unpack(
            packet
        )
        mid, head = tuple(imus[:6]), tuple(imus[6:])
        return cls(sequence, echo, clock, mid, head, current, battery, latch, StatusFlags(bits))


class Want(IntEnum):
    """What the host asks of the arm's board."""

    WATCH = 0
    DRIVE = 1
    RELEASE = 2


class ArmMode(IntEnum):
    """What the arm's board is doing."""

    UNTOUCHED = 0
    LIMP = 1
    DRIVING = 2
    HOLDING = 3


class Cause(IntEnum):
    """Why the arm's board last changed its permit."""

    NONE = 0
    ASKED = 1
    HOST_SILENT = 2
    SERVO_SILENT = 3
    OUT_OF_RANGE = 4
    SERVO_RESTARTED = 5
    SERVO_CUT_OUT = 6


class RequestOutcome(IntEnum):
    """How a register access ended."""

    DONE = 0
    SILENT = 1
    REFUSED = 2


class RegisterRequest(NamedTuple):
    """One register access. The number 0 asks for nothing."""

    number: int = 0
    is_write: bool = False
    servo_id: int = 0
    address: int = 0
    size: int = 0
    data: bytes = b""


class RegisterReply(NamedTuple):
    """The board's answer to a register access."""

    number: int
    outcome: RequestOutcome
    errors: int
    data: bytes


class ArmCommand(NamedTuple):
    """What the host sends the arm's board in each period."""

    want: Want
    session: int
    sequence: int
    permit: int
    servo_ids: Sequence[int]
    goals: Sequence[int] = ()
    request: RegisterRequest = RegisterRequest()

    def encode(self, robot_id: int) -> bytes:
        """Return its bytes, with their CRC."""
        head = (ARM_COMMAND, robot_id, ARM_VERSION, *self[:4])
        servos = (len(self.servo_ids), bytes(self.servo_ids))
        goals = (*self.goals, *[0] * (SERVOS - len(self.goals)))
        return seal(_ARM_COMMAND.pack(*head, *servos, *goals, *self.request))


class ServoSample(NamedTuple):
    """One servo's feedback, in its own units."""

    position: int
    speed: int
    load: int
    decivolts: int
    celsius: int
    errors: int


class ArmState(NamedTuple):
    """What the arm's board reports after each cycle."""

    mode: ArmMode
    boot: int
    sequence: int
    permit: int
    cause: Cause
    culprits: int
    """A bit for each servo of the command that was the cause."""
    session: int
    echo: int
    command_age_us: int
    accepted: int
    samples: dict[int, ServoSample]
    """Of the servos that answered, by their place in the command."""
    answer: RegisterReply

    @classmethod
    def decode(cls, packet: bytes) -> "ArmState":
        """Raises `ValueError` if the packet is not of this version."""
        if packet[2] != ARM_VERSION or len(packet) != _ARM_STATE.size + 2:
            raise ValueError(f"the packet is of version {packet[2]}, with {len(packet)} bytes")
        fields = _ARM_STATE.unpack_from(packet)
        mode, boot, sequence, permit, cause, culprits, session, echo, age, accepted = fields[3:13]
        answered, servos, number, outcome, errors, data = fields[13:]
        samples = {
            place: ServoSample(*values)
            for place, values in enumerate(_SAMPLE.iter_unpack(servos))
            if answered >> place & 1
        }
        board = (ArmMode(mode), boot, sequence, permit, Cause(cause), culprits)
        answer = RegisterReply(number, RequestOutcome(outcome), errors, data)
        return cls(*board, session, echo, age, accepted, samples, answer)


def seal(body: bytes) -> bytes:
    """Append CRC-16/CCITT-FALSE."""
    return body + binascii.crc_hqx(body, 0xFFFF).to_bytes(2, "little")


def frame(packet: bytes) -> bytes:
    """Wrap a packet for the dongle's serial line."""
    return _SYNC + bytes((len(packet), *packet, reduce(operator.xor, packet)))


class FrameParser:
    """Finds the intact packets in a stream that may hold boot noise and cut-off frames.

    Nothing is escaped, so AA 55 can occur anywhere. After a false start the search goes on from
    the next byte, and so misses no frame that the false one would have covered.
    """

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> list[bytes]:
        """Return the packets that these bytes complete."""
        stream, packets, at = self._pending + data, [], 0
        while (start := stream.find(_SYNC, at)) >= 0 and start + 4 <= len(stream):
            size, magic = stream[start + 2 : start + 4]
            end = start + size + 4
            at = start + 1
            if size not in _SIZES.get(magic, ()):
                continue
            if end > len(stream):
                break
            packet = stream[start + 3 : end - 1]
            sealed = magic in (COMMAND, TELEMETRY) or seal(packet[:-2]) == packet
            if sealed and reduce(operator.xor, packet) == stream[end - 1]:
                packets.append(packet)
                at = end
        self._pending = stream[start:] if start >= 0 else stream[max(at, len(stream) - 1) :]
        return packets
