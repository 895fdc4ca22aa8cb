"""The stock exchange with an Ouro robot: pulses out, telemetry in order and dated."""

import math
from collections.abc import Sequence

from ulna_core import HardwareError
from ulna_hardware.ouro import packets
from ulna_hardware.ouro.link import Link, ahead
from ulna_hardware.ouro.packets import CommandPacket, StatusFlags, Telemetry
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.ouro.world import CENTRE_US
from ulna_hardware.port import Port

REPORT_PERIOD = 0.01
_WRAP = 1 << 8
_LIMP_COMMANDS = 5
_DRIFT = 0.01
"""How much slower than the host's the robot's clock is allowed to be."""
_OVERTAKEN_MS = 500
"""A packet's clock may be this far behind the newest. Further back, the board has restarted."""


class RobotLink(Link):
    """A session with Ouro's own firmware."""

    magic = packets.TELEMETRY
    period = 0.02

    def __init__(self, port: Port, settings: LinkSettings) -> None:
        super().__init__(port, settings)
        self.pulses: Sequence[int] | None = None
        """What every command says. None is limp."""
        self.telemetry: Telemetry | None = None
        self.timed_out = False
        """The robot's watchdog has acted. It would obey the next pulses, so none are sent."""
        self.trace: list[tuple[float, Telemetry]] | None = None
        """If a list, it gets every packet and its `sampled_at`; a read sees every other one."""
        self._sequence = 0
        self._sent = [-math.inf] * _WRAP
        self._offset, self._read_at = math.inf, 0.0

    def connect(self) -> None:
        """Open the port, and wait for the robot to answer."""
        self.port.open()
        self.receive()
        self._offset, began = math.inf, self.clock.now()
        if not self.until(lambda: self.sampled_at > began):
            raise HardwareError(self.silence("ouro_robot"))

    def go_limp(self) -> None:
        """Say it several times, as the stock host does, since any one packet may be lost."""
        self.pulses = None
        self.stream((_LIMP_COMMANDS - 0.5) * self.period)

    def _next_command(self, now: float) -> bytes:
        if now - self._sent[self._sequence] > self.settings.command_timeout:
            self._time_out()
        self._sequence = (self._sequence + 1) % _WRAP
        self._sent[self._sequence] = now
        pulses = self.pulses or [CENTRE_US] * packets.SERVOS
        return CommandPacket(self._sequence, self.pulses is not None, pulses).encode(self.robot_id)

    def _take(self, packet: bytes, now: float) -> None:
        telemetry, last = Telemetry.decode(packet), self.telemetry
        if last is not None:
            elapsed_ms = ahead(telemetry.clock_ms, last.clock_ms, 1 << 32)
            if -_OVERTAKEN_MS < elapsed_ms <= 0:
                return
            if elapsed_ms < 0:
                self.restarts += 1
                self._offset = math.inf
            else:
                self.state_loss.note((telemetry.sequence - last.sequence) % _WRAP, 1)
            self._count_echo(telemetry, last, now)
        self.telemetry = telemetry
        if last and StatusFlags.TIMED_OUT in telemetry.status & ~last.status:
            self._time_out()
        # The quickest packet so far ties the two clocks, so one that waited shows its true age.
        robot_time, allowed = telemetry.clock_ms / 1000, _DRIFT * (now - self._read_at)
        self._offset, self._read_at = min(self._offset + allowed, now - robot_time), now
        self.sampled_at = robot_time + self._offset
        if self.trace is not None:
            self.trace.append((self.sampled_at, telemetry))

    def _time_out(self) -> None:
        self.timed_out |= self.pulses is not None
        self.pulses = None

    def _count_echo(self, telemetry: Telemetry, last: Telemetry, now: float) -> None:
        sent_at = self._sent[telemetry.echo]
        if telemetry.echo != last.echo and sent_at > self.echoed_at:
            if self._sent[last.echo] == self.echoed_at > -math.inf:
                self.command_loss.note((telemetry.echo - last.echo) % _WRAP, 1)
            self._note_echo(sent_at, now - sent_at)
