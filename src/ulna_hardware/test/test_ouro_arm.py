"""The back end `ouro_arm` against the real firmware cores, in stepped time."""

import numpy as np
import pytest

from ulna_core import HardwareError, load_robot
from ulna_hardware import sts
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.emulation.stepped_port import SteppedPort
from ulna_hardware.ouro import packets
from ulna_hardware.ouro.arm import OuroArm
from ulna_hardware.ouro.emulation.arm import OuroArmEmulator
from ulna_hardware.ouro.emulation.robot import OuroRobotEmulator
from ulna_hardware.ouro.emulation.scripted_world import ScriptedWorld

ROBOT = load_robot("so101")
TURNED = ROBOT.home + np.eye(6)[0]


class Bench:
    def __init__(self):
        self.emulator = OuroArmEmulator(ROBOT)
        self.inject, self.port = self.emulator.inject, SteppedPort(self.emulator)
        self.arm = OuroArm(ROBOT, self.port)

    def start(self):
        self.arm.configure()
        self.arm.activate()
        self.run(1.0, ROBOT.home)
        return self

    def run(self, seconds, goal=None):
        for _ in range(round(seconds / self.arm.period)):
            state = self.arm.read()
            if goal is not None:
                self.arm.write(goal)
            self.port.sleep(self.arm.period)
        return state

    def stays_up_until_enabled(self):
        before = self.angles
        assert self.run(1.0, TURNED).fault
        self.arm.clear_fault()
        assert not self.arm.read().fault
        self.arm.activate()
        self.run(0.2)
        assert self.powered and self.angles == pytest.approx(before, abs=0.005)
        assert not self.run(0.8, TURNED).fault
        assert self.angles[0] == pytest.approx(1.0, abs=0.02)

    @property
    def angles(self):
        return np.array(list(self.emulator.truth().position.values()))

    @property
    def powered(self):
        return all(self.emulator.truth().powered.values())


@pytest.fixture
def bench():
    return Bench().start()


def test_state_is_measured_and_dated_no_later_than_it_was(bench):
    bench.inject("radio_delay 0.03")
    state = bench.run(1.2, ROBOT.home)
    assert state.position == pytest.approx(bench.angles, abs=0.002)
    # A command needs 31.8 ms and the goals 0.4 ms, and its state is read 70 ms after it was sent.
    assert 0.0378 < state.age < 0.045
    assert float(bench.arm.diagnostics()["round_trip"]) == pytest.approx(0.07, abs=0.01)


def test_a_host_that_stalls_finds_the_arm_holding(bench):
    bench.port.sleep(0.25)
    assert not bench.run(0.05, ROBOT.home).fault
    bench.port.sleep(0.31)
    assert bench.run(0.02).fault == "the arm's board is holding: it had no command for 300 ms"
    bench.stays_up_until_enabled()


def test_a_killed_host_leaves_the_arm_holding_and_the_next_takes_it_without_a_dip(bench):
    before = bench.angles
    bench.port.close()
    bench.port.sleep(0.05)
    bench.arm = OuroArm(ROBOT, bench.port)
    bench.arm.configure()
    assert bench.arm.diagnostics()["board"] == "holding"
    bench.arm.activate()
    for _ in range(20):
        bench.run(0.01)
        assert bench.angles == pytest.approx(before, abs=0.001)


@pytest.mark.parametrize("direction", ["radio_loss", "command_loss", "state_loss"])
def test_a_silent_radio_is_named_and_the_arm_holds(bench, direction):
    bench.inject(f"{direction} 1")
    faults = [bench.run(0.01).fault for _ in range(50)]
    assert not faults[15]
    assert "radio link" in faults[25] or "no command for 300 ms" in faults[35]
    bench.inject(f"{direction} 0")
    bench.run(0.1)
    assert bench.powered and bench.angles == pytest.approx(ROBOT.home, abs=0.06)
    bench.stays_up_until_enabled()


def test_a_pulled_dongle_is_a_fault_and_the_arm_holds(bench):
    bench.inject("unplug")
    assert "unplugged" in bench.run(0.5).fault
    bench.inject("plug")
    bench.arm.link.port.open()
    bench.stays_up_until_enabled()


@pytest.mark.parametrize("outage", [0.0, 0.5])
def test_a_reboot_leaves_the_arm_up_and_moves_nothing(bench, outage):
    before = bench.angles
    bench.inject(f"reboot {outage}")
    assert "board restarted" in bench.run(1.0, TURNED).fault
    assert bench.powered and bench.angles == pytest.approx(before, abs=0.001)
    assert bench.arm.diagnostics()["board_restarts"] == "1"
    bench.stays_up_until_enabled()


def test_a_release_that_cannot_be_delivered_is_not_delivered_later(bench):
    bench.inject("radio_loss 1")
    with pytest.raises(HardwareError, match="radio link"):
        bench.arm.transport.release()
    bench.inject("radio_loss 0")
    bench.run(0.5)
    assert bench.powered


def test_the_firmware_keeps_range_and_slew_whatever_the_host_sends(bench):
    def goal():
        return bench.emulator.bus.arm.servos[0][sts.GOAL]

    link, servo = bench.arm.link, bench.arm.calibration.joints["shoulder_pan"]
    link.goals = [4095, *link.goals[1:]]
    bench.run(0.1)
    first, _, second = goal(), bench.run(0.2), goal()
    assert (second - first) / 0.2 == pytest.approx(3000, rel=0.01)
    bench.run(0.5)
    assert goal() == servo.zeroing.range_max


def test_a_wrong_robot_id_is_not_found():
    bench = Bench()
    bench.inject("robot_id 8")
    with pytest.raises(HardwareError, match="no robot with the ID 7 answers"):
        bench.arm.configure()
    assert not any(bench.emulator.truth().powered.values())


def test_a_stock_robot_ignores_the_arms_packets_and_is_named():
    ouro = load_robot("ouro")
    stock = OuroRobotEmulator(ouro, world=ScriptedWorld(ouro))
    with pytest.raises(HardwareError, match="does not run the ouro_arm firmware"):
        OuroArm(ROBOT, SteppedPort(stock)).configure()
    assert stock.pins.pulses is None


def test_firmware_of_another_version_is_named(monkeypatch):
    monkeypatch.setattr(packets, "ARM_VERSION", 2)
    with pytest.raises(HardwareError, match=r"speaks version 2 \(the packet is of version 1"):
        Bench().arm.configure()


def test_a_second_host_is_turned_away_while_the_first_is_there(bench):
    class Shared(SteppedPort):
        def write(self, data):
            super().write(data)
            bench.arm.link.send()

    with pytest.raises(HardwareError, match="another host is using robot 7"):
        OuroArm(ROBOT, Shared(bench.emulator)).configure()
    bench.arm.link.stream(0.02)  # the second host has been reading its states
    assert not bench.run(0.3, ROBOT.home).fault


def test_sequence_numbers_wrap_without_a_gap():
    bench = Bench()
    bench.arm.link._sequence = 65450
    bench.start().run(0.8, TURNED)
    values = bench.arm.diagnostics()
    assert (values["command_loss"], values["state_loss"]) == ("0.000", "0.000")
    assert bench.angles[0] == pytest.approx(1.0, abs=0.02)


def test_a_calibration_is_stored_over_a_bad_link_but_not_in_a_powered_arm():
    bench, zeroing = Bench(), Zeroing(-1733, 666, 3367)
    for fault in (
        "radio_loss 0.3",
        "radio_jitter 0.02",
        "radio_duplicates 0.3",
        "loss 0.05",
        "echo",
    ):
        bench.inject(fault)
    bench.arm.configure()
    bench.arm.activate()
    with pytest.raises(HardwareError, match="powered"):
        bench.arm.transport.store(2, zeroing)
    bench.arm.deactivate()
    bench.arm.transport.store(2, zeroing)
    bench.inject("power_cycle")
    assert bench.arm.transport.describe()[2].zeroing == zeroing
