"""The IK and the mapping, judged by Pinocchio's kinematics and not by their own."""

import math
from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulna_core import ConfigError, load_robot
from ulna_core.geometry import Pose, rotation_from_quaternion, rotation_from_rpy
from ulna_core.model import Model
from ulna_teleop import vectors as v
from ulna_teleop.dls import damped_step
from ulna_teleop.ik import DecoupledIK
from ulna_teleop.mapping import Mapping, heading
from ulna_teleop.protocol import Tracked
from ulna_teleop.settings import Settings

DT = 1 / 90
ROBOTS = {name: load_robot(name) for name in ("so101", "arm6")}
STRAIGHT = {"so101": -1.2885, "arm6": -math.pi / 2}
FORWARD, LEFT, UP = (0, 0, -1), (-1, 0, 0), (0, 1, 0)
"""The robot's x, y and z in WebXR's axes."""
both = pytest.mark.parametrize("name", ROBOTS)


class Rig:
    """A squeezed hand. `path` collects the joint angles after each frame."""

    def __init__(self, robot, q=None, facing=0.0, pivot=v.ZERO, **settings):
        self.robot = ROBOTS.get(robot, robot)
        self.model, self.ik = Model(self.robot), DecoupledIK(self.robot)
        self.ik.reset(self.ik.q if q is None else q)
        self.hand, self.settings = Tracked(v.ZERO, v.IDENTITY), Settings(**settings)
        self.mapping = Mapping(self.robot, self.ik, self.hand, facing, pivot, self.settings)
        self.path = [list(self.ik.q)]

    def go(self, hand, precise=False):
        self.hand = hand
        self.mapping.follow(hand, self.settings, precise, DT)
        self.path.append(list(self.ik.q))

    def move(self, shift=v.ZERO, turn=v.ZERO, frames=60, rest=5, precise=False):
        shift, turn = v.scale(v.vec(shift), 1 / frames), v.exp(v.scale(v.vec(turn), 1 / frames))
        for _ in range(frames):
            hand = self.hand
            self.go(Tracked(v.add(hand.position, shift), v.multiply(turn, hand.rotation)), precise)
        for _ in range(rest):
            self.go(self.hand)

    def full(self, q=None):
        full = self.robot.home.copy()
        full[self.robot.arm] = self.ik.q if q is None else q
        return full

    def tcp(self, q=None):
        return self.model.pose(self.full(q))

    def wrist(self, q=None):
        link = self.model.pose(self.full(q), self.robot.wrist.link)
        return link.position + link.rotation @ self.robot.wrist.offset

    def about_fingers(self, degrees):
        x, y, z = self.tcp().rotation[:, 2] * math.radians(degrees)
        return (-y, z, -x)

    def top_speed(self):
        return np.abs(np.diff(self.path, axis=0)).max() / DT


def degrees_between(a, b):
    return math.degrees(np.linalg.norm(pin.log3(a.rotation @ b.rotation.T)))


@given(st.lists(st.floats(-1, 1), min_size=13, max_size=13), st.floats(1e-3, 1))
def test_the_step_solves_the_normal_equations(numbers, damping):
    jacobian, error, pull = np.reshape(numbers[:9], (3, 3)), numbers[9:12], numbers[12]
    weights = (damping, 2 * damping, 3 * damping)
    wanted = np.linalg.solve(
        jacobian.T @ jacobian + np.diag(weights), jacobian.T @ error + (0, 0, pull)
    )
    columns = tuple(map(v.vec, jacobian.T))
    assert damped_step(columns, v.vec(error), weights, pull) == pytest.approx(wanted, abs=1e-6)


@both
def test_forward_kinematics_agree_with_pinocchio(name):
    rig = Rig(name)
    for q in np.random.default_rng(1).uniform(-1.5, 1.5, (50, len(rig.ik.q))):
        rig.ik.reset(q)
        assert rig.ik.point == pytest.approx(rig.wrist(), abs=1e-6)
        assert rig.ik.tcp == pytest.approx(rig.tcp().position, abs=1e-5)
        assert rotation_from_quaternion(rig.ik.rotation) == pytest.approx(rig.tcp().rotation)


def naive_dls_drift(rig, axis):
    """One step a frame on the TCP's whole pose, with all joints."""
    start, q, drift = rig.tcp(), np.array(rig.ik.q), 0.0
    for angle in math.radians(30) * np.sin(np.linspace(0, math.tau, 240)):
        now, goal = rig.tcp(q), pin.exp3(angle * np.array(axis)) @ start.rotation
        error = np.append(start.position - now.position, pin.log3(goal @ now.rotation.T))
        jacobian = rig.model.jacobian(rig.full(q))[:, rig.robot.arm]
        q += np.linalg.solve(jacobian.T @ jacobian + 0.005**2 * np.eye(len(q)), jacobian.T @ error)
        drift = max(drift, np.linalg.norm(rig.wrist(q) - rig.wrist()))
    return drift


@both
def test_turning_the_hand_leaves_the_wrist_point_still(name, figure):
    drift, naive = 0.0, 0.0
    for xr_axis, axis in zip((FORWARD, LEFT, UP), np.eye(3), strict=True):
        rig = Rig(name)
        naive, start = max(naive, naive_dls_drift(rig, axis)), rig.tcp()
        for degrees in (30, -60):
            rig.move(turn=v.scale(xr_axis, math.radians(degrees)))
        if name == "arm6" or xr_axis is LEFT:
            wanted = Pose(rotation=pin.exp3(math.radians(-30) * axis) @ start.rotation)
            assert degrees_between(rig.tcp(), wanted) < 0.1
        assert degrees_between(rig.tcp(), start) > 15
        drift = max(drift, *(np.linalg.norm(rig.wrist(q) - rig.wrist()) for q in rig.path))
    assert figure("wrist drift, mm", drift * 1e3) < 0.5
    assert figure("with naive DLS, mm", naive * 1e3) > 50


@both
def test_a_smooth_path_is_tracked(name, figure):
    rig, dt = Rig(name), 1 / 72  # a Quest's slowest rate
    count, times = len(rig.ik.q), np.arange(0, 10, dt)[:, None]
    swing = np.array([0.5, 0.3, 0.3, 0.35, 0.4, 0.5])[:count]
    angles = rig.ik.q + swing * np.sin(times * np.array([2.6, 2.1, 2.9, 1.7, 2.3, 1.3])[:count])
    poses, errors = [rig.tcp(q) for q in angles], []
    for q, pose in zip(angles, poses, strict=True):
        rig.ik.step(v.vec(rig.wrist(q)), pose.quaternion, dt)
        errors.append(np.linalg.norm(rig.tcp().position - pose.position))
    speeds = np.linalg.norm(np.diff([pose.position for pose in poses], axis=0), axis=1) / dt
    assert figure("top speed, m/s", speeds.max()) >= 0.5
    assert figure("worst TCP error, mm", max(errors) * 1e3) < 0.5


def elbow_flips(robot):
    random, flips = np.random.default_rng(6), 0
    for _ in range(30):
        rig = Rig(robot)
        bearing, slope = random.uniform(-0.7, 0.7), random.uniform(0, 0.9)
        way = (-math.sin(bearing), slope, -math.cos(bearing))
        rig.move(v.scale(way, random.uniform(0.3, 0.5)), frames=random.integers(30, 120), rest=30)
        assert abs(rig.ik.q[2] - STRAIGHT[robot.name]) < 0.4
        rig.move(v.scale(way, -0.05), frames=random.integers(10, 90), rest=20)
        assert abs(rig.ik.q[2] - STRAIGHT[robot.name]) > 0.5
        flips += rig.ik.q[2] < STRAIGHT[robot.name]
    return flips


@both
def test_stretching_never_flips_the_elbow_even_with_only_the_spring(name, figure):
    robot = ROBOTS[name]
    free = replace(robot, joints=tuple(replace(j, task_lower=j.lower) for j in robot.joints))
    assert figure("flips of 30", elbow_flips(robot)) == 0
    assert figure("without task_range", elbow_flips(free)) == 0


@pytest.mark.parametrize(("name", "degrees"), [("so101", 60), ("so101", -60), ("arm6", 60)])
def test_yaw_and_back_leaves_nothing_over(name, degrees, figure):
    rig = Rig(name)
    start = rig.tcp()
    for sign in (1, -1):
        rig.move(turn=v.scale(UP, sign * math.radians(degrees)), frames=150, rest=30)
    assert figure("left over, degrees", degrees_between(rig.tcp(), start)) < 1


def test_yaw_past_a_right_angle_does_not_flip_a_two_joint_wrist():
    rig = Rig("so101", [0, -0.3, 0.5, -0.15, 0])  # nearly level, where it has no joint for yaw
    start = rig.tcp()
    rig.move(turn=v.scale(UP, math.radians(150)), frames=150, rest=30)
    assert rig.ik.trouble().reach == 1
    rig.move(turn=v.scale(UP, math.radians(-150)), frames=150)
    assert np.ptp(rig.path, axis=0).max() < 0.3
    assert degrees_between(rig.tcp(), start) < 1


@both
def test_a_roll_far_past_the_stop_stays_there_and_comes_back_at_once(name, figure):
    rig = Rig(name)
    roll = rig.about_fingers(400)
    rig.move(turn=roll, frames=300)
    path, last = np.array(rig.path), rig.robot.joints[rig.robot.arm[-1]]
    assert path[-1, -1] in (last.lower, last.upper)
    assert (np.diff(np.abs(path[:, -1])) >= 0).all()
    assert figure("other joints, degrees", math.degrees(np.ptp(path[:, :-1], axis=0).max())) < 1
    assert rig.ik.trouble().limit == 1
    rig.move(turn=v.scale(roll, -2 / 400), frames=1, rest=0)
    assert math.degrees(abs(rig.ik.q[-1] - path[-1, -1])) == pytest.approx(2, abs=0.1)


@both
def test_far_past_reach_the_arm_is_still_and_comes_back_at_once(name):
    rig = Rig(name, arm_speed=1.5)
    assert rig.ik.trouble().reach == rig.ik.trouble().singularity == rig.ik.trouble().limit == 0
    rig.move(v.scale(FORWARD, 0.45), frames=150, rest=200)
    assert np.ptp(rig.path[-20:], axis=0).max() < 1e-3
    assert rig.ik.trouble().reach == 1
    assert rig.ik.trouble().singularity > 0.3
    assert np.abs(np.diff(rig.path, axis=0))[:, :3].max() / DT == pytest.approx(1.5)
    far = rig.wrist()
    rig.move(v.scale(FORWARD, -0.01), frames=10, rest=30)
    assert far[0] - rig.wrist()[0] == pytest.approx(0.01, abs=0.001)


@both
@pytest.mark.parametrize("miss", [0.0, 0.005, 0.03])
def test_crossing_the_base_axis_keeps_the_caps_and_the_elbow(name, miss):
    rig = Rig(name)
    rig.move(v.add(v.scale(UP, 0.1), v.scale(LEFT, miss)))
    rig.move(v.scale(FORWARD, -0.35), frames=120, rest=60)
    assert rig.top_speed() <= 4 + 1e-9
    assert min(q[2] for q in rig.path) > STRAIGHT[name]
    assert np.ptp(rig.path[-5:], axis=0).max() < 0.01


@both
def test_wild_motion_stays_within_ranges_and_caps(name):
    rig, random = Rig(name, wrist_speed=10.0), np.random.default_rng(3)
    for _ in range(150):
        rig.move(random.normal(0, 0.2, 3), random.normal(0, 1.5, 3), frames=8, rest=2)
    arm = rig.robot.arm
    assert rig.top_speed() == pytest.approx(4)
    assert (rig.path >= rig.robot.per_joint("task_lower")[arm] - 1e-12).all()
    assert (rig.path <= rig.robot.per_joint("task_upper")[arm] + 1e-12).all()


@pytest.mark.parametrize("turned", [0, 90, 180, -135])
@pytest.mark.parametrize("nod", [0, -90])
def test_forward_stays_forward(turned, nod):
    body = v.about(UP, math.radians(turned))
    rig = Rig("arm6", facing=heading(v.multiply(body, v.about((1, 0, 0), math.radians(nod)))))
    for way, axis in zip((FORWARD, LEFT, UP), np.eye(3), strict=True):
        start = rig.wrist()
        rig.move(v.rotate(body, v.scale(way, 0.03)))
        assert rig.wrist() - start == pytest.approx(0.03 * axis, abs=1e-4)


def test_standpoint_and_a_tilted_base_turn_the_axes():
    rig = Rig("arm6", standpoint=180.0)
    start = rig.wrist()
    rig.move(v.scale(FORWARD, 0.03))
    assert rig.wrist() - start == pytest.approx((-0.03, 0, 0), abs=1e-4)
    hanging = Pose(rotation=rotation_from_rpy((math.pi, 0, 0)))
    rig = Rig(replace(ROBOTS["arm6"], base_pose=hanging))
    rig.move(v.scale(UP, 0.03))
    assert rig.wrist() - start == pytest.approx((0, 0, -0.03), abs=1e-4)


@pytest.mark.parametrize(("precise", "factor"), [(False, 1), (True, 0.25)])
def test_gains_and_precision(precise, factor):
    rig = Rig("so101", translation_gain=2.0, rotation_gain=0.5, precision_factor=0.25)
    wrist, tcp = rig.wrist(), rig.tcp()
    rig.move(v.scale(UP, 0.02), v.scale(LEFT, math.radians(20)), precise=precise)
    assert rig.wrist() - wrist == pytest.approx((0, 0, 0.04 * factor), abs=1e-4)
    assert degrees_between(rig.tcp(), tcp) == pytest.approx(10 * factor, abs=0.01)


def test_a_twist_about_the_calibrated_pivot_does_not_shift_the_arm():
    pivot, drift = (0.01, 0.02, 0.08), []
    for known in (pivot, v.ZERO):
        rig = Rig("so101", pivot=known)
        for angle in np.linspace(0, 0.5, 40):
            turn = v.about(LEFT, angle)
            rig.go(Tracked(v.sub(pivot, v.rotate(turn, pivot)), turn))
        drift.append(np.linalg.norm(rig.wrist() - rig.wrist(rig.path[0])))
    assert drift[0] < 1e-6 and drift[1] > 0.03


def test_the_gripper_slides_along_the_floor():
    rig = Rig(replace(ROBOTS["so101"], floor_height=0.06))
    rig.move((0, -0.1, 0))
    start = rig.tcp().position
    rig.move((0, -0.1, 0.04))
    assert min(rig.tcp(q).position[2] for q in rig.path) >= 0.06
    assert rig.tcp().position - start == pytest.approx((-0.04, 0, 0), abs=0.001)


def test_a_robot_that_is_no_such_arm_is_refused():
    with pytest.raises(ConfigError, match="`tcp` and `wrist`"):
        DecoupledIK(replace(ROBOTS["so101"], wrist=None))
    with pytest.raises(ConfigError, match=r"five or six.*shoulder_pan, shoulder_lift$"):
        DecoupledIK(replace(ROBOTS["so101"], tcp="upper_arm_link"))
