"""What any back end for an arm of bus servos must do, on its emulator and in stepped time.

A back end's test file subclasses `FaultScenarios`, and sets `backend`.
"""

import json
import math
import signal
from dataclasses import replace

import numpy as np
import pytest

from ulna_bringup import transfer
from ulna_control.rig import ManagedRig
from ulna_control.status import status_values
from ulna_core import CommandRefused, HardwareError, UlnaError, load_robot
from ulna_core.process import handling
from ulna_hardware import sts
from ulna_hardware.backends import find_backend
from ulna_hardware.tools.arm_tools import ArmTools
from ulna_hardware.tools.base import collect, driven
from ulna_hardware.tools.check import Check
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.prompter import Prompter

DEGREE = math.radians(1)
STRETCHED = (0.0, 1.2, -1.0, 0.0, 0.0, 0.5)
RAISED = (0.0, 0.2, -1.0, 0.0, 0.0, 0.5)


def emulated(backend, *faults, calibration="", robot="so101", servo="auto", imperfect=False):
    """The host is not told of `servo`, and must recognise it."""
    device = Device(
        find_backend(backend), load_robot(robot), "", str(calibration), servo, imperfect
    )
    return replace(device.emulated(faults), servo="auto")


class EmulatedRig(ManagedRig):
    """A manager on an emulator, with a view of what really happens there."""

    def __init__(self, device):
        self.device, self.emulator, self.inject = device, device.emulator, device.emulator.inject
        hardware = device.hardware()
        hardware.configure()
        super().__init__(hardware, device.clock)

    @property
    def true_position(self):
        return np.array(list(self.emulator.truth().position.values()))

    @property
    def powered(self):
        return list(self.emulator.truth().powered.values())

    def lifted_to(self, pose=None):
        """Enabled while a hand holds it there, which saves the journey."""
        for name, angle in zip(self.robot.names, pose or self.robot.home, strict=True):
            self.inject(f"move {name} {angle}")
        self.watch(0.05)
        self.enable()
        self.watch(0.15)
        self.inject("free")
        self.watch(0.1)
        return self

    def aim(self, **angles):
        self.commands.target_joints(list(angles), list(angles.values()))

    def watch(self, seconds):
        """Tick, fault or no fault. Returns the true position after each tick."""
        end, positions = self.clock.now() + seconds, []
        while self.clock.now() < end:
            self.tick()
            positions.append(self.true_position)
        return np.array(positions)

    def seconds_until(self, condition, limit=8.0):
        began = self.clock.now()
        while not condition():
            assert self.clock.now() - began < limit, f"not in time; fault: {self.fault!r}"
            self.tick()
        return self.clock.now() - began


class FaultScenarios:
    backend = ""

    def arm(self, *faults, **options):
        return EmulatedRig(emulated(self.backend, *faults, **options))

    def test_it_starts_state_only_and_enabling_moves_nothing(self, figure):
        arm = self.arm("poke 2 42 0 8")  # an old goal, 99 degrees away
        before = arm.watch(0.2)[-1]
        assert not any(arm.powered)
        assert np.abs(arm.state.position - before).max() < 0.2 * DEGREE
        assert before[2] > arm.robot.upper[2], "the elbow should rest outside its URDF range"
        arm.enable()
        assert figure("degrees moved", np.abs(arm.watch(0.5) - before).max() / DEGREE) < 1
        assert all(arm.powered)

    def test_torque_stays_off_when_the_first_read_fails(self):
        arm = self.arm("poke 2 42 0 8")
        arm.inject("loss 1")
        with pytest.raises(UlnaError, match=r"no servo|no state"):
            arm.enable()
        arm.watch(0.1)
        assert not any(arm.powered)

    def test_lost_and_corrupt_replies_do_not_stop_it(self, figure):
        arm = self.arm("loss 0.02", "corrupt 0.01").lifted_to()
        goal = arm.robot.home + 0.4
        arm.move(goal, 0.4)
        assert figure("degrees off", np.abs(arm.true_position - goal).max() / DEGREE) < 1

    def test_silent_servos_are_named_and_the_arm_stops(self):
        arm = self.arm().lifted_to()
        arm.aim(shoulder_pan=1.9)
        arm.inject("silence 4 5 6")
        assert arm.seconds_until(lambda: arm.fault) < 0.3
        named = [name for name in arm.robot.names if name in arm.fault]
        assert named == ["wrist_flex", "wrist_roll", "gripper"]
        assert arm.watch(0.6)[-1, 0] < 1.3
        assert all(arm.powered)

    def test_a_long_grip_is_capped_and_kept(self, figure):
        arm = self.arm().lifted_to()
        arm.inject("obstacle gripper 0.3")
        arm.aim(gripper=arm.robot.lower[5])
        arm.run(0.5)
        efforts = [state.effort[5] for state in arm.run(self.grip_seconds)]
        assert figure("greatest grip, N m", -min(efforts)) < 0.8
        assert figure("least grip, N m", -max(efforts)) > 0.6
        assert arm.hardware.diagnostics()["servo_errors"] == ""
        assert abs(arm.true_position[5] - 0.3) < DEGREE

    grip_seconds = 3.0
    """The servo's own protection would trip after 2 s."""

    def test_an_error_bit_is_reported_and_its_data_used(self):
        arm = self.arm().lifted_to()
        arm.inject("alarm 6 32")
        arm.aim(gripper=1.0)
        assert abs(arm.run(0.7)[-1].position[5] - 1.0) < DEGREE
        assert arm.hardware.diagnostics()["servo_errors"] == "gripper: overload"

    @pytest.mark.parametrize("fault", ["alarm 3 32", "silence 3"])
    def test_one_faulty_servo_does_not_keep_the_rest_powered(self, fault):
        arm = self.arm()
        arm.enable()
        arm.watch(0.1)
        arm.inject(fault)
        if fault == "silence 3":
            with pytest.raises(HardwareError, match="elbow_flex"):
                arm.manager.shut_down()
        else:
            arm.manager.shut_down()
        arm.hardware.cleanup()
        arm.clock.sleep(0.05)
        assert arm.powered == [False, False, fault == "silence 3", False, False, False]
        assert not arm.device.port.is_open

    @pytest.mark.parametrize("volts", [5.0, 7.4])
    def test_a_blocked_joint_latches_a_stall_and_stops_pushing(self, volts, figure):
        arm = self.arm(f"voltage {volts}").lifted_to()
        arm.inject("block elbow_flex")
        blocked_at = arm.true_position[2]
        arm.aim(elbow_flex=blocked_at + 30 * DEGREE)
        assert figure("seconds to the fault", arm.seconds_until(lambda: arm.fault)) < 1
        assert "elbow_flex has stalled" in arm.fault
        arm.watch(0.3)
        arm.inject("free")
        assert abs(arm.watch(0.4)[-1, 2] - blocked_at) < 2 * DEGREE
        with pytest.raises(CommandRefused, match="stalled"):
            arm.aim(elbow_flex=0.0)
        arm.enable()
        arm.move(arm.robot.home + 0.1, 1.0)

    def test_a_joint_that_creeps_into_an_obstacle_stops_pushing_too(self):
        arm = self.arm("voltage 5").lifted_to()
        arm.inject("block elbow_flex")
        blocked_at, goal = arm.true_position[2], arm.robot.home.copy()
        goal[2] -= 0.22
        with pytest.raises(HardwareError, match="elbow_flex has stalled"):
            arm.move(goal, 0.3)
        arm.watch(0.3)
        arm.inject("free")
        assert abs(arm.watch(0.4)[-1, 2] - blocked_at) < 2 * DEGREE

    @pytest.mark.parametrize(
        ("fault", "words", "cure"),
        [
            ("temperature 2 67", "shoulder_lift is at 67 °C", "temperature 2 50"),
            ("voltage 4.1", "4.1 V, outside", "voltage 7.4"),
            ("voltage 12", "not made for 12.0 V", "voltage 7.4"),
            ("alarm 4 2", "wrist_flex's servo reports angle sensor", "alarm 4 0"),
        ],
    )
    def test_an_unfit_servo_holds_until_the_cause_is_gone(self, fault, words, cure):
        arm = self.arm().lifted_to()
        arm.inject(fault)
        assert arm.seconds_until(lambda: arm.fault) < 0.5
        assert words in arm.fault
        assert all(arm.powered)
        with pytest.raises(UlnaError, match=words):
            arm.enable()
        arm.inject(cure)
        arm.watch(0.1)
        assert words in arm.fault
        arm.enable()
        arm.run(0.1)

    def test_a_stretched_arm_parks_before_it_is_released(self):
        arm = self.arm().lifted_to(STRETCHED)
        arm.manager.shut_down()
        arm.seconds_until(lambda: not all(arm.powered))
        assert np.abs(arm.true_position - arm.robot.rest)[:5].max() < 3 * DEGREE
        arm.watch(0.1)
        assert not any(arm.powered)

    def test_switching_compensated_modes_does_not_dip(self, figure):
        arm = self.arm().lifted_to(STRETCHED)
        height, heights = arm.tcp(arm.watch(0.3)[-1])[2], []
        for mode in ("task_pd_compensated", "joint_pd_compensated") * 2:
            arm.manager.set_mode(mode)
            heights += [arm.tcp(position)[2] for position in arm.watch(0.2)]
        assert figure("dip, mm", 1000 * (height - min(heights))) < 2

    def test_a_cable_pulled_in_mid_move(self):
        arm = self.arm().lifted_to()
        arm.aim(shoulder_pan=1.8)
        arm.run(0.1)
        arm.inject("unplug")
        pulled_at = arm.clock.now()
        held = arm.watch(0.6)[-1]
        assert "unplugged" in arm.fault
        assert arm.state.time - arm.state.age <= pulled_at, "old state must keep its old time"
        assert held[0] < 1.0
        with pytest.raises(CommandRefused):
            arm.enable()
        arm.inject("plug")
        assert np.abs(arm.watch(0.3) - held).max() < 0.2 * DEGREE
        arm.enable()
        assert np.abs(arm.watch(0.4) - held).max() < DEGREE
        arm.move(arm.robot.home, 2.0)

    def test_an_arm_that_loses_power_is_not_switched_on_again_by_a_goal(self):
        arm = self.arm().lifted_to()
        arm.inject("silence 1 2 3 4 5 6")
        arm.inject("power_cycle")
        arm.watch(0.5)
        arm.inject("silence")
        arm.watch(0.2)
        assert "no state from any servo" in arm.fault
        assert not any(arm.powered)
        assert status_values(arm.manager)["holding"] == "false"

    @pytest.mark.parametrize("restarts", [True, False])
    def test_an_arm_whose_supply_dips_is_caught_and_not_snapped_back(self, restarts):
        arm = self.arm().lifted_to()
        arm.inject("silence 1 2 3 4 5 6")
        if restarts:
            arm.inject("power_cycle")
        fallen = arm.watch(0.15)[-1]
        arm.inject("silence")
        held = arm.watch(0.6)[-1]
        assert ("lost power for a moment" in arm.fault) == restarts
        assert (np.abs(fallen - arm.robot.home).max() > 5 * DEGREE) == restarts
        assert np.abs(held - fallen).max() < 2 * DEGREE
        assert all(arm.powered)
        arm.enable()
        arm.move(arm.robot.home + 0.1, 2.0)
        assert np.abs(arm.true_position - arm.robot.home - 0.1).max() < DEGREE

    def test_servos_that_come_back_from_a_dip_one_by_one_are_all_caught(self):
        arm = self.arm().lifted_to()
        arm.inject("silence 1 2 3 4 5 6")
        arm.inject("power_cycle")
        arm.watch(0.06)
        arm.inject("silence 2 3")
        fallen = arm.watch(0.06)[-1]
        arm.inject("silence")
        held = arm.watch(0.6)[-1]
        assert "lost power for a moment" in arm.fault
        assert all(arm.powered)
        assert arm.tcp(held)[2] < arm.tcp(fallen)[2] + 0.005

    @pytest.mark.parametrize("tries_enable", [False, True])
    def test_a_dip_during_another_fault_does_not_snap_the_arm_back(self, tries_enable):
        arm = self.arm().lifted_to(STRETCHED)
        arm.inject("temperature 2 67")
        before = arm.watch(0.6)[-1]
        if tries_enable:
            with pytest.raises(UlnaError, match="67"):
                arm.enable()
        arm.inject("silence 1 2 3 4 5 6")
        arm.inject("power_cycle")
        fallen = arm.watch(0.15)[-1]
        arm.inject("silence")
        held = arm.watch(0.6)[-1]
        assert np.abs(fallen - before).max() > 5 * DEGREE
        assert arm.tcp(held)[2] < arm.tcp(fallen)[2] + 0.005

    def test_an_arm_that_fell_while_its_host_was_stalled_stays_down(self):
        arm = self.arm().lifted_to(RAISED)
        arm.clock.sleep(0.5)
        arm.inject("power_cycle")
        arm.clock.sleep(2.5)
        fallen = arm.true_position
        assert np.abs(fallen - RAISED).max() > 30 * DEGREE
        assert np.abs(arm.watch(0.6) - fallen).max() < DEGREE
        assert arm.fault and not any(arm.powered)
        arm.enable()
        assert np.abs(arm.watch(0.4) - fallen).max() < 2 * DEGREE

    @pytest.mark.parametrize(
        "steps",
        [
            ("temperature 2 66", "temperature 2 72", "temperature 2 69"),
            ("alarm 2 0", "alarm 2 8", "alarm 2 0"),
            ("voltage 7.4", "voltage 0.5", "voltage 7.4"),
        ],
    )
    def test_a_servo_that_cuts_out_and_recovers_stays_where_it_fell(self, steps, figure):
        arm = self.arm().lifted_to(RAISED)
        for step, seconds in zip(steps[:2], (0.4, 2.3), strict=True):
            arm.inject(step)
            fallen = arm.watch(seconds)[-1]
        assert abs(fallen[1] - RAISED[1]) > 30 * DEGREE
        arm.inject(steps[2])
        assert figure("degrees back", np.abs(arm.watch(0.8) - fallen).max() / DEGREE) < 2
        assert arm.fault

    def test_the_fastest_ramp_is_set_at_each_start_and_after_a_restart(self):
        arm = self.arm().lifted_to()
        servos = getattr(arm.emulator, "bus", arm.emulator).arm.servos
        assert [round(servo.ramp) for servo in servos] == [39] * 6
        arm.inject("power_cycle")  # too short for a reply to be missed
        assert [round(servo.ramp, 1) for servo in servos] == [7.7] * 6
        arm.watch(0.4)
        assert "lost power for a moment" in arm.fault
        assert [round(servo.ramp) for servo in servos] == [39] * 6

    def test_a_joint_just_outside_its_range_is_brought_in_slowly(self, figure):
        device = emulated(self.backend, "move wrist_roll 2.8", "free")
        device.clock.sleep(0.05)
        bus = getattr(device.emulator, "bus", device.emulator)
        roll = bus.arm.servos[4]
        roll.store(sts.MAX_POSITION, roll.position - 50)
        arm, step, speeds = EmulatedRig(device), bus.arm.world.step, []
        bus.arm.world.step = lambda: (step(), speeds.append(abs(bus.arm.world.velocity[4])))
        before = arm.true_position
        arm.enable()
        assert before[4] - arm.watch(0.3)[-1, 4] > 3.5 * DEGREE
        assert figure("fastest, rad/s", max(speeds)) < 0.4
        assert roll[sts.GOAL_SPEED] == 0 and not arm.fault

    def test_a_12_volt_arm_with_an_sts3250_is_recognised_and_spikes_trip_nothing(self):
        arm = self.arm("model shoulder_lift sts3250", servo="sts3215_12v", imperfect=True)
        arm.lifted_to()
        models = arm.hardware.diagnostics()["servo_models"].split(",")
        assert models[:3] == ["sts3215_12v", "sts3250", "sts3215_12v"]
        assert arm.hardware.stiffness == pytest.approx(21.6, abs=0.1)
        arm.inject("obstacle gripper 0.3")
        arm.aim(gripper=arm.robot.lower[5])
        arm.run(2.0)
        assert getattr(arm.emulator, "bus", arm.emulator).arm.world.drive[5] == pytest.approx(
            -1, abs=0.1
        )

    def test_a_new_host_takes_over_an_arm_that_a_killed_one_left_holding(self):
        first = self.arm().lifted_to(STRETCHED)
        held = first.watch(0.3)[-1]
        first.hardware.cleanup()
        first.clock.sleep(0.5)
        second = EmulatedRig(first.device)
        assert all(second.powered)
        second.enable()
        assert np.abs(second.watch(0.4) - held).max() < DEGREE

    def test_an_arm_that_was_left_powered_says_so_and_is_released_only_when_asked_twice(self):
        first = self.arm().lifted_to()
        first.hardware.cleanup()
        first.clock.sleep(0.5)
        second = EmulatedRig(first.device)
        assert status_values(second.manager)["powered"] == "true"
        second.manager.shut_down()
        with pytest.raises(CommandRefused, match="would fall"):
            second.manager.disable()
        second.watch(0.1)
        assert all(second.powered)
        assert second.manager.disable() == "released"
        assert not any(second.powered) and not second.manager.powered

    def test_a_release_that_failed_can_be_asked_for_again(self):
        arm = self.arm().lifted_to()
        arm.inject("unplug")
        arm.watch(0.5)
        for error in (CommandRefused, HardwareError, CommandRefused):
            with pytest.raises(error):
                arm.manager.disable()
        assert arm.manager.powered
        arm.inject("plug")
        assert arm.manager.disable() == "released" and not any(arm.powered)

    @pytest.mark.parametrize(
        ("fault", "words"),
        [
            ("poke 2 3 5 4", r"shoulder_lift \(ID 2\) is a servo of model 1029"),
            ("silence 5", r"no answer from wrist_roll \(ID 5\)"),
            ("poke 1 33 1", "not in position mode.*shoulder_pan"),
            ("uncalibrate", "never been calibrated"),
        ],
    )
    def test_a_wrong_arm_is_refused_before_anything_moves(self, fault, words):
        device = emulated(self.backend, fault)
        with pytest.raises(HardwareError, match=words):
            device.hardware().configure()
        assert not any(device.emulator.truth().powered.values())
        assert not device.port.is_open

    def test_sysid_finds_an_injected_delay_and_the_plant_loads_it(self, tmp_path, capsys, figure):
        path = tmp_path / "measured.yaml"
        faults = ("--fault", "delay 0.07", "--fault", "slew 3")
        transfer.sysid(["--type", self.backend, "--emulate", *faults, "-o", str(path), "--json"])
        found, servo = json.loads(capsys.readouterr().out), load_robot(path).servo
        assert (servo.delay, servo.slew) == (found["delay"], found["slew"])
        assert abs(figure("error of the delay, ms", 1000 * servo.delay - 70)) < 10
        assert abs(figure("error of the slew, %", 100 * (servo.slew / 3 - 1))) < 5
        assert abs(figure("error of the ramp, %", 100 * (servo.acceleration / 39 - 1))) < 25

    @pytest.mark.parametrize(
        ("number", "parks"), [(signal.SIGTERM, True), (signal.SIGHUP, True), (signal.SIGINT, False)]
    )
    def test_a_tool_that_is_signalled_twice_parks_or_says_that_it_has_not(
        self, number, parks, capsys
    ):
        class SignalledAgain(ManagedRig):
            def leave(self, park=True):
                signal.raise_signal(number)
                return super().leave(park)

        device = emulated(self.backend)
        with (
            handling([signal.SIGINT], signal.default_int_handler),  # a background job ignores it
            pytest.raises(KeyboardInterrupt),
            driven(device, SignalledAgain, Prompter()) as rig,
        ):
            rig.move(rig.robot.home, 2.0)
            signal.raise_signal(number)
        device.clock.sleep(0.05)
        assert any(device.emulator.truth().powered.values()) != parks
        assert ("still powered" in capsys.readouterr().err) != parks

    @pytest.mark.parametrize("servo", ["sts3215_7v4", "sts3215_12v"])
    def test_check_passes_a_sound_arm_and_saves_the_comparison(self, servo, tmp_path, figure):
        path, options = tmp_path / "record.json", ["--type", self.backend, "--servo", servo]
        assert transfer.check([*options, "--emulate", "-o", str(path)]) == 0
        record = json.loads(path.read_text())
        assert [stage["passed"] for stage in record["stages"]] == [True] * 5
        assert len(record["comparison"]["small_moves_deg"]) == 12
        assert figure("TCP from the simulation, mm", record["comparison"]["task"]["tcp_mm"]) < 5

    def test_check_fails_an_arm_that_is_still_powered_and_does_not_drop_it(self):
        left = self.arm()
        left.enable()
        left.watch(0.1)
        left.hardware.cleanup()
        left.clock.sleep(0.5)
        check = Check(ArmTools(left.device, Prompter(agreed=True)), ManagedRig)
        (bad,) = (finding for finding in check.state_only() if not finding.ok)
        assert "torque: still on in shoulder_pan" in str(bad)
        assert all(left.powered)
        left.inject("power_cycle")
        assert all(finding.ok for finding in check.state_only())

    @pytest.mark.parametrize(
        ("fault", "stage", "joint", "words"),
        [
            ("reverse elbow_flex", "state_only", "elbow_flex", "reversed"),
            ("swap 2 3", "state_only", "shoulder_lift", "swapped with elbow_flex"),
            ("reverse shoulder_pan", "small_moves", "shoulder_pan", "reversed"),
        ],
    )
    def test_check_catches_a_wrongly_built_arm(self, fault, stage, joint, words):
        device = emulated(self.backend, fault)
        check = Check(ArmTools(device, Prompter(agreed=True)), ManagedRig)
        bad = [finding for finding in collect(stage, getattr(check, stage)()) if not finding.ok]
        assert joint in bad[0].subject
        assert words in bad[0].text
        device.clock.sleep(0.05)
        assert not any(device.emulator.truth().powered.values())
