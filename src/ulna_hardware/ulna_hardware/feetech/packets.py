"""The bytes on a Feetech bus.

    FF FF  id  length  code  data...  check

`code` is an instruction in a request, and the error bits in a reply. `length` counts the code,
the data and the check. The check is the complement of the sum from the ID on.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

BAUD = 1_000_000
BYTE_TIME = 10 / BAUD
BROADCAST = 0xFE
HEADER = b"\xff\xff"
MAX_LENGTH = 246


class Instruction(IntEnum):
    """The codes of requests."""

    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    STAGE = 0x04
    APPLY = 0x05
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83


class Packet(NamedTuple):
    """A request or a reply."""

    id: int
    code: int
    data: bytes = b""

    def encode(self) -> bytes:
        """Return its bytes, with header and check."""
        body = bytes((self.id, len(self.data) + 2, self.code)) + self.data
        return HEADER + body + bytes((~sum(body) & 0xFF,))


def sync_read(ids: Iterable[int], address: int, count: int) -> Packet:
    """Return a request for the same bytes of several servos."""
    return Packet(BROADCAST, Instruction.SYNC_READ, bytes((address, count, *ids)))


def sync_write(address: int, values: Mapping[int, bytes]) -> Packet:
    """Every servo's value has the same size."""
    size = len(next(iter(values.values())))
    parts = [bytes((servo,)) + value for servo, value in values.items()]
    return Packet(BROADCAST, Instruction.SYNC_WRITE, bytes((address, size)) + b"".join(parts))


class Parser:
    """Finds packets in a stream that may be cut anywhere, and may hold anything between them."""

    def __init__(self) -> None:
        self.corrupt = 0
        """Packets that failed their check."""
        self._rest = b""

    def feed(self, data: bytes) -> list[Packet]:
        """Return the packets that these bytes complete."""
        stream, at, packets = self._rest + data, 0, []
        while (start := stream.find(HEADER, at)) >= 0 and start + 4 <= len(stream):
            servo, length = stream[start + 2], stream[start + 3]
            end = start + 4 + length
            if servo == 0xFF or not 2 <= length <= MAX_LENGTH:
                at = start + 1
            elif end > len(stream):
                break
            elif sum(stream[start + 2 : end]) & 0xFF == 0xFF:
                packets.append(Packet(servo, stream[start + 4], stream[start + 5 : end - 1]))
                at = end
            else:
                self.corrupt += 1
                at = start + 1
        if start < 0:  # the last byte may be half of a header
            start = max(at, len(stream) - 1) if stream.endswith(b"\xff") else len(stream)
        self._rest = stream[start:]
        return packets

    def flush(self) -> list[Packet]:
        """The line has gone quiet. Returns the packets that a false length was hiding."""
        packets = []
        while rest := self._rest:
            self._rest = b""
            packets += self.feed(rest[1:])
        return packets
