"""What Feetech's STS series has in common: the encoder, the registers and the error bits."""

import math
from enum import IntFlag
from typing import NamedTuple

TICKS_PER_TURN = 4096
LAST_TICK = TICKS_PER_TURN - 1
RAD_PER_TICK = 2 * math.pi / TICKS_PER_TURN
MAX_OFFSET = 2047
MAX_ID = 253
FACTORY_ID = 1
MULTI_TURN = 0x10
"""The bit of `PHASE` that lets positions leave 0..4095."""

MAX_DUTY = 0.97
RAMP_UNIT = 100 * RAD_PER_TICK
"""rad/s² for each unit of `ACCELERATION` and `MAX_ACCELERATION`."""
FASTEST_RAMP = 254
"""For both of those. An `ACCELERATION` of 0 is not the fastest, but the factory's slow ramp."""
BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400)
"""By `BAUD_CODE`."""


class Register(NamedTuple):
    """Little-endian. A signed value is a sign bit and a magnitude, not two's complement."""

    address: int
    size: int = 1
    sign_bit: int | None = None

    @property
    def end(self) -> int:
        """The address after its last byte."""
        return self.address + self.size

    def encode(self, value: int) -> bytes:
        """Return a value's bytes. Raises `ValueError` if it does not fit."""
        limit = 1 << (self.sign_bit or 8 * self.size)
        if abs(value) >= limit or (value < 0 and self.sign_bit is None):
            raise ValueError(f"{value} does not fit register {self.address}")
        return (value if value >= 0 else limit - value).to_bytes(self.size, "little")

    def decode(self, word: int) -> int:
        """Return the value of a raw word."""
        if self.sign_bit is None:
            return word
        magnitude = word & ((1 << self.sign_bit) - 1)
        return -magnitude if word >> self.sign_bit & 1 else magnitude

    def read(self, memory: bytes | bytearray, start: int = 0) -> int:
        """Its value in a block of memory that begins at the address `start`."""
        word = memory[self.address - start : self.end - start]
        return self.decode(int.from_bytes(word, "little"))


FIRMWARE_MAJOR = Register(0)
FIRMWARE_MINOR = Register(1)
MODEL_NUMBER = Register(3, 2)
ID = Register(5)
BAUD_CODE = Register(6)
RETURN_DELAY = Register(7)
ANSWERS_WRITES = Register(8)
MIN_POSITION = Register(9, 2)
MAX_POSITION = Register(11, 2)
MAX_TEMPERATURE = Register(13)
MAX_VOLTAGE = Register(14)
MIN_VOLTAGE = Register(15)
MAX_TORQUE = Register(16, 2)
PHASE = Register(18)
PROTECTIONS = Register(19)
LED_ALARMS = Register(20)
P_GAIN = Register(21)
D_GAIN = Register(22)
I_GAIN = Register(23)
PROTECTION_CURRENT = Register(28, 2)
HOMING_OFFSET = Register(31, 2, 11)
MODE = Register(33)
PROTECTIVE_TORQUE = Register(34)
OVERLOAD_TIME = Register(35)
OVERLOAD_TORQUE = Register(36)
OVER_CURRENT_TIME = Register(38)
# Registers below this one are EEPROM.
TORQUE_ENABLE = Register(40)
ACCELERATION = Register(41)
GOAL = Register(42, 2, 15)
GOAL_TIME = Register(44, 2, 10)
GOAL_SPEED = Register(46, 2, 15)
TORQUE_LIMIT = Register(48, 2)
LOCK = Register(55)
POSITION = Register(56, 2, 15)
SPEED = Register(58, 2, 15)
LOAD = Register(60, 2, 10)
VOLTAGE = Register(62)
TEMPERATURE = Register(63)
STATUS = Register(65)
MOVING = Register(66)
CURRENT = Register(69, 2, 15)
MAX_ACCELERATION = Register(85)
"""Kept in EEPROM. It acts from the next write to `ACCELERATION`."""


class Alarm(IntFlag):
    """The bits of a reply's error byte, and of `STATUS`."""

    VOLTAGE = 0x01
    ANGLE_SENSOR = 0x02
    OVERHEATING = 0x04
    OVER_CURRENT = 0x08
    OVERLOAD = 0x20


CUT_OUT = int(Alarm.OVERHEATING | Alarm.OVER_CURRENT)
"""The alarms for which a servo switches its motor off, and on again when they clear."""


def alarm_names(bits: int) -> str:
    """Word a servo's error bits."""
    names = [str(alarm.name).lower().replace("_", " ") for alarm in Alarm if bits & alarm]
    return " and ".join(names) or f"error {bits:#04x}"


GRIPPER_LIMITS = {MAX_TORQUE: 500, PROTECTION_CURRENT: 250, OVERLOAD_TORQUE: 25}
"""What keeps a follower's gripper from burning out. LeRobot writes the same."""
