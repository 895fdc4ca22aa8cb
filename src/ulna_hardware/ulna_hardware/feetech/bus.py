"""Requests and replies on a half-duplex bus. Nothing is sent while replies are due."""

from collections.abc import Mapping, Sequence

from ulna_hardware.feetech import packets
from ulna_hardware.feetech.packets import Packet, Parser
from ulna_hardware.port import Port
from ulna_hardware.sts import Register


class Bus:
    """Only reads are answered. Writes are broadcast, and read back where it matters.

    So it makes no difference whether servos acknowledge writes, or the adapter echoes requests.
    """

    def __init__(self, port: Port) -> None:
        self.port, self.parser = port, Parser()

    def read(self, servo: int, address: int, count: int, timeout: float) -> bytes | None:
        """Return bytes of one servo's memory, or None after `timeout` seconds."""
        reply = self.sync_read([servo], address, count, timeout).get(servo)
        return None if reply is None else reply.data

    def sync_read(
        self, ids: Sequence[int], address: int, count: int, timeout: float
    ) -> dict[int, Packet]:
        """The replies that came. They come in the order asked, so the last one ends the wait."""
        port, now, replies = self.port, self.port.clock.now, {}
        while port.read():
            pass  # too late for the last request, and not to be taken for this one's answer
        port.write(packets.sync_read(ids, address, count).encode())
        deadline = now() + timeout
        while ids[-1] not in replies:
            # Past the deadline, what has come still counts: this host may be what was slow.
            remaining = deadline - now()
            data = port.read(remaining)
            found = self.parser.feed(data)
            if remaining <= 0 or not data:
                found += self.parser.flush()
            for packet in found:
                if len(packet.data) == count and packet.id in ids:
                    replies[packet.id] = packet
            if remaining <= 0 or not data:
                break
        return replies

    def sync_write(self, register: Register, values: Mapping[int, int]) -> None:
        """Write one register in several servos, by ID. None answers."""
        encoded = {servo: register.encode(value) for servo, value in values.items()}
        self.port.write(packets.sync_write(register.address, encoded).encode())
