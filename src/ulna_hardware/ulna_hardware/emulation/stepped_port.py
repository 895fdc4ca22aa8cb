"""An emulator in the driver's own thread: deterministic, and faster than real time."""

from ulna_core import HardwareError
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.port import Clock, Port, unplugged

_LONGEST_STEP = 0.001
_SHORTEST_STEP = 1e-6


class SteppedPort(Port, Clock):
    """A port that is its own clock. The emulator's time passes whenever the driver waits."""

    def __init__(self, emulator: Emulator) -> None:
        self.emulator, self.name, self.clock = emulator, "the emulated port", self
        self.is_open = False
        self._arrived = b""

    def now(self) -> float:
        return self.emulator.time

    def sleep(self, seconds: float) -> None:
        self._arrived += self.emulator.advance(self.now() + max(seconds, 0.0))
        self.is_open &= self.emulator.plugged

    def open(self) -> None:
        if not self.emulator.plugged:
            raise HardwareError(f"{self.name} is not there: check the USB cable")
        if not self.is_open:
            self.is_open, self._arrived = True, b""

    def close(self) -> None:
        self.is_open = False

    def write(self, data: bytes) -> None:
        self._require_open()
        self.emulator.receive(data)

    def read(self, timeout: float = 0.0) -> bytes:
        self._require_open()
        deadline = self.now() + timeout
        while not self._arrived and self.now() < deadline:
            step = min(self.emulator.next_due(), deadline) - self.now()
            self.sleep(min(max(step, _SHORTEST_STEP), _LONGEST_STEP))
        data, self._arrived = self._arrived, b""
        return data

    def _require_open(self) -> None:
        self.is_open &= self.emulator.plugged
        if not self.is_open:
            raise unplugged(self.name)
