"""The firmware's three cores, compiled for this machine on first use and called by ctypes."""

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_int64, c_size_t, c_uint8, c_uint16, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ulna_core import ConfigError
from ulna_core.paths import share_dir
from ulna_hardware.ouro.packets import SERVOS
from ulna_hardware.ouro.settings import LinkSettings

Send: TypeAlias = Callable[[bytes], None]

_FLAGS = ("-std=c++11", "-O1", "-shared", "-fPIC", "-fno-exceptions", "-fno-rtti")
_SEND = CFUNCTYPE(None, c_void_p, c_size_t)
_HOOKS = {
    "set_pulses": CFUNCTYPE(None, POINTER(c_uint16)),
    "battery_pin_mv": CFUNCTYPE(c_uint16),
    "latch_closed": CFUNCTYPE(c_bool),
    "sleep_until_reset": CFUNCTYPE(None),
    "i2c_write": CFUNCTYPE(c_bool, c_uint8, c_void_p, c_size_t),
    "i2c_read": CFUNCTYPE(c_bool, c_uint8, c_uint8, c_void_p, c_size_t),
}


class _RobotHooks(ctypes.Structure):
    _fields_ = tuple(_HOOKS.items())


class Pins(Protocol):
    """What is wired to the Ouro robot's board."""

    def set_pulses(self, pulses_us: list[int]) -> None:
        """Set each servo's pulse, in microseconds."""

    def battery_pin_mv(self) -> int:
        """Return the millivolts at the battery's divider."""

    def latch_closed(self) -> bool:
        """Return the state of the latch's switch."""

    def sleep_until_reset(self) -> None:
        """Put the board into deep sleep."""

    def i2c_write(self, address: int, data: bytes) -> bool:
        """Write to a device, and return whether it acknowledged."""

    def i2c_read(self, address: int, register: int, size: int) -> bytes | None:
        """Return a device's registers, or None if it is absent."""


class Core:
    """One board's firmware from the moment that it boots. `now` is microseconds since then."""

    def __init__(self, factory: str, *arguments: Any) -> None:
        self._library = library = _load()
        self._arguments = arguments  # the board calls these, so they must outlive it
        self._board = c_void_p(getattr(library, factory)(*arguments))
        weakref.finalize(self, library.ouro_free, self._board)

    @classmethod
    def dongle(cls, settings: LinkSettings, usb: Send, air: Send) -> "Core":
        """Boot the dongle's firmware."""
        return cls("ouro_dongle", c_uint8(settings.robot_id), _sink(usb), _sink(air))

    @classmethod
    def arm(cls, settings: LinkSettings, boot: int, bus: Send, air: Send) -> "Core":
        """Boot the arm's firmware. `boot` is its random number."""
        return cls("ouro_arm", *_flashed(settings), ctypes.c_uint32(boot), _sink(bus), _sink(air))

    @classmethod
    def robot(cls, settings: LinkSettings, pins: Pins, air: Send) -> "Core":
        """Boot Ouro's firmware."""

        def i2c_read(address: int, register: int, target: int, size: int) -> bool:
            data = pins.i2c_read(address, register, size)
            if data is not None:
                ctypes.memmove(target, data.ljust(size, b"\0"), size)
            return data is not None

        functions: tuple[Callable[..., object], ...] = (
            lambda pulses: pins.set_pulses(pulses[:SERVOS]),
            pins.battery_pin_mv,
            pins.latch_closed,
            pins.sleep_until_reset,
            lambda address, data, size: pins.i2c_write(address, ctypes.string_at(data, size)),
            i2c_read,
        )
        hooks = _RobotHooks(*(kind(f) for kind, f in zip(_HOOKS.values(), functions, strict=True)))
        return cls("ouro_robot", *_flashed(settings), ctypes.pointer(hooks), _sink(air))

    def on_radio(self, packet: bytes, now: int) -> None:
        """Deliver a packet from the air."""
        self._library.ouro_on_radio(self._board, packet, len(packet), now)

    def on_wire(self, data: bytes, now: int) -> None:
        """Bytes from the dongle's USB port, or from the arm's servo bus."""
        self._library.ouro_on_wire(self._board, data, len(data), now)

    def poll(self, now: int) -> None:
        """Run the firmware's loop once."""
        self._library.ouro_poll(self._board, now)


def build_library(firmware: Path, cache_folder: Path) -> Path:
    """Compile the cores, unless the cache has them for these very sources."""
    binding, headers = firmware / "native/binding.cpp", firmware / "libraries/Ouro/src"
    if not binding.is_file():
        raise ConfigError(f"emulation needs the firmware's sources, and {firmware} lacks them")
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    digest = hashlib.sha256(repr((platform.machine(), platform.libc_ver(), _FLAGS)).encode())
    for source in (binding, *sorted(headers.rglob("*.h"))):
        digest.update(source.read_bytes())
    library = cache_folder / f"ouro-{digest.hexdigest()[:16]}.so"
    if library.is_file():
        return library
    try:
        cache_folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=cache_folder)
    except OSError as error:
        raise ConfigError(
            f"cannot write in {cache_folder}: {error.strerror}; name another folder in ULNA_CACHE"
        ) from None
    with scratch:
        draft = Path(scratch.name, library.name)
        command = [*compiler, *_FLAGS, f"-I{headers}", str(binding), "-o", str(draft)]
        try:
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        except OSError:
            raise ConfigError(
                f"emulating the Ouro link needs a C++ compiler, and {compiler[0]!r} cannot be run: "
                "install one (sudo apt install g++), or name it in CXX"
            ) from None
        if result.returncode:
            errors = [line for line in result.stderr.splitlines() if "error" in line]
            raise ConfigError(f"the firmware does not compile: {(errors or [result.stderr])[0]}")
        draft.replace(library)
    return library


@cache
def _load() -> ctypes.CDLL:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("ULNA_CACHE") or caches / "ulna")
    library = ctypes.CDLL(str(build_library(share_dir() / "firmware", folder)))
    for factory in (library.ouro_dongle, library.ouro_arm, library.ouro_robot):
        factory.restype = c_void_p
    for feed in (library.ouro_on_radio, library.ouro_on_wire):
        feed.argtypes = (c_void_p, ctypes.c_char_p, c_size_t, c_int64)
    library.ouro_poll.argtypes = (c_void_p, c_int64)
    return library


def _flashed(settings: LinkSettings) -> tuple[c_uint8, c_int64]:
    return c_uint8(settings.robot_id), c_int64(round(settings.command_timeout * 1e6))


def _sink(send: Send) -> Any:
    return _SEND(lambda data, size: send(ctypes.string_at(data, size)))
