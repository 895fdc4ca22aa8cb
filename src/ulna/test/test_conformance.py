"""One script on every host: in simulation, and on the emulated bus."""

import math
import os
from contextlib import ExitStack, contextmanager

import pytest

import ulna
from processes import ULNA, Process, free_port
from ulna_client import Lifecycle
from ulna_data.export import export
from ulna_data.run import Run

POINT = (0.25, 0.05, 0.15)
PATIENCE = 60.0


@contextmanager
def started(host, kind, **given):
    given |= {"scene": "cube", "meshes": False}
    given |= {"hardware_type": "feetech", "emulate": True} if kind == "hardware" else {}
    if host == "caller":
        with (ulna.simulate if kind == "sim" else ulna.open_hardware)(**given) as robot:
            yield robot
        return
    with ExitStack() as stack:
        environ = os.environ
        if host == "ros":
            pytest.importorskip("rclpy")
            from ros_domain import Domain

            environ = stack.enter_context(Domain()).environ
        given |= {"ros": host == "ros", "port": free_port()}
        launch = Process([*ULNA, kind, *(f"{k}:={v}" for k, v in given.items())], environ)
        stack.callback(lambda: print(launch.output))
        stack.callback(launch.stop)
        launch.wait_for_output("ulna: ready")
        assert ("as ROS 2 nodes" if host == "ros" else "as one process") in launch.output.split(
            "\n"
        )[0]
        yield stack.enter_context(ulna.connect(f"ws://127.0.0.1:{given['port']}", timeout=PATIENCE))


@pytest.fixture(
    scope="module",
    params=[
        f"{host} {kind}" for host in ("caller", "process", "ros") for kind in ("sim", "hardware")
    ],
)
def launched(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    small = "{width: 96, height: 64, rate: 15}"
    (folder / "robot.yaml").write_text(
        f"extends: so101\nname: so101\ncameras: {{wrist: {small}, overhead: {small}}}"
    )
    given = {"robot": folder / "robot.yaml", "cameras": True, "record": folder / "bag"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ULNA_HOME", str(folder / "home"))
        with started(*request.param.split(), **given) as robot:
            yield robot, folder / "bag"


@pytest.fixture
def robot(launched):
    robot = launched[0]
    robot.enable()
    robot.set_mode("joint_pd_compensated")
    robot.home()
    assert robot.wait_until_reached(robot.description().home, 0.03, PATIENCE)
    return robot


def until(robot, condition):
    assert robot.wait_until(condition, PATIENCE), robot.status()


def test_it_is_the_clients_robot_and_describes_itself(robot):
    arm = robot.description()
    assert type(robot) is ulna.Robot
    assert (arm.name, arm.dof, arm.gripper, robot.namespaces) == ("so101", 6, "gripper", [""])
    until(robot, lambda _: robot.description().cameras == ("overhead", "wrist"))
    assert arm.simulated == robot.status().simulated
    assert robot.connection().streaming and robot.ping() > 0


def test_the_tcp_reaches_a_point(robot):
    robot.set_mode("task_pd_compensated")
    assert robot.move_tcp(POINT).result == "accepted"
    assert robot.wait_for_tcp(POINT, timeout=PATIENCE)
    assert robot.state().target == pytest.approx(POINT)


def test_joints_follow_a_target_and_a_trajectory(robot):
    robot.move_to({"shoulder_pan": 0.3})
    assert robot.wait_until_reached({"shoulder_pan": 0.3}, timeout=PATIENCE)
    robot.follow([(0.3, {"shoulder_pan": 0.1}), (0.6, {"shoulder_pan": -0.2})])
    assert robot.wait_until_reached({"shoulder_pan": -0.2}, timeout=PATIENCE)
    until(robot, lambda state: state.reference[0] == pytest.approx(-0.2))


def test_refusals_are_the_same_errors(robot):
    assert robot.move_to({"gripper": 1.9}).result == "clamped"
    for call, cause in (
        (lambda: robot.move_to({"elbow": 0.0}), "did you mean 'elbow_flex'"),
        (lambda: robot.move_to({"elbow_flex": 45.0}), "radians, not degrees"),
        (lambda: robot.move_tcp(POINT), "set the mode to task_pd"),
        (lambda: robot.set_mode("fast"), "unknown mode"),
        (lambda: robot.camera("side"), "unknown camera"),
        (lambda: robot.home(robot=3), "unknown robot"),
        (lambda: robot.sleep(-1), "not negative"),
        (robot.engage_leader, "launch with leader_port"),
        (robot.keep_episode, "no episode is running"),
        (lambda: robot.send(ulna.Command("override")).result(PATIENCE), "op must be one of"),
    ):
        with pytest.raises(ulna.Refused, match=cause):
            call()


def test_a_stop_says_why_nothing_may_command_until_enable(robot):
    before = robot.status().enabled_at
    robot.stop()
    until(robot, lambda state: not state.status.can_command)
    with pytest.raises(ulna.Refused) as refusal:
        robot.home()
    assert (robot.status().lifecycle, robot.status().reason) == ("stopped", str(refusal.value))
    robot.enable()
    until(robot, lambda state: state.status.can_command)
    assert robot.status().reason == "" and robot.status().enabled_at > before


def test_sleep_lets_the_robots_time_pass(robot):
    start = robot.state().time
    robot.sleep(0.3)
    until(robot, lambda state: state.time - start >= 0.3)


def test_the_cameras_and_the_scene_show_the_cube(robot):
    until(robot, lambda _: {"table", "cube"} <= {box.name for box in robot.scene()})
    red, green, _ = robot.camera("overhead").array().astype(int).transpose(2, 0, 1)
    assert red.shape == (64, 96) and (red > green + 60).any()


def test_only_a_simulation_resets(robot):
    if not robot.description().simulated:
        with pytest.raises(ulna.Refused, match="for simulations"):
            robot.reset()
        return

    def cube_after(seed):
        robot.reset(seed=seed)
        robot.sleep(0.5)
        return next(box.position for box in robot.scene() if box.name == "cube")

    first, other, again = map(cube_after, (1, 2, 1))
    assert math.dist(first, again) < 1e-4 < 1e-3 < math.dist(first, other)


def test_a_kept_episode_exports(robot, launched, tmp_path):
    robot.start_episode("Turn left")
    until(robot, lambda _: robot.episode().recording)
    robot.follow([(0.8, {"shoulder_pan": 0.4})])
    assert robot.wait_until_reached({"shoulder_pan": 0.4}, timeout=PATIENCE)
    assert robot.keep_episode().reason == "kept episode 1"
    run = Run(launched[1])
    wanted = {"joint_states", "joint_commands", "tcp_pose", "active_target", "status"}
    wanted |= {"robot_description", "sim/scene_state", "command_results", "episode/status"}
    wanted |= {"wrist_camera/camera_info", "wrist_camera/image_raw/compressed"}
    assert {f"/{topic}" for topic in wanted} <= run.bag.contents.topics.keys()
    (episode,) = export(run, tmp_path / "dataset", fps=10).episodes
    assert (episode.task, episode.simulated) == ("Turn left", robot.description().simulated)
    assert episode.frames >= 7 and episode.uncommanded_frames == 0
    assert run.cameras == ["overhead", "wrist"] and run.robot.name == "so101"


def test_disable_parks_and_releases(robot):
    robot.disable()
    until(robot, lambda state: state.status.lifecycle is Lifecycle.INACTIVE)
    assert robot.state().q[:3] == pytest.approx(robot.description().rest[:3], abs=0.2)
