"""An emulator in the driver's own thread: deterministic, and faster than real time."""

import time

from ulna_client.clock import Clock
from ulna_core import HardwareError
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.port import Port, unplugged

_LONGEST_STEP = 0.001
_SHORTEST_STEP = 1e-6
_MAX_LEAD, _MAX_BACKLOG = 0.002, 0.03
"""Seconds by which emulated time may run ahead of wall time, and may be caught up."""


class SteppedPort(Port, Clock):
    """A port that is its own clock. The emulator's time passes whenever the driver waits."""

    real_time = False

    def __init__(self, emulator: Emulator) -> None:
        self.emulator, self.name, self.clock = emulator, "the emulated port", self
        self.is_open = False
        self._arrived = b""

    def now(self) -> float:
        """Return the emulator's time, in seconds."""
        return self.emulator.time

    def sleep(self, seconds: float) -> None:
        """Advance the emulator."""
        self._arrived += self.emulator.advance(self.now() + max(seconds, 0.0))
        self.is_open &= self.emulator.plugged

    def open(self) -> None:
        """Open the port, if its cable is plugged in."""
        if not self.emulator.plugged:
            raise HardwareError(f"{self.name} is not there: check the USB cable")
        if not self.is_open:
            self.is_open, self._arrived = True, b""

    def close(self) -> None:
        """Close the port."""
        self.is_open = False

    def set_baud(self, baud: int) -> None:
        """Tell the emulator the host's rate."""
        self.emulator.baud = baud

    def write(self, data: bytes) -> None:
        """Hand bytes to the emulator."""
        self._require_open()
        self.emulator.receive(data)

    def read(self, timeout: float = 0.0) -> bytes:
        """Advance the emulator until bytes come, for `timeout` seconds at most."""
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


class RealTimePort(SteppedPort):
    """A stepped port that keeps pace with wall time.

    Replies are timed by the emulator's clock, so a busy process slows the robot and loses none.
    """

    real_time = True

    def __init__(self, emulator: Emulator) -> None:
        super().__init__(emulator)
        self._epoch = time.monotonic() - emulator.time

    def sleep(self, seconds: float) -> None:
        """Advance the emulator by `seconds`, and wait if that puts it ahead of wall time."""
        super().sleep(seconds)
        lead = self.now() - (time.monotonic() - self._epoch)
        if lead > _MAX_LEAD:
            time.sleep(lead)
        self._epoch += max(-lead - _MAX_BACKLOG, 0.0)
