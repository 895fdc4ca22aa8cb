"""Lines, arcs, trajectories and stops."""

import math
from dataclasses import replace

import numpy as np
import pytest

from ulna_client import Command
from ulna_control.controllers.trajectory import Waypoint
from ulna_control.stepped import SteppedRobot
from ulna_core import CommandRefused, load_robot

JOINT = "joint_pd_compensated"


def tcp_path(arm):
    move = arm.manager.motion.controller
    return np.array([arm.tcp.position for _ in arm.ticks(move.spline.duration + 0.3)])


def block(arm, joint):
    """Clamp a joint where it is. Returns the call that frees it."""
    world = arm.hardware.world
    losses, index = world.model.dof_frictionloss, world.velocity_index[joint]
    before, losses[index] = losses[index], 50.0
    return lambda: losses.put(index, before)


@pytest.mark.parametrize(("robot", "speed"), [("so101", 0.1), ("so101", 0.3), ("arm6", 0.2)])
def test_a_line_is_straight_and_at_its_speed(robot, speed, figure):
    arm, worst = SteppedRobot.simulated(robot), 0.0
    for end in np.array([(0.2, 0.15, 0.18), (0.28, -0.12, 0.04)]):
        start = arm.tcp.position
        assert arm.commands.move_along(end, speed=speed) == ""
        path, way = tcp_path(arm), (end - start) / math.dist(start, end)
        worst = max(worst, np.linalg.norm(np.cross(path - start, way), axis=1).max())
        assert np.diff(path @ way).max() / 0.001 == pytest.approx(speed, rel=0.05)
        assert path[-1] == pytest.approx(end, abs=2e-4)
    assert figure("off the line, mm", 1e3 * worst) < 0.5


def test_an_arc_keeps_to_its_circle_and_a_line_to_its_orientation():
    arm = SteppedRobot.simulated()
    arm.commands.move_along((0.25, 0, 0.05), quaternion=(0, 1, 0, 0), speed=0.2)
    tcp_path(arm)
    assert arm.tcp.rotation[2, 2] == pytest.approx(-1, abs=0.002)
    arm.commands.move_along((0.2, -0.05, 0.05), via=(0.2, 0.05, 0.05), speed=0.15)
    path = tcp_path(arm)
    assert np.linalg.norm(path - (0.2, 0, 0.05), axis=1) == pytest.approx(0.05, abs=5e-4)
    assert path[:, 0].min() == pytest.approx(0.15, abs=1e-3)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"position": (0.8, 0, 0.1)}, "cannot follow this path beyond"),
        ({"position": (0.3, 0, -0.03)}, "would hit table"),
        ({"position": (0.3, 0, 0.1), "speed": 0.0}, "speed must be"),
        ({"position": (0.3, 0, 0.1), "via": (0.3, 0, 0.1)}, "no arc"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused_whole(fields, cause):
    arm = SteppedRobot.simulated(scene="cube")
    answer = arm.runtime.execute(Command("arc" if "via" in fields else "line", **fields))
    assert answer.result == "refused" and cause in answer.reason
    assert arm.manager.motion.source == "hold"


def test_a_trajectory_for_some_joints_leaves_the_others_running():
    arm = SteppedRobot.simulated(mode=JOINT)
    arm.commands.trajectory(["shoulder_pan", "elbow_flex"], [Waypoint(2.0, (1.0, 0.0))])
    arm.run(0.5)
    arm.commands.trajectory(["gripper"], [Waypoint(0.5, (1.2,))])
    arm.run(0.2)
    arm.commands.trajectory(["elbow_flex"], [Waypoint(0.5, (0.2,))])
    assert arm.run(1.3).position[[0, 2, 5]] == pytest.approx([1.0, 0.2, 1.2], abs=0.003)


def test_only_a_rushed_piece_is_slowed():
    arm = SteppedRobot.simulated(mode=JOINT)
    points = [Waypoint(0.02, (0.93,)), Waypoint(1.0, (0.5,)), Waypoint(2.0, (0.0,))]
    assert "slowed" in arm.commands.trajectory(["shoulder_pan"], points)
    pan = np.array([state.position[0] for state in arm.ticks(2.5)])
    assert (pan.max(), pan[-1]) == pytest.approx((0.93, 0.0), abs=0.02)
    assert np.abs(np.diff(pan)).max() < 4.05e-3


def test_a_long_trajectory_is_checked_whole_as_lists_or_arrays():
    arm, times = SteppedRobot.simulated(mode=JOINT), np.linspace(0.01, 100, 10_000)
    points = arm.robot.home + 0.2 * (1 - np.cos(times))[:, None]
    for rows in (points, points.tolist()):
        assert arm.commands.follow(arm.robot.names, times, rows) == ""
        rows[7000][2] = 95.0
        with pytest.raises(CommandRefused, match=r"point 7000: elbow_flex .* not degrees"):
            arm.commands.follow(arm.robot.names, times, rows)
        points[7000] = (points[6999] + points[7001]) / 2


def test_a_continuous_joint_takes_the_short_way_and_a_lap_stays_a_lap(tmp_path):
    (tmp_path / "table.urdf").write_text(
        '<robot><link name="base"/><link name="top"><inertial><mass value="1"/>'
        '<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>'
        '<joint name="turn" type="continuous"><parent link="base"/><child link="top"/>'
        '<axis xyz="0 0 1"/><limit effort="5" velocity="4"/></joint></robot>'
    )
    (tmp_path / "table.yaml").write_text("urdf: table.urdf\njoints: {turn: {home: 3.0}}")
    arm = SteppedRobot.simulated(load_robot(tmp_path / "table.yaml"), JOINT)
    assert arm.commands.target_joints(["turn"], [-3.0]) == ""
    assert arm.run(0.5).position[0] == pytest.approx(math.tau - 3.0, abs=1e-3)
    lap = [Waypoint(t, (q,)) for t, q in ((0.5, -3.1), (1.5, -1), (2.5, 1), (3.5, 3.1))]
    assert arm.commands.trajectory(["turn"], lap) == ""
    assert arm.run(4).position[0] == pytest.approx(math.tau + 3.1, abs=1e-3)


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_a_stop_at_full_speed_brakes_and_stays(plant, figure):
    arm = SteppedRobot.simulated(mode=JOINT, plant=plant)
    arm.commands.target_joints(["shoulder_pan"], [-1.5])
    arm.run(1.2)
    arm.commands.target_joints(["shoulder_pan"], [1.9])
    at_stop = arm.run(0.5)
    arm.manager.stop()
    on = np.degrees([state.position[0] - at_stop.position[0] for state in arm.ticks(1)])
    assert (
        at_stop.velocity[0] > 3.5 and figure("overrun, degrees", on.max()) < 35
    )  # a servo has its own ramp
    assert figure("run back, degrees", on.max() - on[-1]) < 1


@pytest.mark.parametrize("mode", [JOINT, "joint_pd_raw"])
def test_stops_in_a_move_do_not_let_an_unknown_load_sink(mode, figure):
    arm = SteppedRobot.simulated(mode=mode, plant="servo", payload=0.1)
    arm.commands.forward_positions([0, 0, -0.3, 0, 0, 0.5])
    arm.run(2)
    height = arm.tcp.position[2]
    for side in (1, -1, 1):
        arm.commands.target_joints(["shoulder_pan"], [1.5 * side])
        arm.run(0.25)
        for change in (arm.manager.stop, arm.manager.enable):
            change()
            arm.run(0.6)
    assert abs(figure("sunk, mm", 1e3 * (height - arm.tcp.position[2]))) < 5


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_a_blocked_trajectory_says_so_and_resumes_gently(plant, figure):
    arm = SteppedRobot.simulated(mode=JOINT, plant=plant)
    arm.commands.trajectory(["shoulder_pan"], [Waypoint(4.0, (0.8,))])
    arm.run(1.4)
    free = block(arm, 0)
    arm.run(1.2)
    assert arm.runtime.status().blocked == "shoulder_pan does not follow"
    free()
    assert figure("fastest, rad/s", max(state.velocity[0] for state in arm.ticks(4))) < 1.2
    assert arm.state.position[0] == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("plant", ["torque", "servo"])
def test_a_stop_ends_a_push_and_keeps_the_load(plant, figure):
    arm = SteppedRobot.simulated(mode=JOINT, plant=plant, payload=0.1)
    arm.run(1.5)
    here, free = arm.tcp.position, block(arm, 1)
    arm.commands.target_joints(["shoulder_lift"], [-0.15])
    arm.run(1)
    arm.manager.stop()
    arm.run(0.5)
    free()
    arm.run(1)
    assert figure("moved when freed, mm", 1e3 * math.dist(here, arm.tcp.position)) < 5


def test_a_line_waits_for_late_state_and_is_still_straight():
    arm, end = SteppedRobot.simulated(), np.array((0.2, -0.2, 0.05))
    start, read, path = arm.tcp.position, arm.hardware.read, []
    arm.commands.move_along(end, speed=0.3)
    arm.hardware.stale_after = 0.5
    for age, seconds in ((0.0, 0.2), (0.05, 0.4), (0.0, 1.5)):
        arm.hardware.read = lambda age=age: replace(read(), age=age)
        path += [arm.tcp.position for _ in arm.ticks(seconds)]
    way = (end - start) / math.dist(start, end)
    assert np.linalg.norm(np.cross(path - start, way), axis=1).max() < 0.002
    assert path[-1] == pytest.approx(end, abs=2e-4)
