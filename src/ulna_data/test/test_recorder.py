"""Episodes, crashes and full disks, on a stepped clock."""

import resource
import shutil
import signal
from contextlib import contextmanager

import pytest

pytest.importorskip("rosbags")

from rosbags.rosbag2 import Reader

from sample_bags import SteppedRecorder, motion, nanoseconds, status
from ulna_core import CommandRefused, UlnaError, load_robot
from ulna_data import episodes, recording
from ulna_data.bag import writer
from ulna_data.bag.storage import Loss, Window
from ulna_data.run import Run


def outcomes(folder):
    return {episode.number: episode.outcome.value for episode in episodes.load(folder)}


@contextmanager
def files_limited_to(size):
    """The kernel refuses to write beyond it, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def killed_in_episode_four(folder):
    recorder = SteppedRecorder(folder)
    for second in range(3):
        recorder.episode(motion(second, second + 1))
    recorder.start()
    recorder.hear(motion(3, 4.45)).die()


def test_episodes_are_started_kept_and_discarded(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    with pytest.raises(CommandRefused, match="no joint_states"):
        recorder.start()
    with pytest.raises(CommandRefused, match="no episode is running"):
        recorder.keep()
    assert recorder.episode(motion(0, 1), "no: 'yes'\n立方体 \x07") == "kept episode 1"
    assert recorder.episode(motion(1, 2), keep=False) == "discarded episode 2"
    recorder.set_task("1e3")
    assert recorder.start() == "recording episode 3"
    recorder.set_task("another")
    with pytest.raises(CommandRefused, match="episode 3 is running"):
        recorder.start()
    wanted = {"state": "recording", "number": "3", "kept": "1", "task": "1e3", "error": ""}
    assert wanted.items() <= recorder.status().items()
    recorder.close()
    assert recorder.warnings == ["episode 3 is incomplete"]
    assert outcomes(recorder.folder) == {1: "kept", 2: "discarded", 3: "incomplete"}
    tasks = [episode.task for episode in episodes.load(recorder.folder)]
    assert tasks == ["no: 'yes'\n立方体 \x07", "wave", "1e3"]


def test_an_existing_folder_is_never_written_over(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    for folder in (tmp_path / "notes", tmp_path / "notes" / "mine.txt"):
        with pytest.raises(UlnaError, match=r"exists"):
            SteppedRecorder(folder, resume=True)
    first = SteppedRecorder(tmp_path / "bag").hear(motion(0, 1))
    with pytest.raises(UlnaError, match="is being recorded"):
        SteppedRecorder(tmp_path / "bag", "another", resume=True)
    first.close()
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    with pytest.raises(UlnaError, match="resume:=true"):
        SteppedRecorder(tmp_path / "bag", "another")
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before


def test_a_launch_that_never_started_does_not_use_up_its_folder(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag").hear([(0, "/status", status(state="fault"))])
    assert "no joint_states came" in recorder.close() and not any(recorder.folder.iterdir())
    SteppedRecorder(tmp_path / "bag", "two").hear(motion(0, 1)).close()
    SteppedRecorder(tmp_path / "bag", "three", resume=True).close()
    assert len(list(Run(tmp_path / "bag").stamps("joint_states"))) == 120


def test_a_killed_recording_is_repaired_when_it_is_opened(tmp_path, figure):
    killed_in_episode_four(tmp_path / "bag")
    run = Run(tmp_path / "bag")
    assert "cut off" in run.notes[0] and "episode 4 is incomplete" in run.notes[0]
    assert outcomes(run.path) == {1: "kept", 2: "kept", 3: "kept", 4: "incomplete"}
    assert figure("lost, s", (nanoseconds(4.45) - max(run.stamps("joint_states"))) / 1e9) <= 0.26
    with Reader(run.path) as reader:
        assert sum(1 for _ in reader.messages()) == run.bag.contents.total
    assert Run(run.path).notes == run.notes[:1]


@pytest.mark.parametrize("how", [{"session": "one"}, {"session": "two", "resume": True}])
def test_numbering_goes_on_after_a_kill(tmp_path, how):
    killed_in_episode_four(tmp_path / "bag")
    recorder = SteppedRecorder(tmp_path / "bag", time=9, **how)
    assert "episode 4 is incomplete" in recorder.warnings[0]
    assert recorder.episode(motion(9, 10)) == "kept episode 5"
    recorder.close()
    run = Run(recorder.folder)
    assert list(outcomes(run.path).values()) == ["kept"] * 3 + ["incomplete", "kept"]
    assert all(len(list(run.stamps("joint_states", e.window))) >= 119 for e in run.episodes)


def test_a_renamed_recording_goes_on_in_order(tmp_path):
    SteppedRecorder(tmp_path / "take2").hear(motion(0, 2)).close()
    folder = (tmp_path / "take2").rename(tmp_path / "take1")
    SteppedRecorder(folder, "two", time=9, resume=True).hear(motion(9, 10)).close()
    assert len(list(Run(folder).stamps("joint_states"))) == 360


def test_a_recording_in_progress_is_read_and_left_alone(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    recorder.episode(motion(0, 1))
    run = Run(recorder.folder)
    assert "still being recorded" in run.notes[0] and len(list(run.stamps("joint_states"))) == 120
    recorder.hear(motion(1, 2)).close()
    assert len(list(Run(recorder.folder).stamps("joint_states"))) == 240


def test_a_full_disk_is_reported_and_outlived(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    recorder.episode(motion(0, 1))
    recorder.start()
    with files_limited_to(30_000):
        for entry in motion(1, 60):
            if recorder.hear([entry]).error:
                break
        failed_at = recorder.time
        assert "episode 2 is incomplete" in recorder.warnings[0]
        assert recorder.status()["state"] == "idle" and "too large" in recorder.status()["error"]
        with pytest.raises(CommandRefused, match="make room"):
            recorder.keep()
    recorder.hear(motion(70, 71))
    assert recorder.episode(motion(71, 72)) == "kept episode 3"
    recorder.close()
    run = Run(recorder.folder)
    assert outcomes(run.path) == {1: "kept", 2: "incomplete", 3: "kept"}
    last = max(run.stamps("joint_states", run.episode(2).window))
    assert nanoseconds(failed_at) - last < 0.3e9 and "recording stopped" in run.notes[0]


def test_with_no_room_a_killed_recording_is_still_read_and_its_recorder_still_restarts(tmp_path):
    killed_in_episode_four(tmp_path / "bag")
    with files_limited_to(0):
        run = Run(tmp_path / "bag")
        recorder = SteppedRecorder(tmp_path / "bag", time=9)
    assert "cannot be repaired" in run.notes[-1] and run.episode(4).outcome == "incomplete"
    assert recorder.error and recorder.status()["number"] == "5"
    assert recorder.episode(motion(20, 21)) == "kept episode 5"
    recorder.close()


def test_the_last_kept_episode_can_be_taken_back(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    for second, keep in enumerate((True, True, False)):
        recorder.episode(motion(second, second + 1), keep=keep)
    assert recorder.undo() == "discarded episode 2" and recorder.current().kept == 1
    assert outcomes(recorder.folder) == {1: "kept", 2: "discarded", 3: "discarded"}
    recorder.undo()
    with pytest.raises(CommandRefused, match="no episode has been kept"):
        recorder.undo()
    recorder.start()
    with pytest.raises(CommandRefused, match="episode 4 is running"):
        recorder.undo()
    recorder.close()


ACCIDENTS = {
    "deleted": shutil.rmtree,
    "renamed": lambda folder: folder.rename(folder.with_name("other")),
    "parent renamed": lambda folder: folder.parent.rename(folder.parent.with_name("others")),
    "replaced": lambda folder: (shutil.rmtree(folder), folder.mkdir()),
    "emptied": lambda folder: [path.unlink() for path in folder.iterdir()],
    "bag deleted": lambda folder: (folder / "bag_0.mcap").unlink(),
    "bag cut short": lambda folder: (folder / "bag_0.mcap").write_bytes(b""),
}


@pytest.mark.parametrize("later", [0, 0.5, 3])
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_episode_whose_files_have_gone_is_not_kept(tmp_path, accident, later):
    recorder = SteppedRecorder(tmp_path / "runs" / "bag")
    recorder.episode(motion(0, 1))
    recorder.start()
    recorder.hear(motion(1, 2))
    ACCIDENTS[accident](recorder.folder)
    recorder.hear(motion(2, 2 + later))
    with pytest.raises(CommandRefused, match="deleted"):
        recorder.keep()
    assert recorder.current().kept == 0 and "episode 2 is incomplete" in recorder.warnings[0]
    recorder.hear(motion(2 + later, 6)).episode(motion(6, 7))
    assert recorder.close().endswith("episodes kept: 1")
    run = Run(recorder.folder)
    (kept,) = (episode for episode in run.episodes if episode.outcome == "kept")
    assert len(list(run.stamps("joint_states", kept.window))) == 120
    if accident == "renamed":
        assert [e.outcome for e in Run(tmp_path / "runs/other").episodes] == ["kept", "incomplete"]


def test_what_takes_the_folders_place_is_left_alone(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag").hear(motion(0, 1))
    recorder.folder.rename(tmp_path / "other")
    recorder.folder.mkdir()
    (recorder.folder / "mine.txt").write_text("mine")
    with pytest.raises(CommandRefused, match="deleted or renamed"):
        recorder.hear(motion(1, 6)).start()
    assert "nothing is in" in recorder.close()
    assert [path.name for path in recorder.folder.iterdir()] == ["mine.txt"]


def test_an_earlier_file_that_has_gone_takes_only_its_own_episodes(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SPLIT_AFTER", 15 * 10**8)
    recorder = SteppedRecorder(tmp_path / "bag")
    recorder.episode(motion(0, 1))
    recorder.episode(motion(2, 3))
    (recorder.folder / "bag_0.mcap").unlink()
    assert recorder.close().endswith("episodes kept: 1")
    assert outcomes(recorder.folder) == {1: "incomplete", 2: "kept"}


@pytest.mark.parametrize("after", [[], [(5, 6)]])
def test_an_episode_with_a_hole_is_not_kept(tmp_path, after):
    recorder = SteppedRecorder(tmp_path / "bag").hear(motion(0, 0.5))
    recorder.start()
    recorder.hear(motion(0.5, 1))
    recorder.time = 5
    recorder.write([])
    recorder.hear(entry for span in after for entry in motion(*span))
    with pytest.raises(CommandRefused, match=r"episode 1 is not kept: .* for 4.0 s"):
        recorder.keep()
    assert recorder.episode(motion(10, 11)) == "kept episode 2"
    recorder.close()
    assert outcomes(recorder.folder) == {1: "incomplete", 2: "kept"}


def test_a_loss_that_comes_to_light_later_takes_back_a_keep(tmp_path):
    recorder = SteppedRecorder(tmp_path / "bag")
    for second in range(3):
        recorder.episode(motion(second, second + 1))
    recorder.lose(Loss(Window(nanoseconds(1.2), nanoseconds(1.9)), "a camera"))
    assert outcomes(recorder.folder) == {1: "kept", 2: "incomplete", 3: "kept"}
    recorder.close()
    assert "0.7 s are lost" in Run(recorder.folder).notes[0]


def test_the_stored_robot_needs_no_other_file(tmp_path):
    own = tmp_path / "mine.yaml"
    own.write_text("extends: so101\npayload: 0.1\njoints: {gripper: {range: [0, 1]}}\n")
    robot = load_robot(own)
    recording.store_robot(tmp_path / "bag", robot)
    own.unlink()
    stored = load_robot(tmp_path / "bag" / "robot.yaml")
    assert (stored.joints, stored.urdf.links) == (robot.joints, robot.urdf.links)
    assert stored.urdf.path.parent == tmp_path / "bag"


def test_each_calibration_is_stored_once(tmp_path):
    source, folder = tmp_path / "arm.json", tmp_path / "bag"
    folder.mkdir()
    for text in ("1", "1", "2"):
        source.write_text(text)
        recording.store_calibration(folder, source)
    stored = {path.name: path.read_text() for path in folder.iterdir()}
    assert stored == {"calibration.json": "1", "calibration-2.json": "2"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "episodes: is missing"),
        ("version: 2", "newer than this Ulna"),
        ("episodes: {1: {outcome: kep, start: 1, end: 2}}", "did you mean 'kept'"),
        ("episodes: {1: {outcome: kept, start: 1.8e+18, end: 2}}", "whole number of nanoseconds"),
        ("episodes: {1: {outcome: kept, start: 1}}", "episodes.1.end: is missing"),
        ("episodes: {one: {}}", "must be an episode's number"),
    ],
)
def test_a_slip_in_an_edited_episode_list_is_named(tmp_path, text, cause):
    (tmp_path / "episodes.yaml").write_text(text)
    with pytest.raises(UlnaError, match=cause):
        episodes.load(tmp_path)
