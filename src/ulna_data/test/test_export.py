"""The LeRobot dataset, read back with pyarrow and PyAV, and by LeRobot itself."""

import json
import math

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("av")
pytest.importorskip("pyarrow")

import av
import pyarrow.parquet as pq

from sample_bags import (
    NAMES,
    SteppedRecorder,
    foreign_bag,
    merged,
    motion,
    shard,
    status,
    video,
    wave,
)
from ulna_core import UlnaError
from ulna_data import cli, merge
from ulna_data.export import export
from ulna_data.lerobot import actions
from ulna_data.lerobot.dataset import ENVIRONMENT
from ulna_data.lerobot.stats import RESERVOIR, Stats
from ulna_data.run import Run

WRIST = "observation.images.wrist"
IN_LEROBOT = """
import json, sys
from lerobot.datasets.lerobot_dataset import LeRobotDataset
dataset = LeRobotDataset("local/test", root=sys.argv[1])
keys = ("action", "observation.state", "intervention", "episode_index")
frames = [
    {key: frame[key].tolist() for key in keys}
    | {"task": frame["task"], "grey": 255 * frame[sys.argv[2]].mean().item()}
    for frame in (dataset[index] for index in range(len(dataset)))
]
mean = dataset.meta.stats["action"]["mean"].tolist()
dataset = LeRobotDataset("local/scene", root=sys.argv[3])
keys = ("observation.environment_state", "next.success")
scene = {key: [dataset[index][key].tolist() for index in range(len(dataset))] for key in keys}
print(json.dumps({"frames": frames, "mean": mean, "scene": scene}))
"""


def table(root):
    return pq.read_table(root / "data").to_pydict()


def three_episodes(folder):
    """The second is discarded. In the third an operator has the arm from 4.5 s to 5.2 s."""
    recorder = SteppedRecorder(folder)
    owners = {4.5: "hand", 5.2: ""}
    for start, task in ((0, "wave"), (2, "oops"), (4, "würfel <b>")):
        statuses = [(t, "/status", status(owner=o)) for t, o in owners.items() if start == 4]
        pictures = video(start + np.arange(44) / 30)
        moves = motion(start, start + 1.5, wave, lambda t: wave(t - 0.05))
        recorder.episode(merged(statuses, moves, pictures), task, keep=task != "oops")
    recorder.close()
    return Run(folder)


def test_kept_episodes_are_exported_in_lerobot_units(tmp_path):
    export(three_episodes(tmp_path / "bag"), tmp_path / "out")
    rows, info = table(tmp_path / "out"), json.loads((tmp_path / "out/meta/info.json").read_text())
    assert (info["total_episodes"], info["total_frames"]) == (2, 90)
    assert info["features"]["action"]["names"] == [f"{name}.pos" for name in NAMES]
    assert rows["index"] == list(range(90)) and rows["frame_index"] == [*range(45)] * 2
    times = np.array(rows["timestamp"]) + 4 * np.array(rows["episode_index"])
    for key, late in (("action", 0), ("observation.state", 0.05)):
        radians, got = np.array([wave(time - late) for time in times]), np.array(rows[key])
        assert got[:, :5] == pytest.approx(np.degrees(radians[:, :5]), abs=1e-3)
        assert got[:, 5] == pytest.approx((radians[:, 5] + 0.174533) / 1.919863 * 100, abs=1e-3)
    assert rows["intervention"] == [4.49 < time < 5.19 for time in times]
    _, samples = actions.read_episode(tmp_path / "out", 1, "action")
    assert np.array([s.value for s in samples]) == pytest.approx(
        np.array([wave(time) for time in times[45:]]), abs=1e-5
    )


def test_a_slow_camera_with_a_gap_is_resampled_by_its_stamps(tmp_path, capsys, figure):
    taken = np.array([time for time in np.arange(221) / 22 if not 5.0 < time < 5.4])
    bag = foreign_bag(tmp_path / "bag", merged(motion(0, 10), video(taken)), "SQLITE3")
    cli.export([str(bag), "-o", str(tmp_path / "out"), "--task", "wave", "--json"])
    printed = capsys.readouterr()
    (episode,) = json.loads(printed.out)["episodes"]
    assert abs(figure("frames", episode["frames"]) - 300) <= 1
    assert episode["captures"][1]["gaps"] == [{"start": 5.0, "length": 0.409}]
    assert "wrist camera had a gap of 409 ms at 5.00 s" in printed.err
    assert "came at 21.2 Hz" in printed.err and "300/300" in printed.err
    with av.open(str(next((tmp_path / "out").rglob("*.mp4")))) as film:
        frames = [(f.time, f.to_ndarray(format="rgb24").mean()) for f in film.decode(video=0)]
    times, greys = np.array(frames).T
    assert times == pytest.approx(np.arange(300) / 30, abs=1e-5)
    nearest = taken[np.abs(taken - times[:, None]).argmin(axis=1)]
    assert greys == pytest.approx(20 * nearest, abs=3)


def test_a_stall_of_the_robot_is_a_gap_and_keeps_the_grasp(tmp_path):
    squeezing = [
        motion(start, start + 1, lambda _: [0] * 6, lambda _: [0.1] * 6) for start in (0, 2)
    ]
    bag = foreign_bag(tmp_path / "bag", merged([(0, "/status", status())], *squeezing))
    done = export(Run(bag), tmp_path / "out", task="x")
    assert done.warnings == ["episode 1: the joint_states had a gap of 1008 ms at 0.99 s"]
    assert np.ptp(table(tmp_path / "out")["action"], axis=0).max() == 0


def test_a_calibrated_arm_is_exported_in_its_own_units(tmp_path):
    units = {name: [-50.0, 3.0 * index] for index, name in enumerate(NAMES)}
    told = [(0, "/status", status(lerobot_units=json.dumps(units)))]
    export(Run(foreign_bag(tmp_path / "bag", merged(told, motion(0, 1)))), tmp_path / "out")
    wanted = -50 * np.array(wave(0)) + 3 * np.arange(6)
    assert table(tmp_path / "out")["action"][0] == pytest.approx(wanted, abs=1e-4)
    assert next(actions.read_episode(tmp_path / "out", 0, "action")[1]).value == pytest.approx(
        wave(0), abs=1e-6
    )


@pytest.mark.parametrize("flags", [(True, False, True), (True, True), (False, False)])
def test_simulated_episodes_are_told_from_those_on_hardware(tmp_path, flags):
    for index, flag in enumerate(flags):
        start = 10 * index
        recorder = SteppedRecorder(tmp_path / "bag", str(index), start, resume=True)
        recorder.hear([(start, "/status", status(simulated=str(flag).lower()))])
        recorder.episode(motion(start, start + 1))
        recorder.close()
    done = export(Run(tmp_path / "bag"), tmp_path / "out")
    listed = json.loads((tmp_path / "out" / actions.SOURCES).read_text())["episodes"]
    assert tuple(episode["simulated"] for episode in listed.values()) == flags
    mixed = ["hardware is mixed with the simulated episodes 1, 3"]
    assert done.warnings == (mixed if len(set(flags)) > 1 else [])


def test_what_is_missing_is_reported(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    recorder.episode(merged(motion(0, 1, None, wave), video(np.arange(28) / 30)), task="")
    recorder.episode(motion(1, 2))
    recorder.start()
    recorder.hear(motion(2, 3)).die()
    done = export(Run(tmp_path / "bag"), tmp_path / "out")
    assert done.warnings == [
        "episode 2 is left out: it has nothing from the wrist camera",
        "the bag has no `status`, so a calibrated arm's own units and all interventions "
        "are unknown: the units are nominal, and no frame is flagged",
        "episode 3 is left out: it is incomplete",
        "episode 1 has no task text; --task gives it one",
        "episode 1: 30 frames had no position command, so their action is the state",
    ]
    assert len(export(Run(tmp_path / "bag"), tmp_path / "blind", cameras=[]).episodes) == 2


def test_a_reset_within_an_episode_is_reported(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    for start, counts in ((0, "00"), (1, "11"), (2, "12")):
        told = [(start + (1 + i) / 4, "/status", status(resets=n)) for i, n in enumerate(counts)]
        recorder.episode(merged(told, motion(start, start + 1)))
    recorder.close()
    done = export(Run(tmp_path / "bag"), tmp_path / "out")
    assert done.warnings == ["episode 3 spans a reset, at which its frames jump"]


def test_a_refused_or_failed_export_leaves_nothing_behind(tmp_path):
    pictures = video(np.arange(30) / 30)
    for *_, picture in pictures:
        picture.data = picture.data[:100]
    run = Run(foreign_bag(tmp_path / "bag", merged(motion(0, 1), pictures)))
    for output, options, cause in (
        ("bag", {}, "already exists"),
        ("out", {"cameras": ["rist"]}, "did you mean 'wrist'"),
        ("out", {"cameras": ["wrist", "wrist"]}, "no image from the wrist camera is whole"),
    ):
        with pytest.raises(UlnaError, match=cause):
            export(run, tmp_path / output, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_joined_recordings_are_exported_with_the_scene_and_its_success(tmp_path):
    for number, goal_at in enumerate((0.5, 9, 0.8), 1):
        assert merge.append(shard(tmp_path / f"w{number}", goal_at), tmp_path / "all") == [number]
    run = Run(tmp_path / "all")
    done = export(run, tmp_path / "out", fps=25)
    assert [(e.task, e.success) for e in done.episodes] == [
        ("w1", True),
        ("w2", False),
        ("w3", True),
    ]
    assert run.notes == [] and len(done.warnings) == 1 and "episode 2 does not" in done.warnings[0]
    rows, info = table(tmp_path / "out"), json.loads((tmp_path / "out/meta/info.json").read_text())
    assert info["features"][ENVIRONMENT]["names"][::3] == ["cube.x", "cube.qx", "cube.qw"]
    wanted = [(0.1 * time, 0.2, 0.3, 0, 0, 0, 1) for time in rows["timestamp"]]
    assert np.array(rows[ENVIRONMENT]) == pytest.approx(np.array(wanted), abs=1e-6)
    assert rows["next.success"] == [n >= first for first in (12, 99, 19) for n in range(25)]
    assert rows["action"][:25] == rows["action"][50:]
    spread = json.loads((tmp_path / "out/meta/stats.json").read_text())[ENVIRONMENT]["std"]
    assert spread == pytest.approx([np.std(wanted, axis=0)[0], *[0.005] * 6])


def test_scenes_with_different_objects_give_no_environment_state(tmp_path):
    for name in ("cube", "ball"):
        merge.append(shard(tmp_path / name, 0.5, name=name), tmp_path / "all")
    done = export(Run(tmp_path / "all"), tmp_path / "out")
    assert len(done.episodes) == 2 and "different objects" in done.warnings[0]
    assert ENVIRONMENT not in table(tmp_path / "out")


def test_a_dataset_says_which_kind_of_action_it_holds(tmp_path):
    for mode in ("position", "task_pd_compensated", "joint_pd_raw"):
        merge.append(shard(tmp_path / mode, 0.5, mode), tmp_path / "all")
    done = export(Run(tmp_path / "all"), tmp_path / "out")
    kinds = [actions.action_kind(tmp_path / "out", index) for index in (None, 0, 1, 2)]
    assert kinds == ["servo_goal", "servo_goal", "reference", "servo_goal"]
    assert done.warnings == ["the actions are servo_goals, but not those of episodes 2"]


def test_only_recordings_are_joined(tmp_path):
    own, other = shard(tmp_path / "own", 0), foreign_bag(tmp_path / "other", motion(0, 1))
    for source, target, cause in (
        (other, own, "not one of Ulna's"),
        (own, other, "not empty"),
        (own, own, "to itself"),
    ):
        with pytest.raises(UlnaError, match=cause):
            merge.append(source, target)


def test_statistics_hold_beyond_the_reservoir():
    rows, stats = np.arange(10.0 * RESERVOIR)[:, None] / (10 * RESERVOIR), Stats(1)
    for part in np.array_split(rows, 100):
        stats.add(part)
    result = {name: value[0] for name, value in stats.result(len(rows)).items()}
    assert (result["mean"], result["std"]) == pytest.approx((0.5, 1 / math.sqrt(12)), abs=1e-5)
    assert (result["q10"], result["q50"], result["q99"]) == pytest.approx(
        (0.1, 0.5, 0.99), abs=0.01
    )


def test_lerobot_loads_the_dataset(in_lerobot, tmp_path):
    export(three_episodes(tmp_path / "bag"), tmp_path / "out")
    export(Run(shard(tmp_path / "shard", 0.5)), tmp_path / "scene")
    loaded = json.loads(in_lerobot(IN_LEROBOT, tmp_path / "out", WRIST, tmp_path / "scene"))
    rows = table(tmp_path / "scene")
    assert loaded["scene"] == {key: rows[key] for key in (ENVIRONMENT, "next.success")}
    rows = table(tmp_path / "out")
    frames = loaded["frames"]
    assert [frame["task"] for frame in frames] == ["wave"] * 45 + ["würfel <b>"] * 45
    for key in ("action", "observation.state", "intervention", "episode_index"):
        assert [frame[key] for frame in frames] == rows[key]
    times = np.array(rows["timestamp"]) + 4 * np.array(rows["episode_index"])
    assert [frame["grey"] for frame in frames] == pytest.approx(20 * times, abs=3)
    assert loaded["mean"] == pytest.approx(np.mean(rows["action"], axis=0), abs=1e-4)
