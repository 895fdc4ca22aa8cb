"""The back end `ouro` against the real firmware cores, in stepped time."""

import json
import math

import numpy as np
import pytest

from ulna_core import ConfigError, HardwareError, load_robot
from ulna_hardware.emulation.stepped_port import SteppedPort
from ulna_hardware.ouro.calibration import PulseCalibration, read_calibration
from ulna_hardware.ouro.emulation.robot import OuroRobotEmulator
from ulna_hardware.ouro.emulation.scripted_world import ScriptedWorld
from ulna_hardware.ouro.packets import CommandPacket, frame
from ulna_hardware.ouro.robot import OuroRobot

BENT = np.full(8, 0.2)


class Bench:
    def __init__(self, calibration="", robot=None):
        ouro = load_robot("ouro")
        self.world = ScriptedWorld(ouro)
        self.emulator = OuroRobotEmulator(ouro, calibration, self.world)
        self.inject, self.port = self.emulator.inject, SteppedPort(self.emulator)
        self.hardware = OuroRobot(robot or ouro, self.port, calibration)

    def start(self):
        self.hardware.configure()
        self.hardware.activate()
        self.run(0.2)
        return self

    def run(self, seconds, goal=BENT):
        for _ in range(round(seconds / self.hardware.period)):
            state = self.hardware.read()
            self.hardware.write(goal)
            self.hardware.wait(self.hardware.period)
        return state

    def seconds_until_limp(self, step=None):
        began = self.emulator.time
        while self.live and self.emulator.time < began + 5:
            step() if step else self.run(0.02)
        return self.emulator.time - began

    def recovers_only_when_enabled(self):
        assert self.run(1.0).fault and not self.live
        self.hardware.clear_fault()
        assert not self.run(0.2).fault and not self.live
        self.hardware.activate()
        assert not self.run(0.5).fault and self.live

    @property
    def live(self):
        return self.emulator.pins.pulses is not None


@pytest.fixture
def bench():
    return Bench().start()


def test_it_starts_limp_then_follows_and_senses():
    bench = Bench()
    bench.hardware.configure()
    assert not bench.run(0.1).fault and not bench.live
    bench.hardware.activate()
    bench.world.latched = True
    state = bench.run(0.3, np.linspace(-0.1, 0.25, 8))
    assert bench.world.angles == pytest.approx(np.linspace(-0.1, 0.25, 8), abs=0.002)
    assert state.position == pytest.approx(bench.world.angles)
    assert bench.hardware.estimated == ("position",)
    for name, pitch in (("mid", -0.1), ("head", 0.7)):
        wanted = (9.81 * math.sin(pitch), 0, 9.81 * math.cos(pitch))
        assert state.sensors[f"imu/{name}"].acceleration == pytest.approx(wanted, abs=0.06)
    assert state.sensors["battery"].voltage == pytest.approx(7.4, abs=0.01)
    assert (state.sensors["battery"].current, state.sensors["latch"]) == (0.08, True)
    turning = bench.run(0.1, np.array([-0.1] * 7 + [1.4]) + np.linspace(0, 0.35, 8))
    assert turning.sensors["imu/head"].angular_velocity[1] == pytest.approx(-7.5, abs=0.01)
    bench.hardware.cleanup()
    assert not bench.live


def test_the_bytes_are_the_stock_hosts(monkeypatch):
    bench, sent = Bench(), []
    receive = bench.emulator.receive
    monkeypatch.setattr(bench.emulator, "receive", lambda data: (sent.append(data), receive(data)))
    bench.start()
    assert sent[0] == frame(CommandPacket(1, False, [1500] * 8).encode(7))
    sent.clear()
    bench.run(6.0, np.array([-9, 9, 0.2, -0.2, 0, 0, 0, 0]))
    pulses = [736, 2454, 1627, 1372, 1500, 1500, 1500, 1500]
    first = sent[0][5]
    assert sent == [
        frame(CommandPacket((first + n) % 256, True, pulses).encode(7)) for n in range(300)
    ]
    sent.clear()
    bench.hardware.deactivate()
    assert [data[6:-1] for data in sent] == [b"\0" + b"\xdc\x05" * 8] * 5


def test_a_jump_is_slewed_at_ten_radians_a_second(bench):
    before = bench.emulator.pins.pulses[0]
    bench.run(0.1, np.full(8, 1.5))
    assert (bench.emulator.pins.pulses[0] - before) / 636.6 / 0.1 == pytest.approx(10.05, abs=0.51)


def test_a_killed_host_leaves_it_limp_and_a_stalled_one_does_not_resume(bench):
    assert bench.seconds_until_limp(lambda: bench.port.sleep(0.001)) == pytest.approx(
        0.29, abs=0.02
    )
    bench.hardware.write(BENT)
    assert bench.run(0.1).fault == "the robot had no command for 300 ms"
    bench.recovers_only_when_enabled()


def test_lost_commands_are_a_fault_although_the_firmware_would_resume(bench):
    bench.inject("command_loss 1")
    assert bench.run(0.4).fault == "the robot had no command for 300 ms"
    bench.inject("command_loss 0")
    bench.recovers_only_when_enabled()


def test_telemetry_older_than_a_fifth_of_a_second_makes_it_limp(bench):
    bench.inject("state_loss 1")
    assert 0.2 <= bench.seconds_until_limp() < 0.25
    state = bench.run(0.1)
    assert state.fault == "no telemetry for more than 0.2 s" and state.age > 0.3
    bench.inject("state_loss 0")
    bench.recovers_only_when_enabled()


def test_telemetry_that_flows_but_is_late_shows_its_age(bench):
    for delay in np.arange(0.05, 0.3, 0.05):
        bench.inject(f"radio_delay {delay}")
        state = bench.run(0.4)
    assert state.age > 0.2 and "no telemetry" in state.fault


def test_a_pulled_dongle_is_a_fault_and_the_robot_goes_limp(bench):
    bench.inject("unplug")
    assert "unplugged" in bench.run(0.02).fault
    assert bench.seconds_until_limp() < 0.3
    bench.inject("plug")
    bench.recovers_only_when_enabled()


def test_over_current_is_borne_for_two_seconds(bench):
    for amperes, seconds in ((3.0, 3.0), (3.5, 1.9), (2.7, 0.1), (3.5, 1.9), (2.7, 0.1)):
        bench.inject(f"current {amperes}")
        assert not bench.run(seconds).fault
    bench.inject("current 3.2")
    assert 2.0 < bench.seconds_until_limp() < 2.0 + 4 * bench.hardware.period
    assert bench.run(0.02).fault == "the servos drew more than 3.1 A for 2 s"
    bench.recovers_only_when_enabled()


def test_the_last_reading_of_a_lost_current_sensor_is_no_over_current(bench):
    bench.inject("current 3.5")
    bench.run(0.2)
    bench.inject("silence current")
    bench.recovers_only_when_enabled()
    assert not bench.run(2.5).fault


def test_a_low_battery_is_limp_until_the_board_is_reset(bench):
    bench.inject("battery 6.4")
    assert 2.0 < bench.seconds_until_limp() < 2.2
    bench.inject("battery 7.4")
    assert "battery is low" in bench.run(0.5).fault
    bench.hardware.clear_fault()
    with pytest.raises(HardwareError, match="battery is low"):
        bench.hardware.activate()
    bench.inject("reboot 0.5")
    bench.recovers_only_when_enabled()


@pytest.mark.parametrize(("outage", "fault"), [(0.05, "restarted"), (0.5, "no telemetry")])
def test_a_reboot_is_a_fault_however_quick(bench, outage, fault):
    bench.run(1.0)
    bench.inject(f"reboot {outage}")
    assert fault in bench.run(1.0).fault
    assert bench.hardware.diagnostics()["board_restarts"] == "1"
    bench.recovers_only_when_enabled()


def test_a_robot_of_another_id_is_not_found_and_does_not_move(tmp_path):
    path = tmp_path / "other.yaml"
    path.write_text("extends: ouro\nhardware: {link: {robot_id: 9}}")
    bench = Bench(robot=load_robot(path))
    with pytest.raises(HardwareError, match="no robot with the ID 9 answers"):
        bench.hardware.configure()
    assert not bench.port.is_open
    bench.emulator.receive(frame(CommandPacket(1, True, [1500] * 8).encode(9)))
    bench.port.sleep(0.05)
    assert not bench.live


def test_a_silent_sensor_is_left_out_and_losing_one_is_a_fault():
    bench = Bench()
    bench.inject("silence current")
    assert math.isnan(bench.start().run(0.1).sensors["battery"].current)
    bench.inject("silence current head_imu")
    state = bench.run(0.1)
    assert "head imu" in state.fault and "imu/head" not in state.sensors and not bench.live


def test_it_runs_on_through_loss_jitter_duplicates_and_noise(bench):
    for fault in ("radio_loss 0.2", "radio_jitter 0.01", "radio_duplicates 0.2", "boot_noise"):
        bench.inject(fault)
    assert not bench.run(10.0).fault
    values = bench.hardware.diagnostics()
    assert float(values["state_loss"]) == pytest.approx(0.2, abs=0.06)
    assert 0.15 < float(values["command_loss"]) < 0.35
    assert values["board_restarts"] == "0"


def test_a_stock_calibration_loads_as_it_is(tmp_path):
    path = tmp_path / "calibration.json"
    path.write_text(json.dumps({"centre_us": [1450] + [1530] * 7, "sign": [-1] + [1] * 7}))
    bench = Bench(calibration=str(path)).start()
    assert bench.emulator.pins.pulses[:2] == [1322, 1657]
    assert bench.world.angles == pytest.approx(BENT, abs=0.002)
    path.write_text("{}")
    assert read_calibration(path) == PulseCalibration(path=path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not valid JSON"),
        ("[1]", "must hold"),
        ('{"version": 2}', "newer than this Ulna"),
        ('{"center_us": []}', "did you mean 'centre_us'"),
        ('{"centre_us": [1500]}', "a list of 8"),
        ('{"sign": [1, 1, 0, 1, 1, 1, 1, 1]}', "joint 3 has 0"),
        ('{"centre_us": [15, 1500, 1500, 1500, 1500, 1500, 1500, 1500]}', "joint 1 has 15"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, text, complaint):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ConfigError, match=complaint):
        read_calibration(tmp_path / "bad.json")


def test_an_arm_and_an_angle_that_is_no_number_are_refused(bench):
    with pytest.raises(ConfigError, match="so101 has 6 joints"):
        OuroRobot(load_robot("so101"))
    with pytest.raises(HardwareError, match="not finite"):
        bench.hardware.write(np.full(8, np.nan))


def test_a_calibration_that_repeats_a_key_is_refused(tmp_path):
    path, signs = tmp_path / "calibration.json", [1] * 8
    path.write_text(f'{{"version": 1, "sign": {[-1] * 8}, "sign": {signs}}}')
    with pytest.raises(ConfigError, match="the key 'sign' is given twice"):
        read_calibration(path)
