"""Both back ends of the Ouro link under the manager and its tools, in stepped time."""

import json

import numpy as np
import pytest

from arm_scenarios import DEGREE, EmulatedRig, FaultScenarios, emulated
from ulna_bringup import transfer
from ulna_control.rig import ManagedRig
from ulna_core import CommandRefused, HardwareError, UlnaError
from ulna_hardware import cli
from ulna_hardware.ouro.calibration import find_calibration, usual_path
from ulna_hardware.ouro.emulation.scripted_world import ScriptedWorld
from ulna_hardware.ouro.tools.robot_tools import OuroTools
from ulna_hardware.ouro.world import SCRIPTED
from ulna_hardware.tools.base import collect
from ulna_hardware.tools.check import Check
from ulna_hardware.tools.prompter import Prompter

BAD_RADIO = ("radio_loss 0.2", "radio_jitter 0.01")


class TestOuroArm(FaultScenarios):
    backend = "ouro_arm"
    grip_seconds = 30.0


@pytest.fixture
def scripted(tmp_path):
    path = tmp_path / "scripted.yaml"
    path.write_text(f"extends: ouro\nhardware: {{world: '{SCRIPTED}'}}\n")
    return str(path)


def test_tracking_goes_on_over_a_bad_radio_and_the_loss_is_reported(figure):
    def follow_a_wave(*faults):
        arm, errors = EmulatedRig(emulated("ouro_arm", *faults)).lifted_to(), []
        for time in np.arange(0, 4, arm.hardware.period):
            arm.target(arm.robot.home + 0.2 * (1 - np.cos(np.pi * time)))
            arm.run(0)
            errors.append(arm.true_position - arm.reference)
        return arm.hardware.diagnostics(), np.sqrt(np.mean(np.square(errors))) / DEGREE

    (clean, clean_error), (bad, bad_error) = follow_a_wave(), follow_a_wave(*BAD_RADIO)
    assert figure("degrees RMS, bad", bad_error) < figure("degrees RMS, clean", clean_error) + 0.3
    for key in ("command_loss", "state_loss"):
        assert float(clean[key]) == 0
        assert figure(key, float(bad[key])) == pytest.approx(0.2, abs=0.07)


@pytest.mark.parametrize("loss", ["radio_loss", "command_loss", "state_loss"])
def test_a_radio_lost_in_mid_move_holds_the_arm_until_it_is_enabled(loss):
    arm = EmulatedRig(emulated("ouro_arm")).lifted_to()
    arm.aim(shoulder_pan=1.9)
    arm.run(0.1)
    arm.inject(f"{loss} 1")
    held = arm.watch(1.0)[-1]
    assert arm.fault and all(arm.powered) and held[0] < 1.5
    if loss != "command_loss":
        assert "radio link" in arm.fault
    arm.inject(f"{loss} 0")
    assert np.abs(arm.watch(1.0) - held).max() < 0.2 * DEGREE
    arm.enable()
    assert np.abs(arm.watch(0.4) - held).max() < DEGREE
    arm.move(arm.robot.home, 2.0)


def test_enabling_does_not_resume_a_move_that_the_board_gave_up():
    arm = EmulatedRig(emulated("ouro_arm")).lifted_to()
    arm.target(arm.robot.home + np.array([0.5, -0.4, -0.4, 0.3, 0.5, -0.6]))
    arm.run(0.05)
    arm.inject("command_loss 1")
    arm.watch(0.33)
    arm.inject("command_loss 0")
    held = arm.watch(0.7)[-1]
    assert "holding" in arm.fault
    arm.enable()
    assert np.abs(arm.watch(0.5) - held).max() < DEGREE


def test_a_radio_that_is_back_just_before_the_watchdog_moves_nothing():
    arm = EmulatedRig(emulated("ouro_arm")).lifted_to()
    arm.inject("radio_loss 1")
    arm.aim(shoulder_pan=1.9)
    assert arm.seconds_until(lambda: arm.fault) < 0.25
    arm.inject("radio_loss 0")
    assert abs(arm.watch(0.5)[-1, 0]) < DEGREE


def test_an_arm_beyond_the_radios_reach_cannot_be_enabled():
    arm = EmulatedRig(emulated("ouro_arm"))
    arm.inject("radio_loss 1")
    with pytest.raises(CommandRefused, match="no robot with the ID 7 answers"):
        arm.enable()
    assert not any(arm.powered)


def test_the_boards_missed_replies_are_counted_and_a_dead_servo_hides_no_other():
    arm = EmulatedRig(emulated("ouro_arm", "loss 0.02", "corrupt 0.01", "chain"))
    before = int(arm.hardware.diagnostics()["replies_missed"])
    arm.run(3.0)
    assert 0.02 < (int(arm.hardware.diagnostics()["replies_missed"]) - before) / 1800 < 0.04
    arm.inject("silence 2")
    arm.seconds_until(lambda: arm.fault)
    assert [name for name in arm.robot.names if name in arm.fault] == ["shoulder_lift"]


def test_sysid_counts_the_radio_in_the_arms_delay(capsys, figure):
    faults = ("--fault", "radio_delay 0.02", "--fault", "delay 0.03")
    transfer.sysid(["--emulate", *faults, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert abs(figure("error of the delay, ms", 1000 * found["delay"] - 50)) < 10


def test_a_fault_of_the_ouro_robot_is_limp_until_it_is_enabled(scripted):
    ouro = EmulatedRig(emulated("ouro", robot=scripted))
    ouro.enable()
    ouro.move(np.full(8, 0.3), 2.0)
    ouro.inject("current 3.5")
    ouro.seconds_until(lambda: ouro.fault)
    ouro.inject("current 0")
    ouro.watch(0.5)
    assert "3.1 A" in ouro.fault and not any(ouro.powered)
    ouro.enable()
    assert np.abs(ouro.watch(0.3) - 0.3).max() < 0.01 and all(ouro.powered)


@pytest.mark.parametrize(("delay", "slew"), [(0.02, 7.5), (0.07, 4.0)])
def test_sysid_finds_delay_and_slew_from_the_gyro(scripted, delay, slew, figure):
    device = emulated("ouro", robot=scripted)
    device.emulator.world = ScriptedWorld(device.robot, delay, slew)
    found = OuroTools(device, Prompter(agreed=True)).identify(ManagedRig).servo
    # The link and the firmware's tick are rightly part of the delay.
    assert 0 < figure("ms above the servo's own delay", 1000 * (found["delay"] - delay)) < 10
    assert found["slew"] == pytest.approx(slew, rel=0.02)
    assert not any(device.emulator.truth().powered.values())


def test_sysid_refuses_a_reversed_neck(scripted):
    with pytest.raises(HardwareError, match="head did not rise"):
        transfer.sysid(["--robot", scripted, "--emulate", "--fault", "reverse joint_8"])


def test_check_passes_a_sound_ouro_and_catches_a_reversed_servo(scripted):
    assert transfer.check(["--robot", scripted, "--emulate"]) == 0
    tools = OuroTools(emulated("ouro", "reverse joint_3", robot=scripted), Prompter(agreed=True))
    (bad,) = (f for f in collect("", Check(tools, ManagedRig).small_moves()) if not f.ok)
    assert "joint_3" in bad.subject and "reversed" in bad.text


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("robot_id 3", "no robot with the ID 7"),
        ("battery 6.7", "6.7 V: charge it"),
        ("battery 0", "no pack"),
        ("silence head_imu", "head IMU: does not answer"),
        ("radio_loss 0.5", "lost: come closer"),
        ("command_loss 1", "echoes no command"),
    ],
)
def test_doctor_names_what_ails_an_ouro(scripted, fault, words):
    with pytest.raises(UlnaError, match=words):
        cli.doctor(["--robot", scripted, "--emulate", "--fault", fault])


def test_calibrate_finds_centres_and_signs_and_the_robot_stays_live_meanwhile(scripted):
    faults = ("centre joint_2 1570", "centre joint_5 1380", "reverse joint_5", "reverse joint_8")
    device = emulated("ouro", *faults, robot=scripted)

    class Builder(Prompter):
        def ask(self, question, meanwhile=None):
            for _ in range(20):  # longer than the watchdog
                meanwhile()
            name, truth = question[: len("joint_1")], device.emulator.truth()
            assert all(truth.powered.values())
            off_us = truth.position[name] * 636.6
            if "bent" in question:
                return "y" if off_us > 0 else "n"
            towards = "-" if (off_us > 0) != (f"reverse {name}" in faults) else "+"
            return "" if abs(off_us) < 5 else towards * (2 if abs(off_us) > 45 else 1)

    path = OuroTools(device, Builder(agreed=True)).calibrate(None, None)
    assert json.loads(path.read_text()) == {
        "version": 1,
        "centre_us": [1500, 1570, 1500, 1500, 1380, 1500, 1500, 1500],
        "sign": [1, 1, 1, 1, -1, 1, 1, -1],
    }
    assert find_calibration(device.robot).path == path
    assert not any(device.emulator.truth().powered.values())


@pytest.mark.parametrize("corrupt", [b'{"centre_us": [15', b"\x80\xff\x00", b'{"sign": [0]}'])
def test_calibrate_replaces_a_corrupt_calibration_and_keeps_it(scripted, corrupt, capsys):
    class Content(Prompter):
        def ask(self, question, meanwhile=None):
            return "y" if "bent" in question else ""

    device = emulated("ouro", robot=scripted)
    path = usual_path(device.robot)
    path.parent.mkdir(parents=True)
    path.write_bytes(corrupt)
    assert OuroTools(device, Content(agreed=True)).calibrate(None, None) == path
    assert f"ideal servos, because of this: {path}" in capsys.readouterr().err
    assert find_calibration(device.robot).centre_us == (1500,) * 8
    assert path.with_name(f"{path.name}.1").read_bytes() == corrupt


def test_calibrate_keeps_each_calibration_that_it_replaces(scripted, tmp_path):
    tools, stock = OuroTools(emulated("ouro", robot=scripted), Prompter()), tmp_path / "stock.json"
    for centre in (1410, 1420, 1420, 1430):
        stock.write_text(json.dumps({"centre_us": [centre] * 8}))
        path = tools.calibrate(None, stock)
    files = sorted(path.parent.iterdir())
    assert [file.name.removeprefix(path.name) for file in files] == ["", ".1", ".2"]
    assert [json.loads(file.read_text())["centre_us"][0] for file in files] == [1430, 1410, 1420]
