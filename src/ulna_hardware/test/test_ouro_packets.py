"""The link's bytes, and both of its frame parsers: the host's and the dongle's."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ulna_hardware.ouro import packets
from ulna_hardware.ouro.emulation.cores import Core
from ulna_hardware.ouro.emulation.link import BOOT_NOISE
from ulna_hardware.ouro.link import ahead
from ulna_hardware.ouro.packets import (
    ArmCommand,
    ArmMode,
    ArmState,
    CommandPacket,
    FrameParser,
    RegisterRequest,
    StatusFlags,
    Telemetry,
    Want,
    frame,
    seal,
)
from ulna_hardware.ouro.settings import LinkSettings

REPORT = bytes.fromhex(
    "aa 55 26 7e 07 02 01 e8 03 00 00 00 00 00 00 00 20 00 00 00 00 00 00 00 00 00 00 00 20"
    "00 00 00 00 00 00 f4 01 e8 1c 00 01 91"
)
ARM_COMMAND = ArmCommand(
    Want.DRIVE, 0x11223344, 1, 0xA0B0C0D0, [1, 2], [2048, 1024], RegisterRequest(1, False, 1, 3, 2)
)


def by_host(chunks):
    parser = FrameParser()
    return [packet for chunk in chunks for packet in parser.feed(chunk)]


def by_dongle(chunks):
    relayed = []
    dongle = Core.dongle(LinkSettings(), usb=pytest.fail, air=relayed.append)
    for chunk in chunks:
        dongle.on_wire(chunk, 0)
    return relayed


def treacherous(size):
    """Bytes that are rich in what begins a frame."""
    starts = st.sampled_from([b"\xaa", b"\xaa\x55", b"\xaa\x55\x14\xc5\x07", b"\xaa\x55\x3e\xa6"])
    pieces = st.lists(starts | st.binary(max_size=12), max_size=6)
    return pieces.map(lambda found: b"".join(found).ljust(size, b"\0")[:size])


parsers = pytest.mark.parametrize("parse", [by_host, by_dongle])
commands = treacherous(18).map(lambda body: b"\xc5\x07" + body) | treacherous(58).map(
    lambda body: seal(b"\xa6\x07" + body)
)
noise = st.integers(0, 40).flatmap(treacherous) | st.just(BOOT_NOISE)
FLUSH = bytes(254)
"""A parser cannot judge a false start until as many bytes as it claims have come."""


def split(stream, size):
    return [stream[at : at + size] for at in range(0, len(stream), size)]


@pytest.mark.parametrize(("enabled", "flags", "check"), [(True, "01", "c2"), (False, "00", "c3")])
def test_a_stock_command_is_exact(enabled, flags, check):
    wanted = bytes.fromhex(f"aa 55 14 c5 07 01 {flags}" + "dc 05" * 8 + check)
    assert frame(CommandPacket(1, enabled, [1500] * 8).encode(7)) == wanted


def test_stock_telemetry_is_exact():
    (packet,) = by_host([REPORT])
    flat = (0, 0, 8192, 0, 0, 0)
    assert Telemetry.decode(packet) == (2, 1, 1000, flat, flat, 500, 7400, 0, StatusFlags.LIVE)


def test_an_arm_command_is_exact():
    head = "a6 07 01 01 44 33 22 11 01 00 d0 c0 b0 a0"
    servos = "02 01 02" + "00" * 6 + "00 08 00 04" + "00" * 12
    request = "01 00 01 03 02" + "00" * 16
    assert ARM_COMMAND.encode(7) == bytes.fromhex(head + servos + request + "16 5b")
    assert seal(b"123456789")[-2:] == b"\xb1\x29"


def test_the_host_reads_the_state_that_the_firmware_writes():
    states = []
    board = Core.arm(LinkSettings(), 0xCAFE0001, bus=lambda _: None, air=states.append)
    board.on_radio(ARM_COMMAND._replace(request=RegisterRequest(9, True, 1, 40, 1)).encode(7), 4000)
    board.on_wire(bytes.fromhex("ff ff 02 0a 20 00 08 32 80 f4 05 4a 23 b3"), 5000)
    board.poll(10_000)
    state = ArmState.decode(states[-1])
    assert state[:4] == (ArmMode.UNTOUCHED, 0xCAFE0001, 1, 0xCAFE0001)
    assert (state.session, state.echo, state.accepted) == (0x11223344, 1, 1)
    assert state.samples == {1: (2048, -50, -500, 74, 35, 0x20)}
    assert state.answer[:2] == (9, packets.RequestOutcome.REFUSED)


@parsers
@given(st.lists(st.tuples(noise, commands), max_size=6), st.integers(1, 100))
def test_every_whole_frame_is_read_through_noise_and_splits(parse, parts, size):
    stream = b"".join(junk + frame(packet) for junk, packet in parts) + FLUSH
    # One false stock frame in 256 has the right XOR, and no parser can know better.
    at = 0
    for junk, packet in parts:
        for start in range(at, at + len(junk)):
            assume(frame(stream[start + 3 : start + 23]) != stream[start : start + 24])
        at += len(junk) + len(frame(packet))
    assert parse(split(stream, size)) == [packet for _, packet in parts]


@given(st.lists(noise | commands.map(frame) | commands.map(lambda p: frame(p)[:-3]), max_size=8))
def test_both_parsers_find_the_same_commands_in_anything(parts):
    stream = b"".join(parts)
    ours = [packet for packet in by_host(split(stream, 7)) if packet[:2] in (b"\xc5\7", b"\xa6\7")]
    assert ours == by_dongle([stream])


@parsers
@given(st.integers(2, 61), st.integers(2, 61), st.integers(1, 255))
def test_the_crc_catches_damage_that_the_xor_misses(parse, first, second, bits):
    assume(first != second)
    packet = bytearray(ARM_COMMAND.encode(7))
    packet[first] ^= bits
    packet[second] ^= bits
    assert parse([frame(packet), FLUSH]) == []


@given(st.integers(0, 65535), st.integers(-32768, 32767))
def test_sequence_numbers_compare_across_their_wrap(start, distance):
    assert ahead((start + distance) % 65536, start, 65536) == distance
