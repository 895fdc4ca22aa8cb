"""An emulator in real time behind a pseudo-terminal, which any serial program can open."""

import fcntl
import os
import select
import struct
import sys
import termios
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from ulna_core import ConfigError
from ulna_core.process import claim
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.emulation.fault_socket import FaultSocket

IDLE_PERIOD = 0.005
MAX_BACKLOG = 0.03
"""Seconds that are caught up after a hiccup. More would keep the host waiting for its answer."""
_TCGETS2, _TERMIOS2 = 0x802C542A, struct.Struct("40xI")
"""Linux's request for a port's settings, and where their baud rate is."""
LINGER = 20.0
"""Seconds that a host is given to park and close the port, once the server is asked to end."""


class PtyServer(ExitStack):
    """While entered, `link` is a symbolic link to the port, and faults can be injected."""

    def __init__(self, emulator: Emulator, link: Path) -> None:
        super().__init__()
        self.emulator, self.link = emulator, link.expanduser().absolute()
        self._ends: tuple[int, int] | None = None

    def __enter__(self) -> "PtyServer":
        try:
            self._take_link()
            self._faults = FaultSocket(self.link, self._inject)
            self.callback(self._faults.close)
            self.callback(self._unplug)
            self._follow_cable()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise ConfigError(f"cannot make the link {self.link}: {error.strerror}") from None
            raise
        self._epoch = time.monotonic() - self.emulator.time
        return self

    def serve(self, running: Callable[[], bool]) -> None:
        """Serve for as long as `running` says."""
        while running():
            self.serve_once()

    def linger(self) -> None:
        """Go on while a host holds the port: Ctrl-C reaches both, and the host has yet to park."""
        deadline = time.monotonic() + LINGER
        self.serve(lambda: self._held() and time.monotonic() < deadline)

    def serve_once(self) -> None:
        """Wait a few milliseconds at most, and pass on what has come."""
        emulator = self.emulator
        wait = min(emulator.next_due(), emulator.time + IDLE_PERIOD) - self._now()
        watched = [self._faults.fileno(), *(self._ends or ())[:1]]
        ready = select.select(watched, [], [], max(wait, 0.0))[0]
        self._epoch += max(self._now() - emulator.time - MAX_BACKLOG, 0.0)
        output = emulator.advance(max(self._now(), emulator.time))
        if self._ends is not None:
            master, slave = self._ends
            if output:
                with suppress(BlockingIOError):  # nobody reads, so the bytes are lost
                    os.write(master, output)
            if master in ready:
                emulator.baud = _baud(slave) or emulator.baud
                with suppress(BlockingIOError):
                    emulator.receive(os.read(master, 4096))
            elif not ready:
                # A real port forgets its exclusive mode when a killed host leaves it.
                fcntl.ioctl(slave, termios.TIOCNXCL)
        if self._faults.fileno() in ready:
            self._faults.answer()

    def _inject(self, line: str) -> str:
        answer = self.emulator.inject(line)
        self._follow_cable()
        return answer

    def _now(self) -> float:
        return time.monotonic() - self._epoch

    def _take_link(self) -> None:
        holder = claim(f"emulator {str(self.link)[-80:]}")
        if holder is None:
            raise ConfigError(f"an emulator is already running at {self.link}")
        self.enter_context(holder)
        left_behind = self.link.is_symlink() and str(self.link.readlink()).startswith("/dev/pts/")
        if left_behind:
            self.link.unlink()
        elif os.path.lexists(self.link):
            raise ConfigError(f"{self.link} exists; give the emulator a path that is free")
        self.link.parent.mkdir(parents=True, exist_ok=True)

    def _follow_cable(self) -> None:
        if not self.emulator.plugged:
            self._unplug()
        elif self._ends is None:
            # The far end stays open here too, or the port would hang up between hosts.
            master, slave = os.openpty()
            tty.setraw(slave)
            os.set_blocking(master, False)
            self.link.symlink_to(os.ttyname(slave))
            self._ends = (master, slave)

    def _unplug(self) -> None:
        if self._ends is not None:
            self.link.unlink(missing_ok=True)
            for end in self._ends:
                os.close(end)
            self._ends = None

    def _held(self) -> bool:
        if self._ends is None:
            return False
        try:
            fcntl.flock(self._ends[1], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


def _baud(port: int) -> int:
    """The rate that the host has set, which only Linux tells for a pty."""
    if sys.platform != "linux":
        return 0
    return int(_TERMIOS2.unpack(fcntl.ioctl(port, _TCGETS2, bytes(_TERMIOS2.size)))[0])
