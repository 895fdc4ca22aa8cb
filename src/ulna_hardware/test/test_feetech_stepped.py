"""The `feetech` back end under the manager, in stepped time."""

import numpy as np
import pytest

from arm_scenarios import DEGREE, EmulatedRig, FaultScenarios, emulated
from ulna_bringup import transfer
from ulna_bringup.plan import make_plan
from ulna_control.rig import ManagedRig
from ulna_core import ConfigError, HardwareError, UlnaError
from ulna_hardware.tools import trials
from ulna_hardware.tools.arm_tools import ArmTools
from ulna_hardware.tools.base import collect
from ulna_hardware.tools.check import Check
from ulna_hardware.tools.direction_check import person_sees
from ulna_hardware.tools.prompter import Prompter


def arm_with(*faults, **options):
    return EmulatedRig(emulated("feetech", *faults, **options))


class TestFeetech(FaultScenarios):
    backend = "feetech"
    grip_seconds = 30.0


def test_bad_replies_are_counted():
    arm = arm_with("loss 0.02", "corrupt 0.01", "echo")
    arm.run(2.0)
    counts = arm.hardware.diagnostics()
    good, missed, corrupt = (int(counts[f"replies{k}"]) for k in ("", "_missed", "_corrupt"))
    assert 0.02 < missed / (good + missed) < 0.04
    assert 0.002 < corrupt / (good + missed) < 0.02


def test_an_adapter_that_holds_bytes_back_only_slows_the_cycle():
    arm = arm_with("latency 0.016").lifted_to()
    states = arm.move(arm.robot.home + 0.2, 1.0)
    assert np.abs(arm.true_position - arm.robot.home - 0.2).max() < DEGREE
    assert min(state.age for state in states) > 0.016
    assert arm.hardware.diagnostics()["replies_missed"] == "0"


def test_a_dead_servo_that_silences_the_later_ones_is_named_alone():
    arm = arm_with("chain")
    arm.inject("silence 2")
    arm.seconds_until(lambda: arm.fault)
    assert [name for name in arm.robot.names if name in arm.fault] == ["shoulder_lift"]


def test_a_whole_run_writes_no_eeprom():
    arm = arm_with()
    servos = arm.emulator.arm.servos
    before = [servo.memory[:40] for servo in servos]
    arm.enable()
    arm.run(0.1)
    assert arm.leave()
    assert [servo.memory[:40] for servo in servos] == before
    assert not any(servo.eeprom_writes for servo in servos)


def test_a_joint_outside_its_servos_range_is_not_powered():
    arm = arm_with("poke 3 11 184 11")  # the elbow's range now ends at tick 3000
    with pytest.raises(HardwareError, match=r"elbow_flex is 1.*outside its calibrated range"):
        arm.enable()
    assert not any(arm.powered)


def test_another_arm_on_the_same_port_is_refused():
    arm = arm_with()
    arm.inject("poke 1 31 9 0")
    with pytest.raises(HardwareError, match=r"disagrees with the servos \(shoulder_pan"):
        arm.enable()


@pytest.mark.parametrize(("volts", "p_gain"), [(5.0, 16), (7.4, 32)])
def test_compensation_follows_the_supply_and_the_p_gain(volts, p_gain):
    gains = [f"poke {servo} 21 {p_gain}" for servo in range(1, 7)]
    arm = arm_with(f"voltage {volts}", *gains).lifted_to()
    assert np.abs(arm.watch(0.5)[-1] - arm.robot.home).max() < 0.6 * DEGREE
    weight = arm.manager.model.gravity(arm.true_position)
    assert np.abs(arm.state.effort - weight).max() < 0.08


def test_compensation_follows_a_supply_that_was_changed_before_enabling():
    arm = arm_with("voltage 4.5")
    arm.inject("voltage 7.4")
    arm.lifted_to()
    assert np.abs(arm.watch(0.5)[-1] - arm.robot.home).max() < 0.6 * DEGREE


def test_the_emulator_has_the_supply_that_the_robot_file_asks_for(tmp_path):
    path = tmp_path / "so101.yaml"
    path.write_text("extends: so101\nhardware: {voltage: [11, 13]}\n")
    arm = arm_with(robot=path)
    arm.enable()
    arm.inject("voltage 7.4")
    arm.seconds_until(lambda: arm.fault)
    assert "7.4 V, outside 11 to 13 V" in arm.fault


def test_a_grasp_outlasts_a_pulled_cable_and_then_obeys():
    arm = arm_with().lifted_to()
    arm.inject("obstacle gripper 0.3")
    arm.aim(gripper=arm.robot.lower[5])
    arm.run(0.5)
    arm.inject("unplug")
    arm.watch(0.3)
    arm.inject("plug")
    arm.enable()
    assert max(state.effort[5] for state in arm.run(0.3)) < -0.6
    arm.aim(gripper=0.4)
    arm.run(0.3)
    arm.inject("free")
    arm.aim(gripper=0.28)
    assert abs(arm.watch(0.4)[-1, 5] - 0.28) < DEGREE


def test_enabling_clears_what_another_program_left_to_slow_the_servos():
    arm = arm_with("poke 1 41 5 0 0 232 3 50 0")  # acceleration, goal, time and speed
    arm.enable()
    memory = arm.emulator.arm.servos[0].memory
    assert memory[41] == 254 and not any(memory[44:48])


def test_check_catches_swapped_ids_that_a_folded_arm_does_not_show():
    # These two are calibrated after the swap, so only their motion can tell.
    device = emulated("feetech")
    first, second = device.emulator.arm.servos[0], device.emulator.arm.servos[4]
    first.memory[9:13], second.memory[9:13] = second.memory[9:13], first.memory[9:13]
    device.emulator.inject("swap 1 5")
    check = Check(ArmTools(device, Prompter(agreed=True)), ManagedRig)
    assert all(finding.ok for finding in check.state_only())
    bad = [finding.text for finding in collect("", check.small_moves()) if not finding.ok]
    assert bad[0] == "wrist_roll moved instead, so their IDs are swapped"


def test_the_small_moves_keep_the_tip_off_the_table():
    arm, heights = arm_with(), []
    arm.enable()
    for finding in trials.small_moves(arm, trials.Trace(), lambda *_: str):
        assert finding.ok
        heights.append(arm.tcp(arm.true_position)[2])
    assert min(heights[:-1]) > heights[-1] + 0.01


def test_a_failed_stage_ends_the_check_and_is_recorded(tmp_path):
    file, record = tmp_path / "empty.json", tmp_path / "record.json"
    file.write_text("{}")
    with pytest.raises(UlnaError, match=r"stage 1 failed.*shoulder_pan: is missing"):
        transfer.check(["hardware_type:=feetech", f"calibration:={file}", "-o", str(record)])
    assert '"not_run": [\n    "simulation"' in record.read_text()


def test_a_person_is_told_what_to_see_and_believed():
    class Doubter(Prompter):
        def ask(self, question, meanwhile=None):
            asked.append(question)
            return "n" if question.startswith("Did shoulder_pan") else "y"

    asked, arm = [], arm_with()
    arm.enable()
    moves = trials.small_moves(arm, trials.Trace(), lambda *m: person_sees(Doubter(), arm, *m))
    assert next(moves).ok
    assert "reversed" in next(moves).text
    # The pan's axis points down, so its negative direction is anticlockwise from above.
    assert "turn anticlockwise by 9°, seen from above" in asked[2]


def planned(**given):
    nodes = make_plan("hardware", {key: str(value) for key, value in given.items()}).nodes
    return {node.full_name: node.parameters for node in nodes}


def test_each_namespace_has_its_own_port_and_leader():
    nodes = planned(namespace="a,b", usb_port="/p/a,/p/b", leader_port=",/p/c")
    assert [nodes[f"/{n}/controller_manager"]["hardware.port"] for n in "ab"] == ["/p/a", "/p/b"]
    assert "ouro" in nodes["/a/controller_manager"]["hardware_class"]
    assert "/a/leader" not in nodes
    assert nodes["/b/leader"]["port"] == "/p/c"


def test_emulating_leaves_the_real_port_alone():
    nodes = planned(hardware_type="feetech", usb_port="/p/real", emulate=True)
    assert nodes["/controller_manager"]["hardware.port"] == nodes["/emulator"]["link"] != "/p/real"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"hardware_type": "fetech"}, "did you mean 'feetech'"),
        ({"namespace": "a,b", "usb_port": "/p/a"}, "usb_port needs 2"),
        ({"hardware_type": "topic", "emulate": True}, "emulate:=true needs"),
        ({"emulator_link": "/p/a"}, "needs emulate"),
        ({"leader_calibration": "/p/a"}, "needs a leader_port"),
    ],
)
def test_wrong_launch_arguments_are_named(given, words):
    with pytest.raises(ConfigError, match=words):
        planned(**given)


def test_at_400_hz_the_bus_keeps_up_and_a_restart_is_still_seen(tmp_path):
    (tmp_path / "fast.yaml").write_text("extends: so101\nhardware: {rate: 400}")
    arm = arm_with(robot=tmp_path / "fast.yaml").lifted_to()
    assert len(arm.run(0.5)) == pytest.approx(200, abs=2)
    arm.inject("power_cycle")
    assert arm.seconds_until(lambda: "lost power" in arm.fault) < 0.02
