"""Recording, replay and export, through real processes."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("rosbags")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from rosbags.highlevel import AnyReader

from arm_live_scenarios import patient_robot
from browser import missing
from headsets import SocketHeadset
from pilot import Pilot
from processes import ULNA, free_port, wait_for
from ulna_bringup.plan import make_plan
from ulna_client import Refused, Robot
from ulna_core import ConfigError, load_robot
from ulna_core.files import read_yaml
from ulna_core.ros import messages, qos
from ulna_data import episodes
from ulna_data.export import export
from ulna_data.recording import Manifest
from ulna_data.run import Run

SMALL_CAMERAS = """
extends: so101
cameras:
  wrist: {width: 160, height: 120, rate: 10}
  overhead: {width: 160, height: 120, rate: 10}
"""


def episode_status(ros, prefix="/"):
    heard = ros.listen(DiagnosticStatus, f"{prefix}episode/status", qos.LATCHED)
    return lambda: messages.diagnostic_values(wait_for(lambda: heard)[-1])


def outcomes(folder):
    return [episode.outcome.value for episode in episodes.load(folder)]


def reach_out(arm):
    arm.wait_for_status(state="active")
    arm.send("target_point", PointStamped(point=Point(x=0.25, y=0.05, z=0.15)))
    arm.wait_for_tcp((0.25, 0.05, 0.15), 0.02)


def assert_ends_parked(bag):
    assert Manifest.load(bag).state == "closed"
    with AnyReader([bag]) as reader:
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    robot = load_robot("so101")
    for index in robot.arm:
        assert last["/joint_states"].position[index] == pytest.approx(robot.rest[index], abs=0.15)
    assert messages.diagnostic_values(last["/status"])["state"] == "inactive"


def test_each_robot_gets_a_new_folder(tmp_path):
    plan = make_plan("sim", {"record": str(tmp_path), "namespace": "left,right"})
    folders = [node.parameters["folder"] for node in plan.nodes if node.executable == "recorder"]
    assert folders == [str(tmp_path / "left"), str(tmp_path / "right")]
    (tmp_path / "mine.txt").touch()
    with pytest.raises(ConfigError, match="already exists"):
        make_plan("sim", {"record": str(tmp_path)})


def test_ulna_record_takes_a_running_robot_and_leaves_its_targets_alone(ros, tmp_path):
    ros.launch("sim", namespace="left", plant="servo")
    arm, bag = ros.robot("left"), tmp_path / "bag"
    recorder = ros.start(*ULNA, "record", "-o", bag, "--namespace", "left", "--task", "1e3")
    recorder.wait_for_output("ulna: ready")
    assert arm.call("episode/start").message == "recording episode 1"
    heard = arm.wait_for_states(120)
    readers = ros.node.get_subscriber_names_and_types_by_node("recorder", "/left")
    assert not [name for name, _ in readers if "target_" in name]
    assert arm.call("episode/keep").success and not arm.call("episode/keep").success
    assert recorder.stop() == 0 and "episodes kept: 1" in recorder.output

    with AnyReader([bag]) as reader:  # with nothing but the definitions inside the bag
        decoded = [
            (connection.topic, reader.deserialize(data, connection.msgtype))
            for connection, _, data in reader.messages()
        ]
        assert all(connection.digest.startswith("RIHS01_") for connection in reader.connections)
    stamps = {messages.nanoseconds(m.header.stamp) for t, m in decoded if t == "/left/joint_states"}
    assert {messages.nanoseconds(state.header.stamp) for state in heard[:100]} <= stamps
    assert {"/left/robot_description", "/left/status"} <= {topic for topic, _ in decoded}
    assert load_robot(bag / "robot.yaml").joints == load_robot("so101").joints
    assert read_yaml(bag / "settings.yaml")["controller_manager"]["hardware.plant"] == "servo"
    assert episodes.load(bag)[0].task == "1e3"


def test_a_killed_recorder_comes_back_and_the_numbering_goes_on(ros, tmp_path):
    launch = ros.launch("sim", record=tmp_path / "bag", task="first")
    arm, status = ros.robot(), episode_status(ros)
    assert ros.set_parameter("/recorder", "task", "second").successful
    for _ in range(3):
        assert arm.call("episode/start").success
        arm.wait_for_states(30)
        assert arm.call("episode/keep").success
    assert arm.call("episode/start").success
    arm.wait_for_states(60)
    launch.child("recorder_node").kill()
    launch.wait_for_output("episode 4 is incomplete")
    wait_for(lambda: status()["number"] == "5")
    assert (status()["state"], status()["kept"], status()["task"]) == ("idle", "3", "second")
    arm.wait_for_states(60)
    assert launch.stop() == 0 and "Traceback" not in launch.output
    assert outcomes(tmp_path / "bag") == ["kept", "kept", "kept", "incomplete"]
    done = export(Run(tmp_path / "bag"), tmp_path / "out")
    assert [episode.number for episode in done.episodes] == [1, 2, 3]


@pytest.mark.parametrize("on_ros", [True, False])
def test_a_stall_or_a_lost_folder_is_never_answered_kept(ros, tmp_path, on_ros):
    bag = tmp_path / "bag"
    launch = ros.launch("sim", record=bag, ros=on_ros)
    recorder = launch.child("recorder_node") if on_ros else psutil.Process(launch.popen.pid)
    with Robot(f"ws://127.0.0.1:{launch.given['port']}") as robot:
        robot.start_episode()
        recorder.suspend()
        time.sleep(4)  # the fault itself
        recorder.resume()
        launch.wait_for_output("recorder: ")
    with Robot(f"ws://127.0.0.1:{launch.given['port']}") as robot:
        with pytest.raises(Refused, match="episode 1 is not kept"):
            robot.keep_episode()
        robot.start_episode()
        shutil.rmtree(bag)
        with pytest.raises(Refused, match="deleted"):
            robot.keep_episode()
        wait_for(lambda: (bag / "robot.yaml").exists())
        robot.start_episode()
        robot.sleep(0.2)
        robot.keep_episode()
    assert launch.stop() == 0 and outcomes(bag) == ["kept"]
    assert {"/robot_description", "/tf_static", "/tf"} <= Run(bag).bag.contents.counts.keys()


def test_the_parking_is_recorded_although_the_launcher_is_killed(ros, tmp_path):
    given = {"hardware_type": "feetech", "emulate": True, "enable": True}
    launch = ros.launch("hardware", robot=patient_robot(tmp_path), record=tmp_path / "bag", **given)
    reach_out(ros.robot())
    launch.stop(signal.SIGKILL)
    launch.wait_for_output("recorded to")
    assert_ends_parked(tmp_path / "bag")


def test_a_resumed_recording_goes_on_with_the_numbers_and_the_task(ros, tmp_path):
    for given in ({"task": "stack"}, {"resume": "true"}):
        launch = ros.launch("sim", record=tmp_path / "bag", **given)
        with Robot(f"ws://127.0.0.1:{launch.given['port']}") as robot:
            robot.start_episode()
            robot.keep_episode()
        assert launch.stop() == 0
    listed = episodes.load(tmp_path / "bag")
    assert [(episode.number, episode.task) for episode in listed] == [(1, "stack"), (2, "stack")]

    ros.launch("sim", robot="arm6")
    refused = ros.start(*ULNA, "record", "-o", tmp_path / "bag", "--resume")
    assert refused.wait() != 0 and "this robot is arm6" in refused.output
    assert "nothing was added" in refused.output and "recorded to" not in refused.output


def test_a_full_disk_is_reported_and_the_launch_goes_on(ros, tmp_path):
    """The launch has a small file system of its own, which the test fills and empties."""
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("unshare cannot mount a file system here")
    words = (f"record:={disk}/bag", f"port:={free_port()}", "meshes:=false")
    launch = ros.start(*mounted, *ULNA, "sim", *words)
    launch.wait_for_output("ulna: ready")
    seen = Path(f"/proc/{launch.popen.pid}/root{disk}")
    arm, status = ros.robot(), episode_status(ros)
    assert arm.call("episode/start").success
    with pytest.raises(OSError, match="No space"):
        (seen / "filler").write_bytes(bytes(32 * 2**20))
    launch.wait_for_output("No space left on device")
    wait_for(lambda: "No space" in status()["error"])
    assert "make room" in arm.call("episode/keep").message
    (seen / "filler").unlink()
    wait_for(lambda: arm.call("episode/start").success)
    assert outcomes(seen / "bag") == ["incomplete", "recording"]
    assert launch.stop() == 0 and "Traceback" not in launch.output


@pytest.mark.timeout(900)
def test_headset_episodes_are_exported_and_their_actions_lift_the_cube(ros, tmp_path, figure):
    pytest.importorskip("av")
    (tmp_path / "arm.yaml").write_text(SMALL_CAMERAS)
    bag, dataset, task = tmp_path / "bag", tmp_path / "dataset", "Lift the cube"
    given = {"robot": tmp_path / "arm.yaml", "scene": "cube", "cameras": True, "teleop": True}
    launch = ros.launch("sim", record=bag, task=task, **given)
    if "cameras: off" in launch.output:
        missing("OpenGL", "apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")
    arm = ros.robot()
    with SocketHeadset(launch.given["teleop_port"]) as headset:
        pilot = Pilot(ros, headset, arm)
        for number in (1, 2, 3):
            pilot.start_episode()
            if number == 2:
                pilot.discard_episode()
                continue
            pilot.pick_cube()
            pilot.keep_episode()
            pilot.let_go()
            assert arm.call("sim/reset").success
            wait_for(lambda: pilot.where("cube")[2] < 0.015)
    assert launch.stop() == 0
    assert outcomes(bag) == ["kept", "discarded", "kept"]

    exporting = ros.start(*ULNA, "export", bag, "-o", dataset)
    url = f"ws://127.0.0.1:{ros.launch('sim', scene='cube').given['port']}"
    assert exporting.popen.wait(240) == 0
    info = json.loads((dataset / "meta/info.json").read_text())
    assert info["total_episodes"] == 2 and len(list(dataset.rglob("*.mp4"))) == 4
    with Robot(url, timeout=60) as robot:

        def height():
            return next(box.position[2] for box in robot.scene() if box.name == "cube")

        for index in (0, 1):
            robot.reset()
            wait_for(lambda: robot.scene() and height() < 0.015)
            before = height()
            replay = ros.start(*ULNA, "replay", dataset, "--episode", index, "--url", url)
            assert replay.popen.wait(240) == 0
            assert figure("cube lifted, m", height() - before) > 0.04
