"""The host's end of the link, whatever robot is at the other: packets out, packets in."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

from ulna_hardware.ouro import packets
from ulna_hardware.ouro.settings import LinkSettings
from ulna_hardware.port import Port

_START_UP = 2.0
"""Further seconds to wait for a first packet: opening the port can reset the dongle."""
_AWAY = 0.05
"""Seconds by which a poll must be late for the silence to be the host's, not the robot's."""


def ahead(sequence: int, other: int, modulus: int) -> int:
    """By how much a counter that wraps is ahead of another. Negative if it is behind."""
    return (sequence - other + modulus // 2) % modulus - modulus // 2


class LossRate:
    """The share of the last few hundred packets that were lost, or came too late to be used."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, int]] = deque(maxlen=300)

    def note(self, sent: int, received: int) -> None:
        """Count packets that were due, and those that came."""
        self._recent.append((sent, received))

    @property
    def share(self) -> float:
        """The share of packets that were lost."""
        sent = sum(count for count, _ in self._recent)
        return 1 - sum(count for _, count in self._recent) / sent if sent > 0 else 0.0


class Link(ABC):
    """A subclass says what to send, and takes in the packets that begin with its `magic`."""

    magic: int
    period: float

    def __init__(self, port: Port, settings: LinkSettings) -> None:
        self.port, self.clock = port, port.clock
        self.settings, self.robot_id = settings, settings.robot_id
        self.command_loss, self.state_loss = LossRate(), LossRate()
        self.round_trip = math.nan
        """Seconds from the last echoed command being sent to its echo being read."""
        self.restarts = 0
        self.sampled_at = -math.inf
        """When the robot took its newest sample, on this host's clock."""
        self.echoed_at = -math.inf
        """When the newest command that the robot is known to have was sent."""
        self._sent_at, self._commanded = -math.inf, False
        self.mean_round_trip = math.nan
        self._parser = packets.FrameParser()
        self._other_kind = False

    @abstractmethod
    def _next_command(self, now: float) -> bytes: ...

    @abstractmethod
    def _take(self, packet: bytes, now: float) -> None: ...

    @property
    def stale(self) -> bool:
        """Whether the newest state is too old to act on."""
        return self.clock.now() - self.sampled_at > self.settings.stale_after

    def send(self) -> None:
        """Send one command now."""
        self._sent_at = self.clock.now()
        self.port.write(packets.frame(self._next_command(self._sent_at)))

    def receive(self, timeout: float = 0.0) -> None:
        """Take in all that has come, having waited up to `timeout` for the first of it."""
        data = self.port.read(timeout)
        while data:
            now = self.clock.now()
            for packet in self._parser.feed(data):
                if packet[1] == self.robot_id and packet[0] == self.magic:
                    self._take(packet, now)
                elif packet[1] == self.robot_id:
                    self._other_kind = True
            data = self.port.read()

    def poll(self) -> None:
        """Once a period: receive, and send unless the caller has since the last poll.

        It waits only if the host has been away, because then no fresh state can have come yet.
        """
        now, commanded, self._commanded = self.clock.now(), self._commanded, False
        self.receive()
        if now - self._sent_at > _AWAY + self.period:
            self.until(lambda: self.sampled_at > now - _AWAY, self.settings.stale_after)
        elif not commanded and now - self._sent_at > self.period / 2:
            self.send()

    def command(self) -> None:
        """Send this period's command."""
        self._commanded = True
        self.send()

    def until(self, done: Callable[[], object], timeout: float | None = None) -> bool:
        """Send every period until something holds. Returns whether it came to in time."""
        if timeout is None:
            timeout = self.settings.patience + (_START_UP if self.sampled_at == -math.inf else 0)
        deadline = self.clock.now() + timeout
        while not done() and self.clock.now() < deadline:
            self.send()
            next_send = min(self._sent_at + self.period, deadline)
            self.receive(next_send - self.clock.now())
            while not done() and (left := next_send - self.clock.now()) > 0:
                self.receive(left)
        return bool(done())

    def stream(self, seconds: float) -> None:
        """Keep sending commands for so long."""
        self.until(lambda: False, seconds)

    def silence(self, firmware: str) -> str:
        """Word the failure to find a robot. A dongle says nothing of its own."""
        if self._other_kind:
            return (
                f"robot {self.robot_id} on {self.port.name} does not run the {firmware} firmware: "
                "flash it, or choose the hardware_type that it has"
            )
        return (
            f"no robot with the ID {self.robot_id} answers through {self.port.name}: check that it "
            f"is on and runs {firmware}, that the port is its dongle's, and that both have this ID "
            "and one channel"
        )

    def diagnostics(self) -> dict[str, str]:
        """Return the link's counters, for `status`."""
        return {
            "robot_id": str(self.robot_id),
            "round_trip": f"{self.mean_round_trip:.4f}",
            "command_age": f"{self.clock.now() - self.echoed_at:.4f}",
            "command_loss": f"{self.command_loss.share:.3f}",
            "state_loss": f"{self.state_loss.share:.3f}",
            "board_restarts": str(self.restarts),
        }

    def _note_echo(self, sent_at: float, round_trip: float) -> None:
        self.echoed_at, self.round_trip = sent_at, round_trip
        mean = self.mean_round_trip
        self.mean_round_trip = round_trip if math.isnan(mean) else mean + 0.1 * (round_trip - mean)
