"""The servos at the end of a USB bus adapter."""

import struct
from collections.abc import Mapping, Sequence

from ulna_core import HardwareError
from ulna_hardware import sts3215 as sts
from ulna_hardware.arm.transport import INFO_SIZE, Feedback, ServoInfo, ServoTransport, Zeroing
from ulna_hardware.feetech.bus import Bus
from ulna_hardware.port import Port
from ulna_hardware.sts3215 import Register

FEEDBACK = struct.Struct("<HHHBBxB")
"""Registers 56 to 65: position, speed, load, voltage, temperature and status."""
TRIES = 4
EEPROM_TIME = 0.02
"""Seconds that a servo is left alone after a write to its EEPROM."""


class BusTransport(ServoTransport):
    period = 0.005

    def __init__(self, port: Port) -> None:
        self.bus, self.clock, self.name = Bus(port), port.clock, port.name
        self._ids: list[int] = []
        self._timeout = 0.0
        self._asked = self._answered = 0

    def open(self, ids: Sequence[int], patience: float) -> None:
        self._ids, self._timeout = list(ids), patience / TRIES
        self.bus.port.open()

    def close(self) -> None:
        self.bus.port.close()

    def describe(self) -> dict[int, ServoInfo]:
        memories = {servo: self._read(servo, 0, INFO_SIZE) for servo in self._ids}
        return {servo: ServoInfo.from_memory(m) for servo, m in memories.items() if m is not None}

    def poll(self) -> dict[int, Feedback]:
        ids, now, feedback = self._ids, self.clock.now(), {}
        for servo, reply in self.bus.sync_read(ids, sts.POSITION.address, FEEDBACK.size).items():
            position, speed, load, voltage, temperature, status = FEEDBACK.unpack(reply.data)
            signed = sts.POSITION.decode(position), sts.SPEED.decode(speed), sts.LOAD.decode(load)
            feedback[servo] = Feedback(*signed, voltage, temperature, status | reply.code, now)
        self._asked += len(ids)
        self._answered += len(feedback)
        if ids[-1] not in feedback:
            # Servos may wait for the one before them. Asked last, a dead one silences no other.
            ids.append(ids.pop([servo in feedback for servo in ids].index(False)))
        return feedback

    def engage(self, goals: Mapping[int, int]) -> None:
        # Another program may have left a speed or an acceleration that would slow every move.
        # A goal switches torque on by itself, and nothing before it here does.
        unhindered, on = dict.fromkeys(goals, 0), dict.fromkeys(goals, 1)
        self.bus.sync_write(sts.ACCELERATION, unhindered)
        self.bus.sync_write(sts.GOAL_SPEED, unhindered)
        if doubtful := self._set(sts.GOAL, goals) or self._set(sts.TORQUE_ENABLE, on):
            raise HardwareError(f"the servos with the IDs {doubtful} did not take their goals")

    def send(self, goals: Mapping[int, int]) -> None:
        self.bus.sync_write(sts.GOAL, goals)

    def release(self) -> list[int]:
        return self._set(sts.TORQUE_ENABLE, dict.fromkeys(self._ids, 0))

    def store(self, servo: int, zeroing: Zeroing) -> None:
        memory = self._read(servo, 0, INFO_SIZE)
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
        for register, value in [(sts.LOCK, 0), *changes, (sts.LOCK, 1)] if changes else []:
            if self._set(register, {servo: value}, EEPROM_TIME):
                raise HardwareError(f"servo {servo} did not take register {register.address}")

    def diagnostics(self) -> dict[str, str]:
        return {
            "replies": str(self._answered),
            "replies_missed": str(self._asked - self._answered),
            "replies_corrupt": str(self.bus.parser.corrupt),
        }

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
