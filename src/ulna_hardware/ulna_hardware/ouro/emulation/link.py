"""What lies behind the host's port: a serial line, the dongle, the air and a robot's board."""

import heapq
import itertools
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ulna_core import CommandRefused
from ulna_hardware.emulation.emulator import Emulator, Fault, number
from ulna_hardware.ouro.emulation.cores import Core
from ulna_hardware.ouro.emulation.radio import Medium, Radio, serial_time
from ulna_hardware.ouro.settings import LinkSettings

BOOT_NOISE = bytes.fromhex("80 00 f8 aa 55 26 7e 80 78 00 aa aa 55 ff 6a f8 00 80 aa") * 9
"""The ROM's log, sent at 115200 baud, is noise at the link's rate. This noise has false starts."""


class LinkEmulator(Emulator):
    """Everything happens as an event at an exact time, so the pace of `advance` is no matter."""

    loop_period: float
    """Seconds between the polls of the board that no input has prompted."""

    def __init__(self, settings: LinkSettings) -> None:
        self.radio = Radio()
        self._flashed = settings
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._to_dongle, self._to_host, self._output = Medium(), Medium(), bytearray()
        self._start_dongle = partial(Core.dongle, settings, self._usb_out, self._command_out)
        self._dongle = self._start_dongle()
        self._board: Core | None = None
        self._boots_at = 0.0
        self._at(0.0, self._loop)

    @abstractmethod
    def _boot(self, settings: LinkSettings) -> Core:
        """A board that has just started. It sends with `_state_out`."""

    @abstractmethod
    def _run_world(self) -> None:
        """Bring what is wired to the board up to `time`."""

    def _world_due(self) -> float:
        """When the world next has something for the board."""
        return math.inf

    def receive(self, data: bytes) -> None:
        """Send the host's bytes towards the dongle."""
        arrival = self._to_dongle.carry(self.time, serial_time(len(data)))
        self._at(arrival, lambda: self._dongle.on_wire(data, 0))

    def advance(self, until: float) -> bytes:
        """Run both boards and the radio, and return what reached the host."""
        while (due := self.next_due()) <= until:
            self.time = max(due, self.time)
            self._run_world()
            if self._events[0][0] <= self.time:
                heapq.heappop(self._events)[2]()
        self.time = until
        self._run_world()
        output, self._output = bytes(self._output), bytearray()
        return output

    def next_due(self) -> float:
        """Return when something next happens on the link."""
        return min(self._events[0][0], self._world_due())

    def faults(self) -> dict[str, Fault]:
        """Return the cable's faults and the radio's."""
        return super().faults() | {
            "radio_loss": self._radio_loss,
            "command_loss": self._command_loss,
            "state_loss": self._state_loss,
            "radio_delay": self._radio_delay,
            "radio_jitter": self._radio_jitter,
            "radio_duplicates": self._radio_duplicates,
            "reboot": self._reboot,
            "robot_id": self._flash,
            "boot_noise": self._boot_noise,
        }

    @property
    def _uptime_us(self) -> int:
        return round((self.time - self._boots_at) * 1e6)

    def _at(self, time: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (time, next(self._order), event))

    def _loop(self) -> None:
        if self._board is None and self.time >= self._boots_at:
            self._boots_at = self.time
            self._board = self._boot(self._flashed)
        if self._board is not None:
            self._board.poll(self._uptime_us)
        self._at((round(self.time / self.loop_period) + 1) * self.loop_period, self._loop)

    def _command_out(self, packet: bytes) -> None:
        for arrival in self.radio.arrivals(self.time, len(packet), self.radio.command_loss):
            self._at(arrival, partial(self._command_in, packet))

    def _command_in(self, packet: bytes) -> None:
        if self._board is not None:
            self._board.on_radio(packet, self._uptime_us)

    def _state_out(self, packet: bytes) -> None:
        for arrival in self.radio.arrivals(self.time, len(packet), self.radio.state_loss):
            self._at(arrival, lambda: self._dongle.on_radio(packet, 0))

    def _usb_out(self, data: bytes) -> None:
        if self.plugged:
            arrival = self._to_host.carry(self.time, serial_time(len(data)))
            self._at(arrival, lambda: self._output.extend(data))

    def _plug(self) -> None:
        """put the dongle back"""
        if not self.plugged:
            self.plugged, self._dongle = True, self._start_dongle()
            self._boot_noise()

    def _boot_noise(self) -> None:
        """have the dongle print its ROM's log"""
        self._usb_out(BOOT_NOISE)

    def _radio_loss(self, share: str) -> None:
        """lose this share of the radio's packets, both ways; 1 is out of range"""
        self.radio.command_loss = self.radio.state_loss = number(share, 0, 1)

    def _command_loss(self, share: str) -> None:
        """lose this share of the packets to the robot"""
        self.radio.command_loss = number(share, 0, 1)

    def _state_loss(self, share: str) -> None:
        """lose this share of the packets from the robot"""
        self.radio.state_loss = number(share, 0, 1)

    def _radio_delay(self, seconds: str) -> None:
        """delay every packet by this much"""
        self.radio.delay = number(seconds, 0, 10)

    def _radio_jitter(self, seconds: str) -> None:
        """delay each packet by up to this much more"""
        self.radio.jitter = number(seconds, 0, 10)

    def _radio_duplicates(self, share: str) -> None:
        """deliver this share of the packets twice"""
        self.radio.duplication = number(share, 0, 1)

    def _reboot(self, seconds: str) -> None:
        """reset the robot's board, which is back after this long"""
        self._boots_at, self._board = self.time + number(seconds, 0, 3600), None

    def _flash(self, id: str) -> None:
        """restart the robot's board with another ID than its dongle's"""
        if not number(id, 0, 255).is_integer():
            raise CommandRefused(f"{id!r} must be a whole number")
        self._flashed = replace(self._flashed, robot_id=int(float(id)))
        self._reboot("0")
