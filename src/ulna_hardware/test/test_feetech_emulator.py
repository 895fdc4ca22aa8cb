"""The emulated servos have the quirks that are reported of real ones."""

import math

import pytest

from ulna_core import CommandRefused, load_robot
from ulna_hardware import sts
from ulna_hardware.feetech import packets
from ulna_hardware.feetech.emulator import BusEmulator
from ulna_hardware.feetech.packets import Instruction, Packet, Parser


class Host:
    def __init__(self):
        self.bus = BusEmulator(load_robot("so101"))

    def wait(self, seconds):
        return self.bus.advance(self.bus.time + seconds)

    def ask(self, packet):
        self.bus.receive(packet.encode())
        return Parser().feed(self.wait(0.003))

    def read(self, servo, register):
        span = bytes((register.address, register.size))
        (reply,) = self.ask(Packet(servo, Instruction.READ, span))
        return register.read(reply.data, register.address)

    def write(self, servo, register, value):
        data = bytes((register.address, *register.encode(value)))
        return self.ask(Packet(servo, Instruction.WRITE, data))


@pytest.fixture
def host():
    return Host()


def test_the_replies_to_ping_and_model_are_exact(host):
    for request, reply in (
        ("ff ff 01 02 01 fb", "ff ff 01 02 00 fc"),
        ("ff ff 01 04 02 03 02 f3", "ff ff 01 04 00 09 03 ee"),
        ("ff ff 01 02 01 fa", ""),
        ("ff ff 07 02 01 f5", ""),
    ):
        host.bus.receive(bytes.fromhex(request))
        assert host.wait(0.002) == bytes.fromhex(reply)


def test_bytes_take_their_time_on_the_wire(host):
    host.bus.receive(packets.sync_read(range(1, 7), 56, 15).encode())
    assert len(host.wait(0.00139)) < 126
    assert host.bus.next_due() == pytest.approx(0.0014 + 6 * 20e-6)


def test_a_goal_switches_torque_on_and_is_clamped_in_silence(host):
    host.write(6, sts.GOAL, 4000)
    host.wait(1.2)
    assert (host.read(6, sts.TORQUE_ENABLE), host.read(6, sts.GOAL)) == (1, 4000)
    assert abs(host.read(6, sts.POSITION) - host.read(6, sts.MAX_POSITION)) < 6


def test_torque_alone_chases_the_old_goal(host):
    before = host.read(1, sts.POSITION)
    host.write(1, sts.TORQUE_ENABLE, 1)
    host.wait(0.2)
    assert host.read(1, sts.POSITION) == before, "it has had no goal yet"
    host.write(1, sts.TORQUE_ENABLE, 0)
    host.bus.inject("move shoulder_pan 1")
    host.bus.inject("free")
    before = host.read(1, sts.POSITION)
    host.write(1, sts.TORQUE_ENABLE, 1)
    host.wait(0.5)
    assert host.read(1, sts.POSITION) < before - 200


def test_the_lock_decides_only_what_survives_a_power_cycle(host):
    host.write(1, sts.P_GAIN, 40)
    host.write(2, sts.LOCK, 0)
    host.write(2, sts.P_GAIN, 40)
    assert host.read(1, sts.P_GAIN) == 40
    host.bus.inject("power_cycle")
    assert [host.read(servo, sts.P_GAIN) for servo in (1, 2)] == [16, 40]


def test_the_servo_applies_its_own_offset(host):
    encoder = host.read(1, sts.POSITION) + host.read(1, sts.HOMING_OFFSET)
    host.write(1, sts.HOMING_OFFSET, -2000)
    assert host.read(1, sts.POSITION) == (encoder + 2000) % 4096
    host.write(1, sts.TORQUE_ENABLE, 128)
    assert (host.read(1, sts.POSITION), host.read(1, sts.TORQUE_ENABLE)) == (2048, 0)


def test_a_staged_write_waits(host):
    host.ask(Packet(1, Instruction.STAGE, bytes((sts.P_GAIN.address, 50))))
    assert host.read(1, sts.P_GAIN) == 16
    assert host.ask(Packet(packets.BROADCAST, Instruction.APPLY)) == []
    assert host.read(1, sts.P_GAIN) == 50


def test_an_uncapped_grip_trips_the_overload_protection(host):
    host.bus.inject("block gripper")
    host.write(6, sts.GOAL, host.read(6, sts.MIN_POSITION))
    host.wait(1.8)
    assert (abs(host.read(6, sts.LOAD)), host.read(6, sts.STATUS)) == (500, 0)
    host.wait(0.4)
    assert (abs(host.read(6, sts.LOAD)), host.read(6, sts.STATUS)) == (200, sts.Alarm.OVERLOAD)


def test_a_hand_moves_a_joint(host):
    before = host.read(1, sts.POSITION)
    host.bus.inject("move shoulder_pan 0.5")
    assert host.read(1, sts.POSITION) - before == round(0.5 * 4096 / math.tau)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("los 0.1", "did you mean 'loss'"),
        ("loss", "write it as `loss SHARE`"),
        ("loss 2", "from 0 to 1"),
        ("silence 9", "no servo has the ID"),
        ("block elbow", "unknown joint"),
    ],
)
def test_a_wrong_fault_is_refused(host, line, words):
    with pytest.raises(CommandRefused, match=words):
        host.bus.inject(line)
