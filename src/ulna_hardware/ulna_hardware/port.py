"""A byte stream to a device, and the clock that goes with it. Both can be stepped in tests."""

import errno
import os
import select
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ulna_client.clock import Clock
from ulna_core import HardwareError

if TYPE_CHECKING:
    import serial

ADAPTER_VENDOR = 0x1A86
"""WCH, whose chips are on the usual bus adapters."""


class UsbPort(NamedTuple):
    """A USB serial device, and its maker's and its own USB IDs."""

    path: str
    vendor: int
    product: int


class Port(ABC):
    """A method that fails raises `HardwareError`. The port is then closed, and may be reopened."""

    name: str
    clock: Clock

    @abstractmethod
    def open(self) -> None:
        """Does nothing if it is open."""

    @abstractmethod
    def close(self) -> None:
        """Does nothing if it is closed."""

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Send bytes, without waiting."""

    @abstractmethod
    def read(self, timeout: float = 0.0) -> bytes:
        """What has come, having waited up to `timeout` seconds for its first byte."""

    def set_baud(self, baud: int) -> None:
        """Change the rate of an open port."""
        raise HardwareError(f"{self.name} has only one baud rate")


class SerialPort(Port):
    """A serial device, opened exclusively. At first it may take `wait` seconds to appear."""

    def __init__(self, path: str, baud: int, wait: float = 0.0) -> None:
        self.name, self.clock = path, Clock()
        self._baud, self._wait = baud, wait
        self._serial: serial.Serial | None = None

    def open(self) -> None:
        """Open the device or, if none is named, the only likely one."""
        import fcntl  # here, so that an emulator in this process needs no POSIX
        import termios

        import serial  # here, so that `ulna doctor` can say that it is missing

        if self._serial is not None:
            return
        self.name = self.name or only_port()
        deadline, self._wait = self.clock.now() + self._wait, 0.0
        while not Path(self.name).exists() and self.clock.now() < deadline:
            self.clock.sleep(0.02)
        try:
            self._serial = serial.Serial(self.name, self._baud, timeout=0, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            raise HardwareError(self._explain(error)) from None
        # pyserial's lock binds only those who ask for it too.
        fcntl.ioctl(self._serial.fileno(), termios.TIOCEXCL)
        with suppress(ValueError, NotImplementedError):  # else some adapters hold bytes for 16 ms
            self._serial.set_low_latency_mode(True)

    def close(self) -> None:
        """Give the device up."""
        import fcntl
        import termios

        device, self._serial = self._serial, None
        if device is not None:
            with suppress(OSError):
                fcntl.ioctl(device.fileno(), termios.TIOCNXCL)
            with suppress(OSError):
                device.close()

    def set_baud(self, baud: int) -> None:
        """Change the rate of the open device."""
        if self._serial is None:
            raise unplugged(self.name)
        try:
            self._serial.baudrate = baud
        except (OSError, ValueError):
            raise HardwareError(f"{self.name} cannot run at {baud} baud") from None

    # pyserial's own read and write cost a second system call each, and cannot wait for "any".
    def write(self, data: bytes) -> None:
        """Send bytes. What the device cannot take is dropped."""
        try:
            os.write(self._descriptor(), data)
        except BlockingIOError:
            pass  # nothing is draining the port; that shows as silence
        except OSError:
            raise self._lost() from None

    def read(self, timeout: float = 0.0) -> bytes:
        """Return what has come, having waited up to `timeout` seconds."""
        descriptor = self._descriptor()
        try:
            if not select.select([descriptor], [], [], max(timeout, 0.0))[0]:
                return b""
            data = os.read(descriptor, 4096)
        except BlockingIOError:
            return b""
        except OSError:
            raise self._lost() from None
        if not data:
            raise self._lost()
        return data

    def _descriptor(self) -> int:
        if self._serial is None:
            raise unplugged(self.name)
        return self._serial.fileno()

    def _lost(self) -> HardwareError:
        self.close()
        return unplugged(self.name)

    def _explain(self, error: Exception) -> str:
        path, code = self.name, getattr(error, "errno", None)
        if code == errno.ENOENT:
            return f"there is no port {path}: check the USB cable; {_seen()}"
        if code == errno.EACCES:
            group = "dialout"
            with suppress(OSError, KeyError):
                group = Path(path).group()
            return (
                f"no permission to open {path}: run `sudo usermod -aG {group} $USER`, "
                "then log in again"
            )
        if code in (errno.EBUSY, errno.EWOULDBLOCK):
            return f"{path} is in use by another program: stop that one first"
        return f"{path} is not a serial port that can run at {self._baud} baud; {_seen()}"


def as_port(port: str | Port, baud: int, wait: float = 0.0) -> Port:
    """Return a port as it is, or the serial device at a path."""
    return port if isinstance(port, Port) else SerialPort(port, baud, wait)


def unplugged(name: str) -> HardwareError:
    """Return the error for a port that has gone."""
    return HardwareError(f"{name} was unplugged")


def usb_ports() -> list[UsbPort]:
    """Return the USB serial devices of this host. None is opened."""
    from serial.tools import list_ports

    return sorted(UsbPort(p.device, p.vid, p.pid or 0) for p in list_ports.comports() if p.vid)


def likely_ports(taken: Collection[str] = ()) -> list[str]:
    """Return the bus adapters that are not `taken` or, if there is none, all other USB ports."""
    others = {Path(path).resolve() for path in taken}
    free = [port for port in usb_ports() if Path(port.path).resolve() not in others]
    return [port.path for port in [p for p in free if p.vendor == ADAPTER_VENDOR] or free]


def only_port(taken: Collection[str] = ()) -> str:
    """Return the one port that a robot can be on. Raises `HardwareError` if that is not clear."""
    if len(ports := likely_ports(taken)) == 1:
        return ports[0]
    cure = "name one" if ports else "plug in the robot's USB cable, or name its port"
    raise HardwareError(f"no port is given, and {_seen()}: {cure} with usb_port:= or --port")


def _seen() -> str:
    ports = ", ".join(port.path for port in usb_ports())
    return f"this host has {ports}" if ports else "this host has no USB serial port"
