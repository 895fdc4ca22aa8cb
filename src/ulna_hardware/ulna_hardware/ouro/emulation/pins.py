"""What is wired to the Ouro robot's board: servo pins, a divider, a contact and three chips."""

import math
import struct

from ulna_hardware.ouro.world import Senses

CHIPS = {"mid_imu": 0x68, "head_imu": 0x69, "current": 0x40}
_GRAVITY = 9.81
_SHUNT_OHMS = 0.05
_RAIL_MV = 5000


class Mpu6050:
    """It starts asleep and at its finest ranges, so firmware that skips the set-up reads wrong."""

    def __init__(self) -> None:
        self.registers = {0x6B: 0x40, 0x1B: 0, 0x1C: 0}

    def measurements(self, imu: list[float]) -> bytes:
        """Return the data registers for these accelerations and rates, in SI units."""
        if self.registers[0x6B] & 0x40:
            return bytes(14)
        full_acceleration = 2 * _GRAVITY * (1 << (self.registers[0x1C] >> 3 & 3))
        full_rate = math.radians(250) * (1 << (self.registers[0x1B] >> 3 & 3))
        acceleration = (_counts(32768 * value / full_acceleration) for value in imu[:3])
        rate = (_counts(32768 * value / full_rate) for value in imu[3:])
        return struct.pack(">7h", *acceleration, 0, *rate)


class RobotPins:
    """The servos and sensors, as Ouro's board sees them."""

    def __init__(self, senses: Senses) -> None:
        self.senses = senses
        self.pulses: list[int] | None = None
        self.silent: set[int] = set()
        """The addresses of the chips that have come loose."""
        self._imus = {CHIPS["mid_imu"]: Mpu6050(), CHIPS["head_imu"]: Mpu6050()}

    def set_pulses(self, pulses_us: list[int]) -> None:
        """Set each servo's pulse, in microseconds."""
        self.pulses = pulses_us if any(pulses_us) else None

    def battery_pin_mv(self) -> int:
        """Return the millivolts at the battery's divider."""
        return min(max(round(1000 * self.senses.battery * 33 / 133), 0), 3100)

    def latch_closed(self) -> bool:
        """Return the state of the latch's switch."""
        return bool(self.senses.latched)

    def sleep_until_reset(self) -> None:
        """Nothing to do: the core, which goes on running here, stays silent by itself."""

    def i2c_write(self, address: int, data: bytes) -> bool:
        """Write to a device, and return whether it acknowledged."""
        if address in self.silent or address not in CHIPS.values():
            return False
        if address in self._imus:
            self._imus[address].registers[data[0]] = data[1]
        return True

    def i2c_read(self, address: int, register: int, size: int) -> bytes | None:
        """Return a device's registers, or None if it is absent."""
        if address in self.silent:
            return None
        if address in self._imus and register == 0x3B:
            imu = self.senses.mid_imu if address == CHIPS["mid_imu"] else self.senses.head_imu
            return self._imus[address].measurements(imu.tolist())[:size]
        if address == CHIPS["current"] and register == 1:
            return struct.pack(">h", _counts(self.senses.current * _SHUNT_OHMS / 10e-6, 32000))
        if address == CHIPS["current"] and register == 2:
            return struct.pack(">H", _RAIL_MV // 4 << 3)
        return None


def _counts(value: float, limit: int = 32767) -> int:
    return round(min(max(value, -limit), limit))
