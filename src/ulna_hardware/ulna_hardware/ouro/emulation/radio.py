"""The air between a dongle and its robot, and the serial line to the host."""

import random
from dataclasses import dataclass, field

from ulna_hardware.ouro.packets import BAUD


def air_time(size: int) -> float:
    """Seconds of an ESP-NOW packet at 1 Mbit/s: a preamble, 43 bytes of headers, the packet."""
    return 192e-6 + 8e-6 * (43 + size)


def serial_time(size: int) -> float:
    """Return the seconds that bytes take on the dongle's serial line."""
    return 10 * size / BAUD


class Medium:
    """Something that carries one message at a time."""

    _free_at = 0.0

    def carry(self, now: float, duration: float) -> float:
        """When a message that is handed over now has been sent."""
        self._free_at = max(self._free_at, now) + duration
        return self._free_at


@dataclass
class Radio:
    """One channel, for both directions. Its chances are seeded, so a stepped run repeats."""

    command_loss: float = 0.0
    state_loss: float = 0.0
    duplication: float = 0.0
    delay: float = 0.0
    jitter: float = 0.0
    """Seconds. Each copy is later by a random part of this, so packets can overtake."""
    _channel: Medium = field(default_factory=Medium)
    _chance: random.Random = field(default_factory=lambda: random.Random(0))

    def arrivals(self, now: float, size: int, loss: float) -> list[float]:
        """When each copy of a packet is heard."""
        heard_at, draw = self._channel.carry(now, air_time(size)) + self.delay, self._chance.random
        copies = 0 if draw() < loss else 2 if draw() < self.duplication else 1
        return [heard_at + self.jitter * draw() for _ in range(copies)]
