"""Bags as other people's nodes make them are exported whole, with a warning."""

import numpy as np
import pytest

pytest.importorskip("av")
pytest.importorskip("pyarrow")

import av
import pyarrow.parquet as pq

from sample_bags import (
    EPOCH,
    NAMES,
    SteppedRecorder,
    foreign_bag,
    header,
    image,
    joints,
    make,
    merged,
    motion,
    video,
)
from ulna_data import cli
from ulna_data.export import export
from ulna_data.run import Run

TIMES = np.arange(101) / 50
FRAMES = np.arange(61) / 30
WRIST = "/wrist_camera/image_raw/compressed"
CLOCKS = {
    "back": lambda t: t - 3 * (t > 1),
    "a little back": lambda t: t - 0.4 * (t > 1),
    "ahead": lambda t: t + 60 * (t > 1),
    "set from 1970": lambda t: t - (EPOCH - 30) * (t <= 1),
    "one wild stamp": lambda t: t + 3600 * (t == 1),
    "zero": lambda t: -EPOCH,
    "zero at first": lambda t: t if t > 1 else -EPOCH,
    "frozen": lambda t: 0,
}


def ramp(times=TIMES, names=NAMES, clock=float):
    """0.25 rad/s."""
    return [(t, "/joint_states", joints(clock(t), [t / 4] * len(names), names)) for t in times]


def film(topic=WRIST, clock=float):
    entries = [(time, topic, image(time)) for time in FRAMES]
    for time, _, message in entries:
        message.header = header(clock(time))
    return entries


def raw(topic, encoding, pixel):
    row = bytes(pixel) * 64 + b"pad!"
    layout = {"height": 48, "width": 64, "encoding": encoding, "is_bigendian": 0, "step": len(row)}
    data = np.frombuffer(row * 48, np.uint8)
    return [
        (t, topic, make("sensor_msgs/Image", header=header(t), data=data, **layout)) for t in FRAMES
    ]


@pytest.fixture
def exported(tmp_path, capsys):
    """Gives the states in radians (the gripper's in LeRobot's units), and the warnings."""

    def run(*streams):
        bag = foreign_bag(tmp_path / "bag", merged(*streams))
        assert cli.export([str(bag), "-o", str(tmp_path / "out")]) == 0
        states = np.array(pq.read_table(tmp_path / "out/data")["observation.state"].to_pylist())
        states[:, :5] = np.radians(states[:, :5])
        return states, capsys.readouterr().err

    return run


def colours(root, camera="wrist"):
    with av.open(str(next(root.glob(f"out/videos/*.{camera}/*/*.mp4")))) as file:
        return np.array([f.to_ndarray(format="rgb24").mean((0, 1)) for f in file.decode(video=0)])


@pytest.mark.parametrize(
    "gripper",
    [
        ramp(TIMES + 0.005, NAMES[5:]),
        ramp(TIMES, NAMES[5:]),
        ramp(TIMES[::5], NAMES[5:]),
        ramp(np.arange(401) / 200, NAMES[5:]),
        ramp(TIMES, NAMES[5:], lambda t: t + 40),
    ],
    ids=["later", "equal stamps", "slower", "faster", "another clock"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_an_arm_and_a_gripper_that_publish_apart_are_joined(exported, gripper, order):
    states, _ = exported(*[ramp(names=NAMES[:5]), gripper][::order])
    assert states.shape == (61, 6)
    assert pytest.approx(np.tile(FRAMES / 4, (5, 1)), abs=1e-6) == states[:, :5].T
    assert states[:, 5] == pytest.approx((FRAMES / 4 + 0.174533) / 1.919863 * 100, abs=0.1)


@pytest.mark.parametrize("names", [NAMES[::-1], NAMES, NAMES[:2]])
@pytest.mark.parametrize("times", [TIMES[1::5] + 0.007, TIMES])
def test_two_sources_that_disagree_are_reported(exported, names, times):
    rival = [(t, "/joint_states", joints(t, [-0.3] * len(names), names)) for t in times]
    assert "two sources on joint_states disagree" in exported(ramp(), rival)[1]


def test_two_sources_that_agree_are_not(exported):
    assert "disagree" not in exported(ramp(), ramp(TIMES[::5] + 0.007))[1]


@pytest.mark.parametrize("fault", CLOCKS)
@pytest.mark.parametrize("where", ["joints", "camera", "both"])
def test_where_stamps_fail_the_arrival_gives_the_time(exported, tmp_path, fault, where):
    clocks = [CLOCKS[fault] if where in (each, "both") else float for each in ("joints", "camera")]
    states, warnings = exported(ramp(clock=clocks[0]), film(clock=clocks[1]))
    assert states[:, 0] == pytest.approx(FRAMES / 4, abs=1e-6) and "stamps" in warnings
    assert colours(tmp_path)[:, 0] == pytest.approx(20 * FRAMES, abs=3)


def test_a_step_back_of_the_recorders_own_clock_is_cut_out(tmp_path):
    entries = [(CLOCKS["back"](time), *rest) for time, *rest in ramp(clock=CLOCKS["back"])]
    SteppedRecorder(tmp_path / "bag").hear(entries).close()
    run = Run(tmp_path / "bag")
    assert export(run, tmp_path / "out").episodes[0].frames == 60 and "stamps" in run.notes[0]


def test_sound_stamps_are_kept_however_the_messages_arrive(exported):
    """A recorder that lags and catches up is no step of the clock."""
    late = [(time if time < 0.5 else 3 + time / 100, *rest) for time, *rest in ramp()]
    states, warnings = exported(late)
    assert states[:, 0] == pytest.approx(FRAMES / 4, abs=1e-6) and "stamps" not in warnings


@pytest.mark.parametrize("speed", [0.2, 10])
def test_simulated_time_may_run_at_any_speed(exported, tmp_path, speed):
    streams = ramp(clock=lambda t: t + 5 - EPOCH), film(clock=lambda t: t + 5 - EPOCH)
    lagged = zip(streams, (0, 0.2), strict=True)
    states, warnings = exported(*([(t / speed + lag, *m) for t, *m in s] for s, lag in lagged))
    assert len(states) == 61 and "stamps" not in warnings
    assert colours(tmp_path)[:, 0] == pytest.approx(20 * FRAMES, abs=3)


@pytest.mark.parametrize(("index", "size"), [(25, -10), (0, 100), (60, 0)])
def test_the_nearest_whole_image_stands_in_for_a_broken_one(exported, tmp_path, index, size):
    pictures = film()
    pictures[index][2].data = pictures[index][2].data[:size]
    assert "wrist camera has broken images (1)" in exported(ramp(), pictures)[1]
    assert colours(tmp_path)[:, 0] == pytest.approx(20 * FRAMES, abs=3)


def test_any_image_topic_is_a_camera_or_is_named_in_a_warning(exported, tmp_path):
    _, warnings = exported(
        ramp(),
        film("/webcam/image_raw/compressed"),
        raw("/webcam/image_raw", "rgb8", (0, 0, 0)),
        film("/camera/color/image_raw/compressed"),
        raw("/top/image", "bgr8", (200, 100, 20)),
        raw("/grey", "mono8", (90,)),
        raw("/camera/depth/image_rect_raw", "16UC1", (1, 2)),
    )
    assert Run(tmp_path / "bag").cameras == ["camera_color", "grey", "top", "webcam"]
    assert colours(tmp_path, "top")[0] == pytest.approx((20, 100, 200), abs=4)
    assert colours(tmp_path, "grey")[0] == pytest.approx((90, 90, 90), abs=4)
    assert colours(tmp_path, "webcam")[:, 0] == pytest.approx(20 * FRAMES, abs=3)
    assert "/camera/depth/image_rect_raw is not taken as a camera" in warnings


def test_another_robots_camera_is_not_taken(tmp_path):
    robots = (motion(0, 1, prefix=prefix) for prefix in ("/left/", "/right/"))
    cameras = map(film, (f"/left{WRIST}", f"/right{WRIST}", "/room/image_raw/compressed"))
    run = Run(foreign_bag(tmp_path / "bag", merged(*robots, *cameras)), "left")
    assert run.camera_topics == {"room": "/room/image_raw/compressed", "wrist": f"/left{WRIST}"}


@pytest.mark.parametrize("bad", [1, 2])
@pytest.mark.parametrize("fault", ["images", "joints", "file"])
def test_one_bad_episode_does_not_block_the_others(tmp_path, bad, fault):
    recorder = SteppedRecorder(tmp_path / "bag")
    for number in (1, 2, 3):
        start = 10 * number
        moves, pictures = list(motion(start, start + 1)), video(start + np.arange(28) / 30)
        for *_, message in pictures * (number == bad and fault == "images"):
            message.data = message.data[:50]
        for *_, message in moves * (number == bad and fault == "joints"):
            message.position[0] = np.nan
        recorder.episode(merged(moves, pictures), f"task {number}")
        if number == bad:
            (file,) = recorder.folder.glob("*.mcap")
            place = file.stat().st_size - 3000
    recorder.close()
    if fault == "file":
        data = file.read_bytes()
        file.write_bytes(data[:place] + bytes(1500) + data[place + 1500 :])
    done = export(Run(tmp_path / "bag"), tmp_path / "out")
    assert [episode.number for episode in done.episodes] == [n for n in (1, 2, 3) if n != bad]
    assert any(warning.startswith(f"episode {bad} is left out") for warning in done.warnings)
    rows = pq.read_table(tmp_path / "out/data").to_pydict()
    assert rows["index"] == list(range(60)) and set(rows["task_index"]) == {0, 1}
    assert len(list(tmp_path.glob("out/**/*.mp4"))) == 2
