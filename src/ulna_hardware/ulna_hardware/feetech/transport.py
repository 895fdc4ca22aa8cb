"""The servos at the end of a USB bus adapter."""

import math
import statistics
import struct
from collections.abc import Mapping, Sequence

from ulna_core import HardwareError
from ulna_hardware import sts
from ulna_hardware.arm.transport import (
    EEPROM_TIME,
    ENTRY_SPEED,
    ENTRY_TIME,
    INFO_SIZE,
    Feedback,
    ServoInfo,
    ServoTransport,
    Zeroing,
    eeprom_writes,
    lost_power,
)
from ulna_hardware.feetech.bus import Bus
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.port import Port
from ulna_hardware.sts import Register

FEEDBACK = struct.Struct("<HHHBBxB")
"""Registers 56 to 65: position, speed, load, voltage, temperature and status."""
RESTART_CHECK = 0.005
"""Seconds between reads that begin at registers 40 and 41, torque and ramp, which show a restart.

Such a read fills half of that time, so a faster loop has short ones in between."""
TRIES = 4
REPLY_TIMEOUT = 0.01
"""s, as in Feetech's own library. The adapter's round trip comes on top."""
ABSENCE = 0.04
"""Seconds unheard, whoever was silent, after which a servo may have restarted limp."""


class BusTransport(ServoTransport):
    """This host is the bus's master."""

    period = 0.005

    def __init__(self, port: Port) -> None:
        self.bus, self.clock, self.port = Bus(port), port.clock, port
        self._ids: list[int] = []
        self._timeout = self._round_trip = 0.0
        self._polls = self._asked = self._answered = 0
        self._heard_at: dict[int, float] = {}
        """Of each engaged servo that may be sent goals."""

    def open(self, ids: Sequence[int], patience: float) -> None:
        """Open the port."""
        self._ids, self._timeout = list(ids), patience / TRIES
        self.bus.port.open()

    def close(self) -> None:
        """Close the port."""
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
        """Read all servos at once, and note those that have restarted."""
        ids, now, feedback = self._ids, self.clock.now(), {}
        timeout = self._round_trip + REPLY_TIMEOUT
        self._polls += 1
        checking = self._polls % math.ceil(RESTART_CHECK / self.period) == 0
        first = sts.TORQUE_ENABLE.address if checking else sts.POSITION.address
        for servo, reply in self.bus.sync_read(ids, first, sts.STATUS.end - first, timeout).items():
            position, speed, load, volts, heat, status = FEEDBACK.unpack(
                reply.data[-FEEDBACK.size :]
            )
            if checking and servo in self._heard_at:
                on, ramp = reply.data[:2]
                self._note(servo, now, restarted=not on or ramp != sts.FASTEST_RAMP)
            signed = sts.POSITION.decode(position), sts.SPEED.decode(speed), sts.LOAD.decode(load)
            feedback[servo] = Feedback(*signed, volts, heat, status | reply.code, now)
        self._asked += len(ids)
        self._answered += len(feedback)
        if ids[-1] not in feedback:
            # Servos may wait for the one before them. Asked last, a dead one silences no other.
            ids.append(ids.pop([servo in feedback for servo in ids].index(False)))
        return feedback

    def engage(self, goals: Mapping[int, int], outside: Sequence[int] = ()) -> None:
        """Power the servos, reading each setting back."""
        # An over-current trip stands until torque is switched off, and that servo is limp already.
        statuses = self.bus.sync_read(self._ids, *sts.STATUS[:2], self._timeout)
        if tripped := [s for s, reply in statuses.items() if reply.data[0] & sts.CUT_OUT]:
            self._set(sts.TORQUE_ENABLE, dict.fromkeys(tripped, 0))
        # Another program may have left a time or a speed that would slow every move.
        self.bus.sync_write(sts.GOAL_TIME, dict.fromkeys(goals, 0))
        fastest, uncapped = dict.fromkeys(goals, sts.FASTEST_RAMP), dict.fromkeys(goals, 0)
        self._require(sts.MAX_ACCELERATION, {s: fastest[s] for s in self._slow(list(goals))})
        self._require(sts.ACCELERATION, fastest)
        self._require(sts.GOAL_SPEED, uncapped | dict.fromkeys(outside, ENTRY_SPEED))
        # A goal switches torque on by itself, and nothing before it here does.
        self._require(sts.GOAL, goals)
        self._require(sts.TORQUE_ENABLE, dict.fromkeys(goals, 1))
        if outside:
            self.clock.sleep(ENTRY_TIME)
            self._require(sts.GOAL_SPEED, uncapped)
        self._heard_at, self.restarted = dict.fromkeys(goals, self.clock.now()), frozenset()

    def send(self, goals: Mapping[int, int]) -> None:
        """Write the goals of the servos that have just been heard."""
        # A goal would power a restarted servo unnoticed, and snap it back from where it fell.
        since = self.clock.now() - ABSENCE - 2 * self._round_trip
        if present := {s: goals[s] for s, heard_at in self._heard_at.items() if heard_at > since}:
            self.bus.sync_write(sts.GOAL, present)

    def release(self) -> list[int]:
        """Switch torque off, and return the servos that did not confirm."""
        self._heard_at = {}
        return self._set(sts.TORQUE_ENABLE, dict.fromkeys(self._ids, 0))

    def store(self, servo: int, zeroing: Zeroing) -> None:
        """Write what differs in a servo's offset and range."""
        for register, value in eeprom_writes(servo, self._read(servo, 0, INFO_SIZE), zeroing):
            self._require(register, {servo: value}, EEPROM_TIME)

    def save(self, servo: int, settings: Mapping[Register, int]) -> None:
        """Release a servo, and keep these settings in its EEPROM.

        All are written, since one that reads right may have been set under the lock, and not kept.
        """
        steps = {sts.TORQUE_ENABLE: 0, sts.LOCK: 0, **settings}
        for register, value in (*steps.items(), (sts.LOCK, 1)):
            self._require(register, {servo: value}, EEPROM_TIME)

    def renumber(self, servo: int, baud: int, new: int) -> None:
        """Give a servo that is alone on the bus, at this baud rate, a new ID and the usual rate."""
        self.port.set_baud(baud)
        try:
            self._require(sts.TORQUE_ENABLE, {servo: 0})
            self._require(sts.LOCK, {servo: 0})
            # It may answer to either ID, and at either rate, so these are read back only later.
            for address, register, value in ((servo, sts.ID, new), (new, sts.BAUD_CODE, 0)):
                self.bus.sync_write(register, {address: value})
                self.clock.sleep(EEPROM_TIME)
        finally:
            self.port.set_baud(BAUD)
        self._require(sts.LOCK, {new: 1})

    def fault(self) -> str:
        """Name the servos that have restarted."""
        return lost_power(self.restarted) if self.restarted else ""

    def diagnostics(self) -> dict[str, str]:
        """Return the counts of replies."""
        return {
            "replies": str(self._answered),
            "replies_missed": str(self._asked - self._answered),
            "replies_corrupt": str(self.bus.parser.corrupt),
        }

    def _note(self, servo: int, now: float, restarted: bool) -> None:
        """A servo that restarted in a short absence may be caught. After a long one it lies."""
        away = now - self._heard_at[servo]
        self._heard_at[servo] = now
        if not restarted:
            return
        self.restarted = self.restarted | {servo}
        if away > TRIES * self._timeout:
            del self._heard_at[servo]
            return
        for register in (sts.MAX_ACCELERATION, sts.ACCELERATION):
            self.bus.sync_write(register, {servo: sts.FASTEST_RAMP})

    def _slow(self, servos: Sequence[int]) -> list[int]:
        """Those whose ramp is not at its fastest. It is EEPROM, so the rest are spared a write."""
        replies = self.bus.sync_read(servos, *sts.MAX_ACCELERATION[:2], self._timeout)
        return [s for s in servos if s not in replies or replies[s].data[0] != sts.FASTEST_RAMP]

    def _require(self, register: Register, values: Mapping[int, int], pause: float = 0.0) -> None:
        if values and (doubtful := self._set(register, values, pause)):
            raise HardwareError(
                f"the servos with the IDs {doubtful} did not take register {register.address}"
            )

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
