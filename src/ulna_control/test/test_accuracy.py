"""How well the modes control the simulated arm. docs/control.md quotes these figures."""

import numpy as np
import pinocchio as pin
import pytest

from ulna_control.laws.gains import Gains
from ulna_control.stepped import SteppedRobot
from ulna_core.geometry import Pose, rotation_from_rpy

ELBOW_STRAIGHT = -1.2885


def at_zero(**options):
    arm = SteppedRobot.simulated(mode="joint_pd_compensated", **options)
    arm.commands.forward_positions(np.zeros(6))
    arm.run(1.5)
    return arm


def miss_mm(arm, point):
    return 1e3 * np.linalg.norm(arm.tcp.position - point)


def test_gravity_comp_does_not_drift(figure):
    arm = at_zero()
    arm.manager.set_mode("gravity_comp")
    start = arm.state.position
    drift = np.abs(arm.run(10).position - start).max()
    assert arm.manager.motion.source == "gravity_comp"
    assert figure("drift, mrad", 1e3 * drift) < 1


def test_joint_steps_neither_overshoot_nor_stop_short(figure):
    arm = SteppedRobot.simulated(mode="joint_pd_compensated")
    overshoot = error = 0.0
    for size in (0.05, 0.3, 1.2):
        for joints in (*np.eye(6), np.ones(6)):
            away = np.clip(arm.robot.home + size * joints * (1, 1, -1, -1, 1, 1), -1.7, 1.7)
            for goal, step in (
                (away, away - arm.robot.home),
                (arm.robot.home, arm.robot.home - away),
            ):
                arm.commands.forward_positions(goal)
                path = np.array([state.position for state in arm.ticks(0.9)])
                overshoot = max(overshoot, ((path - goal) * np.sign(step)).max() / size)
                error = max(error, np.abs(path[-1] - goal).max())
    assert figure("overshoot, %", 100 * overshoot) < 1
    assert figure("steady error, mrad", 1e3 * error) < 0.5


def test_200_reachable_points_in_a_row(figure):
    arm, rng, misses = SteppedRobot.simulated(), np.random.default_rng(0), []
    while len(misses) < 200:
        point = arm.manager.model.pose(rng.uniform(arm.robot.lower, arm.robot.upper)).position
        if point[0] > 0.1 and point[2] > 0.02:
            if arm.commands.target_pose(point):
                continue
            arm.run(2.2)
            misses.append(miss_mm(arm, point))
    figure("median, mm", np.median(misses))
    assert figure("worst, mm", max(misses)) < 0.5


def test_a_5_cm_step_is_quick(figure):
    slowest = 0.0
    for step in (*(0.05 * np.eye(3)), *(-0.05 * np.eye(3))):
        arm = SteppedRobot.simulated()
        point = arm.tcp.position + step
        arm.commands.target_pose(point)
        outside = [state.time for state in arm.ticks(0.6) if miss_mm(arm, point) > 1]
        slowest = max(slowest, outside[-1])
    assert figure("within 1 mm after, s", slowest) < 0.25


def test_raw_sags_and_compensation_brings_it_back(figure):
    arm = at_zero()
    point = arm.tcp.position
    arm.manager.drive.set_gains(Gains(natural_frequency=20))
    arm.manager.set_mode("task_pd_raw")
    arm.run(1)
    assert 10 < figure("sag, mm", miss_mm(arm, point)) < 20
    arm.manager.set_mode("task_pd_compensated")
    switched = arm.state.time
    outside = [state.time for state in arm.ticks(1) if miss_mm(arm, point) > 1]
    assert figure("back within 1 mm after, s", outside[-1] - switched) < 0.3


@pytest.mark.parametrize(
    "point",
    [(0.6, 0, 0.2), (2, 0, 0.2), (-0.3, 0, 0.1), (0.05, 0, 0.08), (0.0388353, 0, 0.3)],
    ids=["ahead", "far", "behind", "inside", "pan-axis"],
)
def test_a_hard_target_ends_at_rest(point, figure):
    arm = SteppedRobot.simulated()
    start = miss_mm(arm, point)
    arm.commands.target_pose(point)
    assert min(state.position[2] for state in arm.ticks(6)) > ELBOW_STRAIGHT
    before = arm.tcp.position
    end = list(arm.ticks(0.5))
    assert figure("moved in the last 0.5 s, mm", miss_mm(arm, before)) < 0.05
    assert max(np.abs(state.velocity).max() for state in end) < 0.01
    assert figure("torque, N m", max(np.abs(state.effort).max() for state in end)) < 1.5
    assert miss_mm(arm, point) < start - 100
    arm.commands.target_pose((0.3, 0, 0.1))  # and it is not left in a dead end
    arm.run(4)
    assert miss_mm(arm, (0.3, 0, 0.1)) < 0.5


@pytest.mark.parametrize("robot", ["so101", "arm6"])
def test_reachable_poses_are_reached(robot, figure):
    arm, rng, misses = SteppedRobot.simulated(robot), np.random.default_rng(0), []
    for _ in range(30):
        pose = arm.manager.model.pose(arm.robot.home + rng.uniform(-0.8, 0.8, arm.robot.dof))
        if arm.commands.target_pose(pose.position, pose.quaternion):
            continue  # the arm would hit itself there
        arm.run(2.2)
        turn = np.linalg.norm(pin.log3(pose.rotation @ arm.tcp.rotation.T))
        misses.append((miss_mm(arm, pose.position), np.degrees(turn)))
    assert figure("free poses", len(misses)) > 20
    millimetres, degrees = np.max(misses, axis=0)
    assert figure("worst, mm", millimetres) < 1
    assert figure("worst, degrees", degrees) < 0.5


def test_position_wins_over_an_impossible_orientation():
    arm = SteppedRobot.simulated()
    sideways = Pose(rotation=rotation_from_rpy((np.pi / 2, 0, 0)))
    assert "this orientation" in arm.commands.target_pose((0.25, 0, 0.15), sideways.quaternion)
    arm.run(3)
    assert miss_mm(arm, (0.25, 0, 0.15)) < 0.5


def test_compensation_cuts_the_sag_of_servos(figure):
    arm = at_zero(plant="servo")
    point = arm.manager.model.pose(np.zeros(6)).position
    arm.manager.set_mode("joint_pd_raw")
    arm.run(2)
    raw = figure("raw, mm", miss_mm(arm, point))
    arm.manager.set_mode("joint_pd_compensated")
    arm.run(2)
    assert raw > 5 * figure("compensated, mm", miss_mm(arm, point))


def test_the_controller_is_not_told_of_the_payload():
    light, heavy = at_zero(), at_zero(payload=0.2)
    assert 0.001 < light.tcp.position[2] - heavy.tcp.position[2] < 0.01


@pytest.mark.parametrize(
    ("robot", "plant"), [("so101", "torque"), ("so101", "servo"), ("arm6", "torque")]
)
def test_a_scripted_grasp_puts_the_cube_in_the_tray(robot, plant):
    arm = SteppedRobot.simulated(robot, scene="cube", plant=plant)

    def where(name):
        return next(box.pose.position for box in arm.hardware.scene() if box.name == name)

    def go(above, height, jaw):
        """Fingers down, with the fixed one on the near side of `above`."""
        bearing = np.arctan2(above[1], above[0] - 0.04)
        outward = np.array([np.cos(bearing), np.sin(bearing), 0])
        down = Pose(rotation=rotation_from_rpy((0, np.pi, bearing)))
        arm.commands.target_pose((*(above - 0.016 * outward)[:2], height), down.quaternion)
        arm.commands.target_joints(["gripper"], [jaw])
        arm.run(1)

    cube, tray = where("cube"), where("tray")
    for height, jaw in ((0.06, 0.7), (0.009, 0.7), (0.009, -0.15), (0.06, -0.15)):
        go(cube, height, jaw)
    assert where("cube")[2] > cube[2] + 0.04
    arm.manager.stop()
    arm.run(1)
    arm.manager.enable()
    assert where("cube")[2] > cube[2] + 0.04
    for height, jaw in ((0.06, -0.15), (0.02, -0.15), (0.02, 0.4), (0.06, 0.4)):
        go(tray, height, jaw)
    assert where("cube") - tray == pytest.approx((0, 0, 0.0145), abs=0.02)
    assert where("cube")[2] - tray[2] == pytest.approx(0.0145, abs=0.001)
