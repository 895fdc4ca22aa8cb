"""The arm keeps off itself, the table and keep-out boxes, and says so."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from ulna_client import Command, Status
from ulna_client.clock import SteppedClock
from ulna_control.limits.collision import CollisionLimit
from ulna_control.limits.setup import guard_for
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_control.stepped import SteppedRobot
from ulna_core import ConfigError, load_robot, meshes
from ulna_sim.simulator import MujocoSimulator

JOINT, TABLE = "joint_pd_compensated", -0.0024
SIDES = ("left", "right")


def robot_with(tmp_path, guard):
    (tmp_path / "arm.yaml").write_text(f"extends: so101\nguard: {guard}")
    return load_robot(tmp_path / "arm.yaml")


def test_random_moves_touch_nothing_by_the_official_meshes():
    robot = load_robot("so101")
    if meshes.resolve(robot.settings.meshes, robot.path.parent) is None:
        pytest.skip("example-robot-data is not installed")
    check = runpy.run_path(str(Path(__file__).parents[3] / "checks/guard_moves.py"))
    counts, failures = check["run"](18)
    assert not failures
    assert counts["blocked"] and counts["clear"]


@pytest.mark.parametrize(
    ("point", "cause"),
    [((0.25, 0.1, -0.1), "hit table"), ((0.03, 0, 0.05), "would hit"), ((2, 0, 0.2), "of reach")],
)
def test_a_point_that_will_not_be_reached_is_answered_clamped(point, cause):
    answer = SteppedRobot.simulated(scene="cube").runtime.execute(Command("tcp", position=point))
    assert answer.result == "clamped" and cause in answer.reason


def test_the_fingers_come_gently_to_the_table_and_slide_along_it():
    arm = SteppedRobot.simulated(scene="cube")
    for x, y in ((0.3, -0.05), (0.22, -0.12)):
        arm.commands.target_pose((x, y, -0.05))
        arm.run(2.5)
        assert arm.tcp.position == pytest.approx((x, y, TABLE + 0.006), abs=0.005)
    status = arm.runtime.status()
    assert "table" in status.blocked and status.contact.bodies[1] == "table"
    assert status.contact.points[1][2] == pytest.approx(TABLE, abs=1e-3)
    assert Status(values=status.values).contact == status.contact
    assert arm.commands.target_pose((0.25, -0.1, 0.15)) == ""
    arm.run(1)
    assert (arm.runtime.status().blocked, arm.runtime.status().contact) == ("", None)


def test_a_jaw_that_opens_onto_the_table_stops_there_and_does_not_lift_the_arm():
    arm = SteppedRobot.simulated(mode=JOINT, scene="cube")
    arm.commands.forward_positions([0.5, 0.6, 0.5, -1.1, 2.8, 0.0])
    before = arm.run(2).position
    assert "jaw_so101_v1_link would hit table" in arm.commands.target_joints(["gripper"], [1.7])
    after = arm.run(2).position
    assert 0.1 < after[5] < 1.5 and after[:5] == pytest.approx(before[:5], abs=0.01)


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_it_parks_into_contact_and_leaves_it(plant):
    arm = SteppedRobot.simulated(scene="cube", plant=plant)
    arm.manager.disable()
    arm.run(4)
    assert not arm.manager.powered and arm.manager.contact().distance < 0
    arm.manager.enable()
    arm.manager.home()
    assert arm.run(3).position == pytest.approx(arm.robot.home, abs=0.02)


def test_a_tool_keeps_out_of_a_box(tmp_path):
    wall = "keep_out: {wall: {size: [1, 0.02, 1], pose: {xyz: [0.3, -0.2, 0]}}}"
    reached = []
    for tool in ("", ", tool: {size: [0.01, 0.01, 0.2], pose: {xyz: [0, 0, 0.1]}}"):
        arm = SteppedRobot.simulated(robot_with(tmp_path, f"{{{wall}{tool}}}"), JOINT)
        assert "would hit wall" in arm.commands.target_joints(["shoulder_pan"], [1.2])
        reached.append(min(arm.tcp.position[1] for _ in arm.ticks(0.8)))
    assert -0.19 < reached[0] < reached[1] - 0.02


def test_a_joint_at_the_end_of_its_range_is_no_way_round_the_table(tmp_path):
    tool = "{tool: {size: [0.01, 0.01, 0.1], pose: {xyz: [0, 0, 0.05]}}}"
    arm = SteppedRobot.simulated(robot_with(tmp_path, tool), JOINT, scene="cube")
    arm.commands.target_joints(["shoulder_lift", "elbow_flex", "wrist_flex"], [-1.745, 1.69, 1.0])
    tips = [arm.tcp.position[2] + 0.1 * arm.tcp.rotation[2, 2] for _ in arm.ticks(2.5)]
    assert -0.004 < min(tips) < 0.01


def test_a_users_limit_holds_and_one_that_fails_lets_nothing_move(tmp_path):
    (tmp_path / "cable.py").write_text(
        "import numpy as np\n"
        "from ulna_control.limits import Inequalities, Limit\n"
        "class Cable(Limit):\n"
        "    def inequalities(self, reference, state, stopping_time):\n"
        "        room = np.array([5 * (0.5 - reference[0])])\n"
        "        return Inequalities(np.eye(6)[:1], room, ['the cable is taut'], [True])\n"
        "class Broken(Limit):\n"
        "    def inequalities(self, *_):\n"
        "        return 1 / 0\n"
    )
    for name, pan, cause in (("Cable", 0.5, "taut"), ("Broken", 0, "Broken failed")):
        arm = SteppedRobot.simulated(robot_with(tmp_path, f"{{limits: [cable.py:{name}]}}"), JOINT)
        arm.commands.target_joints(["shoulder_pan"], [1.0])
        assert arm.run(2).position[0] == pytest.approx(pan, abs=0.002)
        assert cause in arm.runtime.status().blocked


def test_each_guard_can_be_switched_off():
    hardware = SteppedRobot.simulated(scene="cube").hardware
    low, folded = np.array([0, 1.5, 0, 0, 0, 0]), np.array([0, -1.7, 1.69, 0, 0, 0])
    for options, hits in (((), [1, 1]), (("none",), [0, 1]), (("-0.5", False), [0, 0])):
        guard = guard_for(hardware, *options)
        assert [bool(guard.intrusions(q)) for q in (low, folded)] == hits
    with pytest.raises(ConfigError, match="height in metres, or none"):
        guard_for(hardware, "low")


def test_a_mesh_is_guarded_by_its_hull(tmp_path):
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 -1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"
    (tmp_path / "tip.obj").write_text(corners)
    (tmp_path / "press.urdf").write_text(
        '<robot><link name="base"/><link name="ram"><collision><geometry>'
        '<mesh filename="tip.obj" scale="0.1 0.1 0.1"/></geometry></collision></link>'
        '<joint name="lift" type="prismatic"><parent link="base"/><child link="ram"/>'
        '<axis xyz="0 0 1"/><limit lower="-1" upper="1"/></joint></robot>'
    )
    (tmp_path / "press.yaml").write_text("urdf: press.urdf")
    guard = CollisionLimit(load_robot(tmp_path / "press.yaml"), -0.2, True)
    assert not guard.intrusions(np.array([-0.09]))
    assert guard.intrusions(np.array([-0.11]))[0][0].distance == pytest.approx(-0.01)


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_two_arms_in_one_world_are_kept_apart(plant):
    robot, clock, rng = load_robot("so101"), SteppedClock(), np.random.default_rng(0)
    arms = [MujocoSimulator(robot, plant, "handover", world=plant, place=p) for p in SIDES]
    runtime = Runtime([Manager(arm, clock=clock) for arm in arms])
    model, data = arms[0].world.model, arms[0].world.data
    owner = np.array([model.body(i).name.partition("/")[0] for i in model.geom_bodyid])
    for manager in runtime.managers:
        manager.set_mode(JOINT)
        manager.enable()
    blocked = set()
    for turn in (0.0, *rng.uniform(-0.3, 0.3, 1)):
        for commands, pan in zip(runtime.commands, (1.3, -1.3), strict=True):
            commands.forward_positions(robot.home + np.array([pan, turn, -turn, turn, 0, 0]))
        for _ in range(2200):
            runtime.tick()
            assert not any({*pair} == {*SIDES} for pair in owner[data.contact.geom])
        blocked |= {manager.motion.blocked for manager in runtime.managers}
        for commands in runtime.commands:
            commands.forward_positions(robot.home)
        for _ in range(1500):
            runtime.tick()
        assert arms[0].read().position == pytest.approx(robot.home, abs=0.03)
    assert any("is against right/" in cause for cause in blocked)
