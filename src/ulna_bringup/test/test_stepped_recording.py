"""Recordings of the stepped simulation: what they hold, and that a replay reproduces them."""

import math

import numpy as np
import pytest

pytest.importorskip("av")
pytest.importorskip("pyarrow")

import pyarrow.parquet as pq
from rosbags.highlevel import AnyReader

import ulna
from ulna_bringup.cli import main
from ulna_client.policy.stream import GoalStream
from ulna_client.records import environment_state
from ulna_core import load_robot
from ulna_core.geometry import Pose, rotation_from_quaternion
from ulna_core.model import Model
from ulna_core.scene_file import load_scene
from ulna_data import journal, merge
from ulna_data.bag.storage import ALWAYS
from ulna_data.comparison import compare
from ulna_data.component import RecorderComponent
from ulna_data.export import export
from ulna_data.lerobot import actions
from ulna_data.playback import BagTransport
from ulna_data.replay import play
from ulna_data.run import Run


def wave(robot, seconds=2.0):
    """Joint goals at 30 Hz, as a policy sends them."""
    description = robot.description()
    for frame in range(round(30 * seconds)):
        share = (1 - math.cos(math.pi * min(frame / 40, 1))) / 2
        goal = np.add(description.home, np.multiply(share, [0.5, 0.4, -0.5, -0.3, 0.6, 0.3]))
        robot.move_to(dict(zip(description.joint_names, goal.tolist(), strict=True)))
        robot.sleep(1 / 30)


def record(folder, **arguments):
    with ulna.simulate(record=folder, meshes=False, **arguments) as robot:
        robot.sleep(0.5)
        robot.start_episode("wave")
        wave(robot)
        robot.keep_episode()
    return Run(folder)


@pytest.mark.parametrize(
    ("plant", "mode", "other"),
    [
        ("servo", "position", "joint_pd_compensated"),
        ("servo", "joint_pd_compensated", "position"),
        ("torque", "joint_pd_raw", "task_pd_compensated"),
        ("torque", "joint_pd_compensated", "joint_pd_raw"),
    ],
)
def test_a_replayed_export_reproduces_its_recording(tmp_path, figure, plant, mode, other):
    first = record(tmp_path / "first", plant=plant, mode=mode)
    export(first, tmp_path / "out")
    with ulna.simulate(record=tmp_path / "again", meshes=False, plant=plant, mode=other) as robot:
        episode = actions.read_episode(tmp_path / "out", 0, "action")
        done = play(robot, GoalStream(robot), *episode, kind=actions.action_kind(tmp_path / "out"))
    result = compare((first, Run(tmp_path / "again")), (first.episode(1).window, ALWAYS))
    assert done.mode == mode and figure("TCP rms, mm", result.tcp.rms * 1e3) < 1.5


def test_the_bags_transforms_lead_from_the_world_to_the_tcp(tmp_path):
    placed = tmp_path / "placed.yaml"
    placed.write_text("extends: so101\nbase_pose: {xyz: [0.1, 0.2, 0.3], rpy: [0, 0, 1]}")
    for name in ("first", "second"):
        record(tmp_path / name, robot=placed, mode="joint_pd_raw", namespace="left")
        merge.append(tmp_path / name, tmp_path / "bag")
    frames, stamps, states = {}, [], {}
    with AnyReader([tmp_path / "bag"]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            if connection.topic in ("/tf", "/tf_static"):
                frames |= {each.child_frame_id: each for each in message.transforms}
                stamps.append(message.transforms[0].header.stamp)
            elif connection.topic == "/left/joint_states":
                states[message.header.stamp.sec, message.header.stamp.nanosec] = message.position
    robot, pose = load_robot(placed), Pose()
    assert frames.keys() == {f"left/{link}" for link in robot.urdf.links}
    link = f"left/{robot.tcp}"
    while link != "world":
        t, q = frames[link].transform.translation, frames[link].transform.rotation
        step = Pose(np.array((t.x, t.y, t.z)), rotation_from_quaternion((q.x, q.y, q.z, q.w)))
        pose, link = step @ pose, frames[link].header.frame_id
    wanted = robot.base_pose @ Model(robot).pose(states[stamps[-1].sec, stamps[-1].nanosec])
    assert pose.position == pytest.approx(wanted.position, abs=1e-9)
    assert pose.rotation == pytest.approx(wanted.rotation, abs=1e-9)
    assert len(stamps) == pytest.approx(2 * 2.5 * 30, abs=6)


def test_a_bag_stands_in_for_a_robot_at_any_moment(tmp_path):
    seen = {}
    with ulna.simulate(record=tmp_path / "bag", scene="cube", mode="joint_pd_raw") as robot:
        for second in (0.5, 1.0, 1.5):
            wave(robot, 0.5)
            seen[second] = robot.state()
        objects = [box.name for box in robot.scene()]
    (tmp_path / "bag" / "robot.yaml").unlink()  # as in a bag from `ros2 bag record`
    run = Run(tmp_path / "bag")
    run.robot = None
    bag = BagTransport(run)
    with ulna.Robot.over(bag) as played:
        for second in (1.5, 0.5, 1.0):
            bag.show(second)
            state = played.state(max_age=60)
            assert (state.q, state.tcp) == (seen[second].q, seen[second].tcp)
        assert state.mode == "joint_pd_raw" and [box.name for box in played.scene()] == objects
        with pytest.raises(ulna.Refused, match="recording"):
            played.home()


def test_ulna_show_plays_a_bag_on_the_viewer(tmp_path, monkeypatch):
    pytest.importorskip("viser")
    from ulna_viz.viewer.stage import Stage

    run, drawn, draw = record(tmp_path / "bag", mode="joint_pd_raw"), [], Stage.show

    def watch(stage, state, *more):
        draw(stage, state, *more)
        drawn.append(state.q)
        if len(set(drawn)) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Stage, "show", watch)
    assert main(["show", str(run.path), "--episode", "1", "--port", "0"]) == 130
    assert set(drawn) <= {tuple(sample.value) for sample in run.positions("joint_states")}


def test_a_scene_gives_its_task_objects_and_success_to_the_dataset(tmp_path):
    with ulna.simulate(record=tmp_path / "bag", scene="cube", meshes=False) as robot:
        for _ in range(2):
            robot.start_episode()
            robot.sleep(0.3)
            robot.keep_episode()
        robot.undo_episode()
        objects = environment_state(robot.scene())
    (episode,) = export(Run(tmp_path / "bag"), tmp_path / "out").episodes
    task = load_scene("cube", load_robot("so101")).settings.task
    assert (episode.number, episode.success, episode.action) == (1, False, "reference")
    assert episode.task == task != ""
    last = pq.read_table(tmp_path / "out/data")["observation.environment_state"][-1].as_py()
    assert last == pytest.approx(list(objects.values()), abs=1e-3)


def test_an_episode_that_overflowed_the_journal_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "BACKLOG", 50)
    with ulna.simulate(record=tmp_path / "bag", meshes=False) as robot:
        robot.start_episode()
        with monkeypatch.context() as patch:
            patch.setattr(RecorderComponent, "update", lambda _: None)
            robot.sleep(0.6)
        with pytest.raises(ulna.Refused, match=r"episode 1 is not kept.*too far behind"):
            robot.keep_episode()
        robot.start_episode()
        robot.sleep(0.6)
        robot.keep_episode()
    assert [each.outcome for each in Run(tmp_path / "bag").episodes] == ["incomplete", "kept"]
