"""Ulna as a guest in the user's process."""

import asyncio
import gc
import json
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import ulna
from processes import ROOT, TIMEOUT, free_port, wait_for
from ulna_client.policy import Runner
from ulna_data.export import export
from ulna_data.lerobot.actions import read_episode
from ulna_data.recorder import Recorder
from ulna_data.run import Run
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_sim.cameras.renderer import CameraRenderer

POINT = (0.25, 0.05, 0.15)


@pytest.fixture
def small(tmp_path):
    """The SO-101 with one small camera."""
    text = "extends: so101\nname: so101\ncameras: {overhead: null, wrist: {width: 64, height: 48}}"
    (tmp_path / "small.yaml").write_text(text)
    return tmp_path / "small.yaml"


class Sway(ulna.Controller):
    def update(self, state, reference, dt):
        return ulna.JointCommand(self.robot.home + 0.1 * np.sin(state.time))


def handlers():
    return {number: signal.getsignal(number) for number in signal.valid_signals()}


def python(script, *arguments):
    command = (sys.executable, "-c", script, *map(str, arguments))
    done = subprocess.run(command, capture_output=True, text=True, timeout=4 * TIMEOUT)
    assert done.returncode == 0, done.stderr
    return done


def test_a_stepped_run_repeats_bit_for_bit_and_records_the_same_bag(small, tmp_path):
    def run(folder):
        given = {"scene": "cube", "plant": "servo", "seed": 3, "cameras": True, "record": folder}
        with ulna.simulate(small, meshes=False, **given) as robot:
            robot.start_episode("Reach")
            robot.move_tcp(POINT)
            assert robot.wait_for_tcp(POINT, tol=0.01)
            robot.sleep(0.2)
            robot.keep_episode()
            seen = robot.state(), robot.scene(), robot.camera("wrist")
        topics = set(Run(folder).bag.contents.topics) - {"/episode/status"}  # it names the folder
        return seen, list(Run(folder).bag.messages(topics))

    first = run(tmp_path / "first")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run, tmp_path / "second").result() == first
    assert len(first[1]) > 200


def test_time_passes_only_while_the_script_waits():
    with ulna.simulate() as robot:
        robot.move_tcp(POINT)
        assert (robot.state().time, robot.state().age) == (0, 0)
        robot.sleep(0.25)
        for _ in range(3):
            robot.sleep(1 / 30)
        assert robot.state().time == pytest.approx(0.35, abs=1e-5)
        assert not robot.wait_until(lambda _: False, timeout=0.1)
        assert robot.state().time == pytest.approx(0.45, abs=1e-5)
        robot.pause()
        assert not robot.wait_until(lambda state: state.time > 0.5, timeout=1)
    with pytest.raises(ulna.Disconnected, match="closed"):
        robot.sleep(1)


def test_a_camera_needs_no_argument(small):
    with ulna.simulate(small, scene="cube", meshes=False) as robot:
        before = robot.camera("wrist").array()
        robot.move_tcp(POINT)
        robot.sleep(0.5)
        assert before.shape == (48, 64, 3) and (robot.camera("wrist").array() != before).any()


def test_a_reset_between_episodes_shows_in_neither(tmp_path):
    for resume in (False, True):
        with ulna.simulate(record=tmp_path / "bag", resume=resume, meshes=False) as robot:
            for _ in range(2):
                robot.reset()
                robot.start_episode("Reach")
                robot.move_tcp(POINT)
                robot.sleep(1.0)
                robot.keep_episode()
    done = export(Run(tmp_path / "bag"), tmp_path / "dataset", fps=10)
    assert done.warnings == [] and [each.frames for each in done.episodes] == [10] * 4
    for index in range(4):
        first, *_, last = read_episode(tmp_path / "dataset", index, "observation.state")[1]
        assert (first.value[0], last.value[0]) == pytest.approx((0, -0.232), abs=0.002)


def test_a_policy_runs_in_simulated_time():
    class Turn:
        def act(self, observation):
            return {"shoulder_pan": 0.3} if observation.time < 2 else None

    with ulna.simulate(mode="joint_pd_compensated") as robot:
        assert Runner(robot, Turn(), rate=10).run().actions == 20
        assert robot.state().q[0] == pytest.approx(0.3, abs=0.002)


def test_several_robots_share_one_clock():
    with ulna.simulate(namespace=["left", "right"]) as robot:
        robot.move_tcp(POINT, robot="right")
        assert robot.wait_for_tcp(POINT, robot="right")
        left, right = robot.state("left"), robot.state("right")
        assert left.time == right.time and left.q == pytest.approx(
            robot.description().home, abs=1e-3
        )


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"plnt": "servo"}, "did you mean 'plant'"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"mode": "custom"}, "not on offer"),
        ({"speed": 2}, "no speed"),
        ({"ros": True}, "without ROS"),
        ({"sim_node": True}, "needs ROS 2"),
        ({"controller": dict}, "subclass of ulna.Controller"),
    ],
)
def test_a_bad_argument_is_named(given, cause):
    with pytest.raises(ulna.ConfigError, match=cause):
        ulna.simulate(**given)


def test_it_takes_no_signal_handler_and_leaves_no_thread(small):
    before, threads, interval = handlers(), set(threading.enumerate()), sys.getswitchinterval()
    with ulna.simulate(controller=Sway) as robot:
        robot.sleep(0.1)
        assert robot.status().source == "custom" and handlers() == before
    given = {"emulate": True, "enable": True, "controller": Sway, "port": free_port()}
    with ulna.open_hardware("feetech", **given) as robot:
        assert robot.status().can_command and handlers() == before
        with ulna.connect(f"ws://127.0.0.1:{given['port']}", timeout=TIMEOUT) as remote:
            assert not remote.description().simulated
    assert robot.status(timeout=0).lifecycle == "inactive" and sys.getswitchinterval() == interval
    del robot
    gc.collect()
    wait_for(lambda: set(threading.enumerate()) <= threads, "its threads to end")


def test_it_works_inside_a_running_event_loop_as_in_a_notebook():
    async def cell():
        with ulna.simulate(port=free_port()) as robot:
            robot.move_tcp(POINT)
            return robot.wait_for_tcp(POINT)

    assert asyncio.run(cell())


def test_an_arm_that_a_script_forgets_is_parked_as_python_exits(tmp_path):
    script = """
import sys, ulna
robot = ulna.open_hardware("feetech", emulate=True, enable=True, record=sys.argv[1], meshes=False)
robot.home()
assert robot.wait_until(lambda state: state.q[1] > -1.4, 60)
"""
    python(script, tmp_path / "bag")
    run = Run(tmp_path / "bag")
    assert [*run.positions("joint_states")][-1].value[1] < -1.6
    assert "parking" in [sample.value.lifecycle for sample in run.statuses()]


def test_a_stuck_camera_and_a_stuck_disk_do_not_hold_up_the_loop(small, tmp_path, monkeypatch):
    stuck, freed = {"camera": threading.Event(), "disk": threading.Event()}, threading.Event()

    def stick(kind, name, which):
        original = getattr(kind, name)

        def wait(*arguments):
            stuck[which].set()
            freed.wait()
            return original(*arguments)

        monkeypatch.setattr(kind, name, wait)

    given = {"robot": small, "emulate": True, "cameras": True, "record": tmp_path / "bag"}
    with ulna.open_hardware("feetech", enable=True, meshes=False, **given) as robot:
        try:
            stick(CameraRenderer, "jpeg", "camera")
            stick(Recorder, "write", "disk")
            assert all(event.wait(TIMEOUT) for event in stuck.values())
            robot.home()
            assert robot.wait_until(lambda state: state.q[1] > -1.4, TIMEOUT)
        finally:
            freed.set()


def test_simulating_needs_no_ros_and_no_posix_name(small, tmp_path):
    script = """
import json, signal, socket, sys
import asyncio, multiprocessing, subprocess, uuid  # Python's own modules know their platform
for name in ("fcntl", "termios", "tty", "pty", "rclpy"):
    sys.modules[name] = None
del signal.SIGHUP, signal.SIGALRM, signal.setitimer, socket.AF_UNIX
import ulna, ulna_bringup.launcher, ulna_bringup.local.real_time, ulna_teleop.component
with ulna.simulate(sys.argv[1], scene="cube", record=sys.argv[2]) as robot:
    robot.start_episode()
    robot.move_tcp((0.25, 0.05, 0.15))
    print(json.dumps([robot.wait_for_tcp((0.25, 0.05, 0.15)), robot.keep_episode().reason]))
with ulna.open_hardware("feetech", emulate=True, enable=True) as robot:
    assert robot.status().can_command
"""
    printed = python(script, small, tmp_path / "bag").stdout.splitlines()
    assert [True, "kept episode 1"] in [json.loads(line) for line in printed if line[0] == "["]


def test_the_example_and_the_manuals_script_run(capsys):
    example = runpy.run_path(ROOT / "examples/three_hosts.py")
    with example["HOSTS"]["simulate"]() as robot:
        example["trace_a_rectangle"](robot)
    assert capsys.readouterr().out.count(" 0.0 mm off") == 4
    script = {}
    exec((ROOT / "docs/python.md").read_text().split("```")[1].removeprefix("python"), script)
    assert script["picture"].shape == (480, 640, 3)


def test_ctrl_c_while_it_parks_waits_for_the_parking():
    robot = ulna.open_hardware("feetech", emulate=True, enable=True)
    robot.home()
    assert robot.wait_until(lambda state: state.q[1] > -1.0, TIMEOUT)

    def interrupt():
        wait_for(lambda: robot.status(timeout=0).lifecycle == "parking")
        signal.raise_signal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt)
        robot.close()
    assert not robot.status(timeout=0).powered


def test_when_one_arms_loop_dies_the_other_parks_and_the_script_is_told(monkeypatch):
    with ulna.open_hardware("feetech", emulate=True, enable=True, namespace=["a", "b"]) as robot:
        read, doomed = ServoArm.read, []

        def read_or_die(arm):
            doomed[:] = doomed or [arm]
            return 1 / 0 if arm is doomed[0] else read(arm)

        monkeypatch.setattr(ServoArm, "read", read_or_die)
        with pytest.raises(ulna.Disconnected, match="ZeroDivisionError"):
            for _ in robot.states():
                pass

    def released(name):
        with suppress(ulna.Disconnected):
            return not robot.status(name, timeout=0).powered

    assert {released("a"), released("b")} == {True, None}
