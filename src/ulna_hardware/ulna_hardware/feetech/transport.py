"""The servos at the end of a USB bus adapter."""

import statistics
import struct
from collections.abc import Mapping, Sequence

from ulna_core import HardwareError
from ulna_hardware import sts3215 as sts
from ulna_hardware.arm.transport import (
    EEPROM_TIME,
    INFO_SIZE,
    Feedback,
    ServoInfo,
    ServoTransport,
    Zeroing,
    eeprom_writes,
    lost_power,
)
from ulna_hardware.feetech.bus import Bus
from ulna_hardware.port import Port
from ulna_hardware.sts3215 import Register

FEEDBACK = struct.Struct("<HHHBBxB")
"""Registers 56 to 65: position, speed, load, voltage, temperature and status."""
TRIES = 4
REPLY_TIMEOUT = 0.01
"""s, as in Feetech's own library. The adapter's round trip comes on top."""
ABSENCE = 3
"""Replies missed in a row, after which a servo may have lost its supply and restarted limp."""


class BusTransport(ServoTransport):
    period = 0.005

    def __init__(self, port: Port) -> None:
        self.bus, self.clock, self.name = Bus(port), port.clock, port.name
        self._ids: list[int] = []
        self._timeout = self._round_trip = 0.0
        self._asked = self._answered = 0
        self._misses: dict[int, int] = {}
        """Of each engaged servo, since it was last known to be powered."""
        self._restarted: set[int] = set()

    def open(self, ids: Sequence[int], patience: float) -> None:
        self._ids, self._timeout = list(ids), patience / TRIES
        self.bus.port.open()

    def close(self) -> None:
        self.bus.port.close()

    def describe(self) -> dict[int, ServoInfo]:
        """Also times the adapter: some keep bytes for 16 ms, and a virtual machine's for more."""
        servos, seconds = {}, []
        for servo in self._ids:
            began = self.clock.now()
            if (memory := self._read(servo, 0, INFO_SIZE)) is not None:
                servos[servo] = ServoInfo.from_memory(memory)
                seconds.append(self.clock.now() - began)
        self._round_trip = min(statistics.median_low(seconds or [0.0]), self._timeout)
        return servos

    def poll(self) -> dict[int, Feedback]:
        ids, now, feedback = self._ids, self.clock.now(), {}
        timeout = self._round_trip + REPLY_TIMEOUT
        replies = self.bus.sync_read(ids, sts.POSITION.address, FEEDBACK.size, timeout)
        for servo, reply in replies.items():
            position, speed, load, voltage, temperature, status = FEEDBACK.unpack(reply.data)
            signed = sts.POSITION.decode(position), sts.SPEED.decode(speed), sts.LOAD.decode(load)
            feedback[servo] = Feedback(*signed, voltage, temperature, status | reply.code, now)
        self._asked += len(ids)
        self._answered += len(feedback)
        self._count_misses(feedback, timeout)
        if ids[-1] not in feedback:
            # Servos may wait for the one before them. Asked last, a dead one silences no other.
            ids.append(ids.pop([servo in feedback for servo in ids].index(False)))
        return feedback

    def engage(self, goals: Mapping[int, int]) -> None:
        # Another program may have left an acceleration, time or speed that would slow every move.
        # A goal switches torque on by itself, and nothing before it here does.
        for register in (sts.ACCELERATION, sts.GOAL_TIME, sts.GOAL_SPEED):
            self.bus.sync_write(register, dict.fromkeys(goals, 0))
        on = dict.fromkeys(goals, 1)
        if doubtful := self._set(sts.GOAL, goals) or self._set(sts.TORQUE_ENABLE, on):
            raise HardwareError(f"the servos with the IDs {doubtful} did not take their goals")
        self._misses, self._restarted = dict.fromkeys(goals, 0), set()

    def send(self, goals: Mapping[int, int]) -> None:
        # A goal would power a restarted servo unnoticed, and snap it back from where it fell.
        if present := {s: goal for s, goal in goals.items() if self._misses.get(s, 0) < ABSENCE}:
            self.bus.sync_write(sts.GOAL, present)

    def release(self) -> list[int]:
        self._misses = {}
        return self._set(sts.TORQUE_ENABLE, dict.fromkeys(self._ids, 0))

    def store(self, servo: int, zeroing: Zeroing) -> None:
        for register, value in eeprom_writes(servo, self._read(servo, 0, INFO_SIZE), zeroing):
            if self._set(register, {servo: value}, EEPROM_TIME):
                raise HardwareError(f"servo {servo} did not take register {register.address}")

    def fault(self) -> str:
        return lost_power(self._restarted) if self._restarted else ""

    def diagnostics(self) -> dict[str, str]:
        return {
            "replies": str(self._answered),
            "replies_missed": str(self._asked - self._answered),
            "replies_corrupt": str(self.bus.parser.corrupt),
        }

    def _count_misses(self, heard: Mapping[int, Feedback], timeout: float) -> None:
        """A servo that is back from an absence is asked whether it is still powered."""
        for servo, misses in self._misses.items():
            if servo not in heard:
                self._misses[servo] += 1
            elif misses < ABSENCE:
                self._misses[servo] = 0
            elif (torque := self.bus.read(servo, *sts.TORQUE_ENABLE[:2], timeout)) is not None:
                self._misses[servo] = 0
                if not torque[0]:
                    self._restarted.add(servo)
                    self.dropouts += 1

    def _read(self, servo: int, address: int, count: int) -> bytes | None:
        tries = (self.bus.read(servo, address, count, self._timeout) for _ in range(TRIES))
        return next((data for data in tries if data is not None), None)

    def _set(self, register: Register, values: Mapping[int, int], pause: float = 0.0) -> list[int]:
        """Write until each servo reads back its value. Returns those that never did."""
        for _ in range(TRIES):
            self.bus.sync_write(register, values)
            self.clock.sleep(pause)
            values = {
                servo: value
                for servo, value in values.items()
                if self.bus.read(servo, *register[:2], self._timeout) != register.encode(value)
            }
            if not values:
                break
        return sorted(values)
