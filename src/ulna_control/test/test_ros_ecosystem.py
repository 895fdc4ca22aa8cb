"""What stands behind ros2_control's services and actions, without their messages."""

from dataclasses import replace

import numpy as np
import pytest

from ulna_control.controllers.trajectory import Waypoint
from ulna_control.goal_watch import GoalOutcome, GoalWatch, GripperWatch
from ulna_control.ros.controller_list import ControllerList
from ulna_control.stepped import SteppedRobot
from ulna_core import CommandRefused, load_robot

JOINT_CONTROLLERS = {"joint_trajectory_controller", "forward_position_controller"}


def active(controllers):
    return {each.name for each in controllers.controllers() if each.active and each.commands}


def test_switching_controllers_sets_the_mode_and_none_is_a_stop():
    arm = SteppedRobot.simulated()
    controllers = ControllerList(arm.manager, arm.runtime.execute)
    assert active(controllers) == {"task_space_controller"}
    controllers.switch(["joint_trajectory_controller"], ["task_space_controller"])
    assert (active(controllers), arm.manager.mode.name) == (
        JOINT_CONTROLLERS,
        "joint_pd_compensated",
    )
    controllers.switch([], ["joint_trajectory_controller"])
    assert (active(controllers), arm.runtime.status().phase) == (set(), "stopped")
    controllers.switch(["task_space_controller"], [])
    assert active(controllers) == {"task_space_controller"}


@pytest.mark.parametrize(
    ("activate", "deactivate", "cause"),
    [
        (["joint_trajectory_controler"], [], "did you mean 'joint_trajectory_controller'"),
        (["custom_controller"], [], "unknown controller"),
        (["task_space_controller", "forward_effort_controller"], [], "the same joints"),
        ([], ["joint_state_broadcaster"], "always active"),
        (["joint_trajectory_controller"], [], "call `enable`"),
    ],
)
def test_a_switch_that_is_refused_changes_nothing(activate, deactivate, cause):
    arm = SteppedRobot(SteppedRobot.simulated().hardware)
    before = arm.manager.mode, arm.manager.lifecycle
    with pytest.raises(CommandRefused, match=cause):
        ControllerList(arm.manager, arm.runtime.execute).switch(activate, deactivate)
    assert (arm.manager.mode, arm.manager.lifecycle) == before


def verdict(arm, watch):
    return next(filter(None, (watch.verdict() for _ in arm.ticks(4))))


def test_velocity_tolerances_are_judged_on_the_way_and_at_the_end():
    def run(**tolerances):
        arm = SteppedRobot.simulated(mode="joint_pd_compensated", plant="servo")
        arm.commands.trajectory(["shoulder_pan"], [Waypoint(0.6, (0.8,))])
        watch = GoalWatch(arm.manager, arm.manager.motion.controller, {}, {}, **tolerances)
        return *verdict(arm, watch), abs(arm.state.velocity[0])

    outcome, reason, _ = run(path_velocity_tolerance={"shoulder_pan": 0.01})
    assert outcome is GoalOutcome.OFF_PATH and "rad/s off" in reason
    outcome, _, speed = run(goal_velocity_tolerance={"shoulder_pan": 0.01})
    assert outcome is GoalOutcome.ARRIVED and speed <= 0.01 < run()[2]


def test_a_gripper_arrives_stalls_or_is_sent_elsewhere():
    def send(arm, position):
        arm.commands.target_joints(["gripper"], [position])
        return GripperWatch(arm.manager, arm.robot.gripper_index)

    arm = SteppedRobot.simulated()
    assert verdict(arm, send(arm, 1.2)) is GoalOutcome.ARRIVED
    assert arm.state.position[-1] == pytest.approx(1.2, abs=0.03)
    first, _ = send(arm, 0.0), send(arm, 0.4)
    assert verdict(arm, first) is GoalOutcome.INTERRUPTED
    *others, jaw = load_robot("so101").joints
    jammed = replace(arm.robot, joints=(*others, replace(jaw, friction=5.0)))
    arm = SteppedRobot.simulated(jammed)
    assert verdict(arm, send(arm, 0.0)) is GoalOutcome.STALLED


def test_a_calibrations_frames_are_offered_to_tf():
    pytest.importorskip("rclpy")
    from ulna_control.ros.state_topics import static_frames

    robot = load_robot("so101")
    robot = replace(robot, urdf=robot.urdf.attach("tool", robot.tcp, (0, 0.01, 0.05)))
    base, tool = static_frames(robot, "left/")
    assert base[:2] == ("world", "left/base_link")
    assert tool[:2] == ("left/gripper_frame_link", "left/tool")
    assert tool[2].position == pytest.approx([0, 0.01, 0.05])
    assert tool[2].rotation == pytest.approx(np.eye(3))
