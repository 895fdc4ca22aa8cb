import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ulna_core import load_robot
from ulna_hardware import sts
from ulna_hardware.feetech import packets
from ulna_hardware.feetech.emulator import BusEmulator
from ulna_hardware.feetech.packets import Instruction, Packet, Parser

GOALS = {1: sts.GOAL.encode(2048), 2: sts.GOAL.encode(1024)}
VECTORS = {
    "ff ff 01 02 01 fb": Packet(1, Instruction.PING),
    "ff ff 01 02 00 fc": Packet(1, 0),
    "ff ff 01 04 02 03 02 f3": Packet(1, Instruction.READ, bytes((3, 2))),
    "ff ff 01 04 00 09 03 ee": Packet(1, 0, sts.MODEL_NUMBER.encode(777)),
    "ff ff 01 04 02 38 02 be": Packet(1, Instruction.READ, bytes((56, 2))),
    "ff ff 01 04 00 00 08 f2": Packet(1, 0, sts.POSITION.encode(2048)),
    "ff ff 01 04 20 00 08 d2": Packet(1, sts.Alarm.OVERLOAD, sts.POSITION.encode(2048)),
    "ff ff 01 05 03 2a 00 08 c4": Packet(1, Instruction.WRITE, bytes((42, *GOALS[1]))),
    "ff ff 01 04 03 28 01 ce": Packet(1, Instruction.WRITE, bytes((40, 1))),
    "ff ff fe 0a 82 38 02 01 02 03 04 05 06 26": packets.sync_read(range(1, 7), 56, 2),
    "ff ff fe 0a 83 2a 02 01 00 08 02 00 04 39": packets.sync_write(42, GOALS),
}
# Rich in FF, so that headers turn up inside payloads.
payloads = st.lists(st.sampled_from((0xFF, 0xFF, 0, 1, 2, 0xFE)) | st.integers(0, 255), max_size=20)
any_packet = st.builds(Packet, st.integers(0, 254), st.integers(0, 255), payloads.map(bytes))


@pytest.mark.parametrize(("text", "packet"), VECTORS.items())
def test_packets_are_those_of_feetechs_sdk(text, packet):
    assert packet.encode() == bytes.fromhex(text)
    assert Parser().feed(bytes.fromhex(text)) == [packet]


@given(st.lists(any_packet, max_size=6), st.data())
def test_a_stream_may_be_cut_anywhere(sent, data):
    stream, parser, heard = b"".join(packet.encode() for packet in sent), Parser(), []
    while stream:
        cut = data.draw(st.integers(1, len(stream)))
        heard += parser.feed(stream[:cut])
        stream = stream[cut:]
    assert (heard, parser.corrupt) == (sent, 0)


@given(payloads.map(bytes), any_packet)
def test_a_packet_is_found_after_noise(noise, packet):
    parser = Parser()
    heard = parser.feed(noise + packet.encode()) + parser.flush()
    # An 8-bit check lets some noise pass for a packet, which may then swallow the real one.
    assert heard[-1:] == [packet] or any(other != packet for other in heard)
    assert all(other.encode() in noise + packet.encode() for other in heard)
    assert parser.feed(packet.encode()) == [packet]


@given(any_packet, st.data())
def test_a_damaged_packet_is_never_taken_for_the_original(packet, data):
    damaged = bytearray(packet.encode())
    at = data.draw(st.integers(0, len(damaged) - 1))
    damaged[at] ^= data.draw(st.integers(1, 255))
    parser = Parser()
    heard = parser.feed(bytes(damaged)) + parser.flush()
    assert not any(len(other.data) == len(packet.data) for other in heard)


@given(st.sampled_from((sts.HOMING_OFFSET, sts.LOAD, sts.SPEED)), st.data())
def test_signed_values_make_the_round_trip(register, data):
    limit = 2**register.sign_bit - 1
    value = data.draw(st.integers(-limit, limit))
    assert register.read(register.encode(value), register.address) == value


def test_signs_are_a_bit_and_a_magnitude():
    assert sts.HOMING_OFFSET.encode(-1) == b"\x01\x08"
    assert sts.LOAD.decode(1524) == -500
    for register, value in ((sts.HOMING_OFFSET, 2048), (sts.HOMING_OFFSET, -2048), (sts.ID, -1)):
        with pytest.raises(ValueError, match="does not fit"):
            register.encode(value)


any_request = st.builds(
    Packet,
    st.sampled_from((1, 2, 254)),
    st.sampled_from([*Instruction, 6, 99]),
    st.tuples(st.integers(0, 90), payloads).map(lambda parts: bytes((parts[0], *parts[1]))),
)


@settings(max_examples=10)
@given(st.lists(any_request, min_size=30, max_size=40))
def test_no_requests_break_the_emulator(requests):
    bus = BusEmulator(load_robot("so101"))
    for request in requests:
        bus.receive(request.encode())
        bus.advance(bus.time + 0.005)
    assert all(abs(angle) < 3.2 for angle in bus.truth().position.values())
