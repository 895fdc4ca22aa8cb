"""One STS servo's memory and firmware. The motor that it drives is somebody else's business."""

import math
from collections import deque

from ulna_core.servo_model import ServoModel
from ulna_hardware import sts
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.sts import Alarm, Register

MEMORY_SIZE = 256
_EEPROM = {*range(sts.TORQUE_ENABLE.address), *range(80, 87)}
_FACTORY_RAMP = 50
_READ_ONLY = {*range(sts.ID.address), *range(sts.POSITION.address, 80)}
_RECENTRE = 128
_AMPS_PER_UNIT = 0.0065
FACTORY = {
    **{sts.FIRMWARE_MAJOR: 3, sts.FIRMWARE_MINOR: 10, sts.MAX_ACCELERATION: _FACTORY_RAMP},
    **{sts.ANSWERS_WRITES: 1, sts.MAX_TEMPERATURE: 70, sts.MIN_VOLTAGE: 40},
    **{sts.MAX_TORQUE: 1000, sts.PHASE: 12, sts.PROTECTIONS: 44, sts.LED_ALARMS: 47},
    **{sts.P_GAIN: 32, sts.D_GAIN: 32, sts.PROTECTION_CURRENT: 310, sts.OVER_CURRENT_TIME: 200},
    **{sts.PROTECTIVE_TORQUE: 20, sts.OVERLOAD_TIME: 200, sts.OVERLOAD_TORQUE: 80},
}


class EmulatedServo:
    """`encoder` is the shaft's angle in ticks, before the homing offset."""

    def __init__(
        self, model: ServoModel, servo: int, zeroing: Zeroing, settings: dict[Register, int]
    ) -> None:
        self.memory, self.saved = bytearray(MEMORY_SIZE), bytearray(MEMORY_SIZE)
        self.strength, self.connected = 1.0, True
        """Its torque over its model's, and whether it is on the bus."""
        self.become(model)
        zeroed = zip((sts.HOMING_OFFSET, sts.MIN_POSITION, sts.MAX_POSITION), zeroing, strict=True)
        for register, value in (FACTORY | settings | dict(zeroed) | {sts.ID: servo}).items():
            self.store(register, value)
        self.eeprom_writes = 0
        self.encoder, self.temperature, self.forced_alarms = 0, 30, 0
        self.delay = 0.0
        """Seconds from a goal's arrival to the position loop having it."""
        self.power_up()

    def __getitem__(self, register: Register) -> int:
        return register.read(self.memory)

    def __setitem__(self, register: Register, value: int) -> None:
        self.memory[register.address : register.end] = register.encode(value)

    def store(self, register: Register, value: int) -> None:
        """Set a register past the bus and the lock."""
        self.poke(register.address, register.encode(value))

    def poke(self, address: int, data: bytes) -> None:
        """Put bytes in memory, and keep those that are in EEPROM."""
        for at, byte in enumerate(data, address):
            self.memory[at] = byte
            if at in _EEPROM:
                self.saved[at] = byte

    def become(self, model: ServoModel) -> None:
        """Take a model's motor, and the registers by which it is known."""
        self.model = model
        self.store(sts.MODEL_NUMBER, model.number)
        self.store(sts.MAX_VOLTAGE, round(10 * model.max_volts))

    def make_new(self) -> None:
        """Put every setting back as it left the factory."""
        new = {sts.ID: sts.FACTORY_ID, sts.BAUD_CODE: 0, sts.RETURN_DELAY: 250}
        new |= {sts.HOMING_OFFSET: 85, sts.MIN_POSITION: 0, sts.MAX_POSITION: sts.LAST_TICK}
        for register, value in (FACTORY | new).items():
            self.store(register, value)
        self.power_up()

    @property
    def id(self) -> int:
        """Its address on the bus."""
        return self.memory[sts.ID.address]

    @property
    def alarms(self) -> int:
        """Its error bits."""
        return self.memory[sts.STATUS.address]

    @property
    def driving(self) -> bool:
        """Only position control is emulated. In another mode the motor is off."""
        cut = self.alarms & self[sts.PROTECTIONS] & sts.CUT_OUT
        return self[sts.TORQUE_ENABLE] == 1 and self[sts.MODE] == 0 and not cut

    @property
    def max_duty(self) -> float:
        """The share of full drive that its limit and protections leave."""
        limit = min(self[sts.TORQUE_LIMIT] / 1000, sts.MAX_DUTY)
        if self._tripped & self[sts.PROTECTIONS] & Alarm.OVERLOAD:
            return min(limit, self[sts.PROTECTIVE_TORQUE] / 100)
        return limit

    @property
    def slew(self) -> float:
        """rad/s."""
        return min(abs(self[sts.GOAL_SPEED]) * sts.RAD_PER_TICK or math.inf, self.model.slew)

    @property
    def goal_due(self) -> float:
        """When the next goal reaches the position loop."""
        return self._on_the_way[0][0] if self._on_the_way else math.inf

    def power_up(self) -> None:
        """Restart limp, with what the EEPROM holds."""
        self.memory[:] = self.saved
        self._take_ramp()
        self[sts.TORQUE_LIMIT], self[sts.LOCK] = self[sts.MAX_TORQUE], 1
        self.staged: tuple[int, bytes] | None = None
        self._goal: int | None = None
        self._on_the_way: deque[tuple[float, int]] = deque()
        self._tripped = 0
        self._strained = {Alarm.OVERLOAD: 0.0, Alarm.OVER_CURRENT: 0.0}

    def write(self, address: int, data: bytes, now: float) -> None:
        """Take a write from the bus, with all its side effects."""
        span = range(address, min(address + len(data), MEMORY_SIZE))
        was_on = self[sts.TORQUE_ENABLE]
        for at, byte in zip(span, data, strict=False):
            if at not in _READ_ONLY:
                self.memory[at] = byte
        if self[sts.TORQUE_ENABLE] == _RECENTRE:
            self[sts.TORQUE_ENABLE] = was_on
            self[sts.HOMING_OFFSET] = max(self.encoder % sts.TICKS_PER_TURN - 2048, -sts.MAX_OFFSET)
        if not self[sts.LOCK] and (kept := _EEPROM.intersection(span)):
            for at in kept:
                self.saved[at] = self.memory[at]
            self.eeprom_writes += 1
        if sts.ACCELERATION.address in span:
            self._take_ramp()
        if sts.GOAL.address in span or sts.GOAL.address + 1 in span:
            self[sts.TORQUE_ENABLE] = 1
            self._goal = self._goal if was_on else None
            self._on_the_way.append((now + self.delay, self[sts.GOAL]))
        elif not self[sts.TORQUE_ENABLE]:
            self[sts.STATUS] = self.alarms & ~self._tripped
            self._tripped = 0
        elif not was_on:
            # It chases an old goal. Having had none it holds, as under LeRobot, which sends none.
            self._goal = self[sts.GOAL] = self[sts.GOAL] or self.position

    def _take_ramp(self) -> None:
        """Set `ramp`, in rad/s². Only two zeros switch it off."""
        asked, most = self[sts.ACCELERATION], self[sts.MAX_ACCELERATION]
        units = min(asked or _FACTORY_RAMP, most) if most else asked or 1e5
        self.ramp = units * sts.RAMP_UNIT

    def error(self, now: float) -> int:
        """Ticks from the shaft to its goal, which is clamped to the range."""
        while self.goal_due <= now:
            self._goal = self._on_the_way.popleft()[1]
        if self._goal is None:
            return 0
        low, high = self[sts.MIN_POSITION], self[sts.MAX_POSITION]
        return (min(max(self._goal, low), high) if low or high else self._goal) - self.position

    @property
    def position(self) -> int:
        """What it reports, in ticks after the homing offset."""
        shifted = self.encoder - (self[sts.HOMING_OFFSET] if self[sts.MODE] == 0 else 0)
        return shifted if self[sts.PHASE] & sts.MULTI_TURN else shifted % sts.TICKS_PER_TURN

    def measure(self, speed: float, duty: float, amps: float, volts: float, dt: float) -> None:
        """Fill the feedback registers, and run the protections for `dt` seconds."""
        strains = (
            (Alarm.OVERLOAD, 100 * abs(duty) > self[sts.OVERLOAD_TORQUE], sts.OVERLOAD_TIME),
            (
                Alarm.OVER_CURRENT,
                amps > self[sts.PROTECTION_CURRENT] * _AMPS_PER_UNIT,
                sts.OVER_CURRENT_TIME,
            ),
        )
        for alarm, strained, patience in strains:
            self._strained[alarm] = self._strained[alarm] + dt if strained else 0.0
            if self._strained[alarm] > self[patience] / 100:
                self._tripped |= alarm.value
        alarms = self._tripped | self.forced_alarms
        if not self[sts.MIN_VOLTAGE] <= round(10 * volts) <= self[sts.MAX_VOLTAGE]:
            alarms |= Alarm.VOLTAGE.value
        if self.temperature > self[sts.MAX_TEMPERATURE]:
            alarms |= Alarm.OVERHEATING.value
        steps = round(speed / 50)
        self[sts.POSITION], self[sts.SPEED], self[sts.MOVING] = (
            self.position,
            50 * steps,
            steps != 0,
        )
        self[sts.LOAD], self[sts.CURRENT] = (
            round(-1000 * min(max(duty, -1), 1)),
            round(amps / _AMPS_PER_UNIT),
        )
        self[sts.VOLTAGE], self[sts.TEMPERATURE] = round(10 * volts), self.temperature
        self[sts.STATUS] = alarms
