"""Modes, precedence and bad input, on the simulated arm."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

from ulna_control.controllers.trajectory import Waypoint
from ulna_control.laws.gains import Gains
from ulna_control.stepped import SteppedRobot
from ulna_core import CommandRefused, Controller, JointCommand, load_robot
from ulna_core.errors import CommandOverridden
from ulna_core.geometry import Pose, rotation_from_rpy

JOINT, TASK = "joint_pd_compensated", "task_pd_compensated"
POINT = (0.25, 0.05, 0.15)
BRAKING = 4.0**2 / (2 * 0.9 * 40)
"""rad in which a joint stops from its top speed."""
SWING = [Waypoint(0.5, (0.5,)), Waypoint(1.0, (-0.3,)), Waypoint(1.5, (0.2,))]


def pan(arm, seconds):
    return np.array([state.position[0] for state in arm.ticks(seconds)])


@pytest.mark.parametrize(
    ("mode", "command", "arguments", "cause"),
    [
        (JOINT, "target_joints", (["gripper", "elbow_flex"], [0.1, 95.0]), "radians, not degrees"),
        (JOINT, "target_joints", (["elbow_flex"], [2.2]), "far outside"),
        (JOINT, "target_joints", (["elbow"], [0.1]), "did you mean 'elbow_flex'"),
        (JOINT, "target_joints", (["gripper"] * 2, [0.1, 0.2]), "'gripper' is named twice"),
        (JOINT, "target_joints", (["gripper"], [0.1, 0.2]), "2 values for 1 joints (gripper)"),
        (JOINT, "target_joints", (["gripper"], [math.nan]), "gripper is nan"),
        (JOINT, "target_joints", ([], []), "no joint is named"),
        (JOINT, "forward_positions", ([0.0] * 5,), "5 values for 6 joints"),
        (JOINT, "forward_efforts", ([0.0] * 6,), "set the mode to effort"),
        (JOINT, "target_pose", (POINT,), "task_pd_compensated or task_pd_raw"),
        (JOINT, "trajectory", (["shoulder_pan"], SWING[::-1]), "point 1: time_from_start"),
        (JOINT, "trajectory", (["gripper"], [Waypoint(1, (0,), (math.inf,))]), "gripper is inf"),
        (TASK, "target_joints", (["elbow_flex"], [0.1]), "joint_pd_compensated or joint_pd_raw"),
        (TASK, "target_pose", ((math.inf, 0, 0),), "finite"),
        (TASK, "target_pose", (POINT, (0, 0, 0, 0)), "quaternion"),
        (TASK, "target_pose", (POINT, None, "map"), "unknown frame 'map'"),
        (TASK, "override", ("", ["gripper"], [0.1]), "frame_id"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_last_target(mode, command, arguments, cause):
    arm, twin = SteppedRobot.simulated(mode=mode), SteppedRobot.simulated(mode=mode)
    for each in (arm, twin):
        if mode == TASK:
            each.commands.target_pose(POINT)
        else:
            each.commands.target_joints(["shoulder_pan"], [0.4])
    with pytest.raises(CommandRefused, match=re.escape(cause)):
        getattr(arm.commands, command)(*arguments)
    assert (arm.run(0.2).position == twin.run(0.2).position).all()


def test_partial_and_shuffled_targets_add_up_and_near_misses_are_clamped():
    arm = SteppedRobot.simulated(mode=JOINT)
    arm.commands.target_joints(["wrist_flex", "shoulder_pan"], [0.2, 0.1])
    assert "wrist_roll by -0.36 to 2.841" in arm.commands.target_joints(["wrist_roll"], [3.2])
    assert arm.run(1).position == pytest.approx([0.1, -0.3, 0.5, 0.2, 2.841, 0.5], abs=1e-3)


def test_a_target_in_the_world_frame_is_moved_into_the_base_frame():
    placed = Pose(np.array([1.0, 0, 0]), rotation_from_rpy((0, 0, np.pi / 2)))
    arm = SteppedRobot.simulated(replace(load_robot("so101"), base_pose=placed))
    arm.commands.target_pose((0.95, 0.25, 0.15), frame="world")
    arm.run(1)
    assert arm.tcp.position == pytest.approx(POINT, abs=1e-3)


@pytest.mark.parametrize(
    ("mode", "kept"), [("joint_pd_raw", True), (TASK, False), ("effort", False)]
)
def test_only_raw_and_compensated_share_a_target(mode, kept):
    arm = SteppedRobot.simulated(mode=JOINT)
    arm.commands.target_joints(["shoulder_pan"], [1.5])
    here = pan(arm, 0.2)[-1]
    arm.manager.set_mode(mode)
    assert pan(arm, 1)[-1] == pytest.approx(1.5 if kept else here + BRAKING, abs=0.01)


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_switches_and_holds_never_let_a_loaded_arm_sink(plant):
    arm = SteppedRobot.simulated(mode=JOINT, plant=plant, payload=0.1)
    arm.commands.forward_positions(np.zeros(6))
    arm.run(2)
    height, manager = arm.tcp.position[2], arm.manager
    changes = [lambda: manager.set_mode(TASK), manager.hold, manager.stop, manager.enable]
    for change in [*changes, lambda: manager.set_mode(JOINT)] * 3:
        change()
        assert min(arm.tcp.position[2] for _ in arm.ticks(0.1)) > height - 0.0005


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_home_and_stop_work_in_every_mode(plant):
    arm = SteppedRobot.simulated(plant=plant)
    for mode in arm.manager.modes.names:
        arm.manager.set_mode(mode)
        arm.hardware.reset(np.array([0.6, -0.3, 0.5, 0.6, 0, 0.5]))
        arm.manager.sense()
        arm.manager.home()
        here = pan(arm, 0.3)[-1]
        arm.manager.stop()
        assert 0.1 < here < 0.5
        assert here - 0.2 < pan(arm, 0.5)[-1] <= here
        with pytest.raises(CommandRefused, match="stopped"):
            arm.manager.home()
        arm.manager.enable()
        arm.manager.home()
        assert pan(arm, 1.2)[-1] == pytest.approx(0, abs=0.01)
        assert arm.manager.mode.name == mode


def test_an_override_outlasts_its_owners_silence():
    arm = SteppedRobot.simulated()
    arm.commands.target_pose(POINT)
    arm.commands.override("headset", ["shoulder_pan"], [1.9])
    with pytest.raises(CommandRefused, match="'headset' has already taken over"):
        arm.commands.override("leader", ["shoulder_pan"], [0.0])
    with pytest.raises(CommandRefused, match="'headset' has already taken over"):
        arm.commands.override("leader", [], [])
    here = pan(arm, 0.2)[-1]
    braked = pan(arm, 1)[-1]
    assert braked == pytest.approx(here + BRAKING, abs=0.01)
    here = braked
    for command in (arm.manager.home, arm.manager.hold, lambda: arm.commands.target_pose(POINT)):
        with pytest.raises(CommandOverridden):
            command()
    arm.commands.override("headset", ["shoulder_pan"], [here + 0.1])
    pan(arm, 0.15)
    arm.commands.override("headset", [], [])
    assert pan(arm, 1)[-1] == pytest.approx(here + 0.1, abs=0.01)  # and not the earlier target
    assert (arm.manager.mode.name, arm.commands.target_pose(POINT)) == (TASK, "")


def test_stop_outranks_an_override_and_enable_ends_both():
    arm = SteppedRobot.simulated()
    arm.commands.override("headset", ["shoulder_pan"], [0.1])
    arm.manager.stop()
    with pytest.raises(CommandRefused, match="stopped"):
        arm.commands.override("headset", ["shoulder_pan"], [0.2])
    arm.manager.enable()
    assert arm.commands.target_pose(POINT) == ""


def test_a_trajectory_sent_again_and_again_plays_once():
    once, repeated = (SteppedRobot.simulated(mode=JOINT) for _ in range(2))
    once.commands.trajectory(["shoulder_pan"], SWING)
    smooth, path = pan(once, 3), []
    for _ in range(30):
        assert repeated.commands.trajectory(["shoulder_pan"], SWING) == ""
        path.extend(pan(repeated, 0.1))
    assert (smooth == path).all()
    assert smooth[[499, 999, 1499, -1]] == pytest.approx([0.5, -0.3, 0.2, 0.2], abs=0.008)
    once.commands.trajectory(["shoulder_pan"], SWING)
    assert pan(once, 0.5)[-1] == pytest.approx(0.5, abs=0.008)


def test_a_trajectory_that_is_too_fast_is_slowed_and_says_so():
    arm = SteppedRobot.simulated(mode=JOINT)
    assert "speed limits" in arm.commands.trajectory(["shoulder_pan"], [Waypoint(0.05, (1.5,))])
    assert max(state.velocity[0] for state in arm.ticks(1)) < 4.05
    assert arm.state.position[0] == pytest.approx(1.5, abs=1e-3)


def test_the_gripper_does_not_interrupt_the_arm():
    arm = SteppedRobot.simulated(mode=JOINT)
    arm.commands.trajectory(["shoulder_pan"], SWING)
    arm.run(0.2)
    arm.commands.target_joints(["gripper"], [0.0])
    assert arm.run(2).position[[0, 5]] == pytest.approx([0.2, 0], abs=1e-3)


def test_efforts_are_limited_and_expire():
    arm, states = SteppedRobot.simulated(mode="effort"), []
    for _ in range(10):
        assert "torque limits" in arm.commands.forward_efforts([50, -0.5, -0.4, 0, 0, 0])
        states += arm.ticks(0.1)
    assert max(state.velocity[0] for state in states) < 4.05
    assert 1.9 < max(state.position[0] for state in states) <= arm.robot.upper[0]
    arm.commands.forward_efforts([-1, -0.5, -0.4, 0, 0, 0])
    here = pan(arm, 0.2)[-1]
    assert here - 0.04 < pan(arm, 1)[-1] <= here


@pytest.mark.parametrize("mode", [TASK, JOINT, "effort"])
def test_no_mode_goes_through_the_floor(mode):
    arm = SteppedRobot.simulated(replace(load_robot("so101"), floor_height=0.05), mode)
    lowest = 1.0
    for _ in range(15):
        if mode == TASK:
            assert "floor" in arm.commands.target_pose((0.25, 0, -0.1))
        elif mode == JOINT:
            arm.commands.target_joints(["shoulder_lift"], [1.0])
        else:
            arm.commands.forward_efforts([0, 1, 0, 0, 0, 0])
        lowest = min(lowest, *(arm.tcp.position[2] for _ in arm.ticks(0.1)))
    assert lowest == pytest.approx(0.05, abs=0.002)


def test_modes_and_gains_that_the_plant_cannot_take_are_refused():
    with pytest.raises(CommandRefused, match="position servos take no torque"):
        SteppedRobot.simulated(mode="effort", plant="servo")
    with pytest.raises(CommandRefused, match="needs position servos"):
        SteppedRobot.simulated(mode="position")
    with pytest.raises(CommandRefused, match="1 ms of loop delay"):
        SteppedRobot.simulated().manager.drive.set_gains(Gains(200, 5))


def test_a_custom_controller_that_is_chosen_during_an_override_takes_the_next_target():
    class Follow(Controller):
        goal = None

        def set_target(self, target):
            self.goal = target.position

        def update(self, state, reference, dt):
            return JointCommand(reference if self.goal is None else self.goal)

    arm = SteppedRobot.simulated(mode=JOINT, controller=Follow)
    arm.commands.override("headset", ["gripper"], [0.5])
    arm.manager.set_mode("custom")
    arm.commands.override("headset", [], [])
    arm.commands.target_joints(["shoulder_pan"], [0.3])
    assert pan(arm, 1)[-1] == pytest.approx(0.3, abs=1e-3)


def test_disable_parks_so_that_the_arm_does_not_fall():
    arm = SteppedRobot.simulated(scene="cube")
    arm.manager.disable()
    while arm.manager.powered:
        arm.runtime.tick()
    released_at = arm.tcp.position
    assert not arm.run(2).effort.any()
    assert arm.tcp.position == pytest.approx(released_at, abs=0.01)


@pytest.mark.parametrize(("plant", "mode"), [("servo", "position"), ("torque", "joint_pd_raw")])
def test_stops_and_takeovers_do_not_walk_a_raw_arm_down(plant, mode):
    arm = SteppedRobot.simulated(mode=mode, plant=plant)
    arm.commands.forward_positions([0, 0.3, -0.5, 0, 0, 0.5])
    arm.run(1.5)
    height = arm.tcp.position[2]
    for _ in range(3):
        for change in (
            arm.manager.stop,
            arm.manager.enable,
            lambda: arm.commands.override("headset", ["gripper"], [0.5]),
            lambda: arm.commands.override("headset", [], []),
        ):
            change()
            arm.run(0.19)
    assert arm.tcp.position[2] == pytest.approx(height, abs=0.008 if plant == "servo" else 0.001)


def test_a_hold_that_is_repeated_does_not_let_a_load_creep_down():
    def heights(holds):
        arm = SteppedRobot.simulated(mode=JOINT, plant="servo", payload=0.1)
        arm.commands.forward_positions([0, 0.3, -0.5, 0, 0, 0.5])
        arm.run(0.2)
        for count in range(100):
            if count < holds:
                arm.manager.hold()
            arm.run(0.02)
            yield arm.tcp.position[2]

    once, repeated = list(heights(1)), list(heights(100))
    assert repeated == pytest.approx(once, abs=1e-4)
    assert min(repeated[30:]) > repeated[30] - 0.002


def test_a_trajectory_neither_cuts_corners_nor_inherits_a_swing():
    arm = SteppedRobot.simulated(mode=JOINT)
    arm.commands.trajectory(["shoulder_pan"], [Waypoint(0.1, (1.5,)), Waypoint(0.2, (0.0,))])
    assert pan(arm, 1.5).max() == pytest.approx(1.5, abs=0.02)
    arm.commands.trajectory(["shoulder_pan"], [Waypoint(0.5, (0.6,))])
    arm.run(0.25)
    arm.commands.trajectory(["shoulder_pan"], [Waypoint(5.0, (0.0,))])
    assert pan(arm, 2).max() < 0.35


def test_the_tcp_slides_along_the_floor_and_a_low_floor_lets_it_park():
    arm = SteppedRobot.simulated(replace(load_robot("so101"), floor_height=0.01))
    for x, y in ((0.3, 0), (0.25, 0.15), (0.2, -0.1)):
        arm.commands.target_pose((x, y, 0))
        arm.run(1.2)
        assert arm.tcp.position == pytest.approx((x, y, 0.01), abs=0.001)
    arm.manager.disable()
    arm.run(5)
    assert not arm.manager.powered
