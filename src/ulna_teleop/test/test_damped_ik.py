"""The solver for arms of four and seven joints, judged by the robot's model."""

from dataclasses import replace

import numpy as np
import pytest

from ulna_core import ConfigError, load_robot
from ulna_core.model import Model
from ulna_teleop import vectors as v
from ulna_teleop.ik import DecoupledIK
from ulna_teleop.ik_damped import DampedIK, ik_for
from ulna_teleop.mapping import Mapping
from ulna_teleop.protocol import Tracked
from ulna_teleop.settings import Settings

DT = 0.01
ARMS = {"zyyy": (0, 0.3, 0.9, 0.4), "zyzyzyz": (0, 0.4, 0, 1.3, 0, 0.9, 0)}
"""The joints' axes, and their home."""


@pytest.fixture
def arm(tmp_path):
    def arm(axes, more=""):
        text = '<link name="l0"/>'
        for index, axis in enumerate([*axes, None]):
            text += f"""<link name="l{index + 1}"/>
            <joint name="j{index}" type="{"revolute" if axis else "fixed"}">
            <parent link="l{index}"/><child link="l{index + 1}"/><origin xyz="0 0 0.13"/>
            <axis xyz="0 {int(axis == "y")} {int(axis != "y")}"/>
            <limit lower="-2.4" upper="2.4" effort="9" velocity="3"/></joint>"""
        (tmp_path / "arm.urdf").write_text(f"<robot>{text}</robot>")
        homes = {f"j{index}": {"home": home} for index, home in enumerate(ARMS[axes])}
        file = tmp_path / "arm.yaml"
        file.write_text(f"urdf: arm.urdf\ntcp: l{len(axes) + 1}\njoints: {homes}\n{more}")
        return load_robot(file)

    return arm


def steer(ik, point, rotation, steps=150):
    path = [ik.q]
    for _ in range(steps):
        ik.step(point, rotation, DT)
        path.append(ik.q)
    return np.array(path)


@pytest.mark.parametrize("axes", ARMS)
def test_it_reaches_poses_that_the_arm_can_take(arm, axes):
    robot, random = arm(axes), np.random.default_rng(1)
    ik, model = ik_for(robot), Model(robot)
    for _ in range(5):
        wanted = model.pose(robot.home + random.uniform(-0.4, 0.4, robot.dof))
        path = steer(ik, v.vec(wanted.position), wanted.quaternion)
        reached = model.pose(path[-1])
        assert reached.position == pytest.approx(wanted.position, abs=1e-4)
        assert reached.rotation == pytest.approx(wanted.rotation, abs=1e-3)
        assert np.abs(np.diff(path, axis=0)).max() <= 3 * DT + 1e-12


@pytest.mark.parametrize("axes", ARMS)
def test_out_of_reach_it_comes_to_rest_within_its_range_and_returns(arm, axes):
    ik = ik_for(arm(axes))
    start, rotation = ik.point, ik.rotation
    path = steer(ik, (2.0, 0.5, 0.2), rotation, 500)
    assert np.abs(path).max() <= 2.4 and ik.trouble().reach == 1
    assert np.ptp(path[-20:], axis=0).max() < 0.01
    steer(ik, start, rotation, 400)
    assert ik.point == pytest.approx(start, abs=1e-3)


def test_the_spare_joint_returns_home_as_the_hand_moves_and_not_while_it_is_still(arm):
    ik = ik_for(robot := arm("zyzyzyz", "wrist: {link: l6}"))
    centre, rotation = np.array(ik.point), ik.rotation
    ik.reset([-0.5, 0.6, 1.0, 1.3, -0.4, 0.9, 0.0])
    assert np.ptp(steer(ik, ik.point, ik.rotation), axis=0).max() < 1e-9
    for angle in np.linspace(0, 12 * np.pi, 900):
        ik.step(
            v.vec(centre + 0.06 * np.array([np.cos(angle) - 1, np.sin(angle), 0])), rotation, DT
        )
    assert steer(ik, v.vec(centre), rotation)[-1] == pytest.approx(robot.home, abs=0.1)
    assert Model(robot).pose(np.array(ik.q), "l6").position == pytest.approx(centre, abs=1e-5)


def test_four_joints_follow_a_hand_that_also_turns_as_they_cannot(arm):
    ik = ik_for(robot := arm("zyyy"))
    start, settings = np.array(ik.tcp), Settings()

    def hand(share):
        return Tracked((-0.1 * share, 1, 0), v.about((0, 0, 1), 0.8 * share))

    mapping = Mapping(robot, ik, hand(0), 0.0, v.ZERO, settings)
    for share in [*np.linspace(0, 1, 100), *[1] * 50]:
        mapping.follow(hand(share), settings, False, DT)
    assert ik.tcp - start == pytest.approx([0, 0.1, 0], abs=1e-3)
    for share in [*np.linspace(1, 0, 100), *[0] * 50]:
        mapping.follow(hand(share), settings, False, DT)
    assert ik.q == pytest.approx(robot.home, abs=0.02)


def test_each_robot_gets_the_solver_that_fits():
    so101 = load_robot("so101")
    assert isinstance(ik_for(so101), DecoupledIK)
    assert isinstance(ik_for(replace(so101, wrist=None)), DampedIK)
    with pytest.raises(ConfigError, match="needs an arm"):
        ik_for(load_robot("ouro"))
