"""Finding out what is on a bus, at every baud rate. Only pings and reads are sent."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ulna_hardware import sts
from ulna_hardware.feetech.bus import Bus
from ulna_hardware.feetech.packets import BAUD, BROADCAST, Instruction, Packet, Parser
from ulna_hardware.port import Port

PATIENCE, LONG_PATIENCE = 0.05, 0.5
"""Seconds for a reply that an adapter may hold back, and for one that is expected."""
_REPLY_SIZE = 6
TWIN_PINGS = 20
"""Two servos with one ID garble only four replies in ten, so one good ping proves little."""
_NOBODY = Packet(BROADCAST, Instruction.READ, bytes((0, 1)))
"""No servo answers it, so it comes back only from an adapter that echoes."""


class Sighting(NamedTuple):
    """A servo that answered. `crowded` means that others seem to have its ID too."""

    id: int
    baud: int
    model: int
    max_volts: float
    crowded: bool


def anyone_there(port: Port, baud: int = BAUD) -> bool:
    """Whether anything on an open port answers a broadcast ping as servos do."""
    port.set_baud(baud)
    replies, garbled = _ping(port, [BROADCAST] * 3, baud, expected=int(baud == BAUD))
    return bool(replies or garbled)


def scan(port: Port) -> list[Sighting]:
    """Return every servo on an open port, which is then left at the usual baud rate."""
    found = []
    for baud in sts.BAUDS:
        if not anyone_there(port, baud):
            continue
        # The usual IDs again, since servos that share one garble their replies.
        ids, _ = _ping(port, [*range(sts.MAX_ID + 1), *[sts.FACTORY_ID] * 8, *range(2, 9)], baud)
        for servo in sorted(set(ids)):
            tries = (Bus(port).read(servo, 0, sts.MAX_VOLTAGE.end, PATIENCE) for _ in range(12))
            memory = next((data for data in tries if data), bytes(sts.MAX_VOLTAGE.end))
            crowded = len(_ping(port, [servo] * TWIN_PINGS, baud, TWIN_PINGS)[0]) < TWIN_PINGS
            model, limit = sts.MODEL_NUMBER.read(memory), sts.MAX_VOLTAGE.read(memory) / 10
            found.append(Sighting(servo, baud, model, limit, crowded))
    port.set_baud(BAUD)
    return found


def _ping(port: Port, ids: Iterable[int], baud: int, expected: int = 0) -> tuple[list[int], int]:
    """Return the ID of each whole reply, and how many were garbled. A reply names its sender."""
    parser, data = Parser(), b""
    pings = [Packet(servo, Instruction.PING) for servo in ids]
    port.write(_NOBODY.encode())
    for ping in pings:
        port.write(ping.encode())
        port.clock.sleep(0.001 + 200 / baud)
        data += port.read()
    while more := port.read(LONG_PATIENCE if len(data) < expected * _REPLY_SIZE else PATIENCE):
        data += more
        if len(data) > 1 << 16:  # something else is talking
            break
    replies = [*parser.feed(data), *parser.flush()]
    heard = Counter(replies)
    if _NOBODY in heard:  # an echoed ping looks like the reply of a servo with a voltage alarm
        heard -= Counter([_NOBODY, *pings])
    return [reply.id for reply in heard.elements()], parser.corrupt
