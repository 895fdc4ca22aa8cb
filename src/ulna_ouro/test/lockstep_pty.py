"""Stepped time through a real pseudo-terminal."""

import os
import tty

from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.emulation.stepped_port import SteppedPort
from ulna_hardware.ouro.packets import BAUD
from ulna_hardware.port import SerialPort

_CHUNK = 1024
"""Bytes. Far less than a terminal holds, so that writing them never waits for the reader."""


class LockstepPty(SteppedPort):
    """Each byte crosses a pty and the real serial driver, and time waits until it is across."""

    def __init__(self, emulator: Emulator) -> None:
        super().__init__(emulator)
        self._ends: tuple[int, SerialPort] | None = None

    def open(self) -> None:
        super().open()
        if self._ends is None:
            master, slave = os.openpty()
            tty.setraw(slave)
            serial = SerialPort(os.ttyname(slave), BAUD)
            serial.open()
            os.close(slave)
            self._ends = master, serial

    def close(self) -> None:
        super().close()
        if self._ends is not None:
            self._ends[1].close()
            os.close(self._ends[0])
            self._ends = None

    def write(self, data: bytes) -> None:
        crossed = b""
        while self._ends and len(crossed) < len(data):
            master, serial = self._ends
            end = min(len(crossed) + _CHUNK, len(data))
            serial.write(data[len(crossed) : end])
            while len(crossed) < end:
                crossed += os.read(master, _CHUNK)
        super().write(crossed)

    def read(self, timeout: float = 0.0) -> bytes:
        data, crossed = super().read(timeout), b""
        while self._ends and len(crossed) < len(data):
            master, serial = self._ends
            end = len(crossed) + os.write(master, data[len(crossed) :][:_CHUNK])
            while len(crossed) < end:
                crossed += serial.read(1.0)
        return crossed
