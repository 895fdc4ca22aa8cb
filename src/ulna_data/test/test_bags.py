"""Reading bags, whoever wrote them and whatever has happened to them."""

import pytest

pytest.importorskip("rosbags")

import zstandard
from mcap.reader import make_reader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader

from sample_bags import NAMES, SteppedRecorder, foreign_bag, joints, make, merged, motion, wave
from ulna_core import UlnaError
from ulna_data.bag import writer
from ulna_data.run import Run


def positions(path, **options):
    return [sample.value.tolist() for sample in Run(path, **options).positions("joint_states")]


def storage_file(folder):
    return next(path for path in folder.iterdir() if path.suffix in (".mcap", ".db3"))


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("packing", [None, "FILE", "MESSAGE"])
def test_a_bag_from_another_writer_is_read(tmp_path, storage, packing):
    compression = packing and (CompressionMode[packing], CompressionFormat.ZSTD)
    bag = foreign_bag(tmp_path / "bag", motion(0, 1), storage, compression)
    bag = bag.rename(tmp_path / "a #1?")
    assert positions(bag) == [wave(tick / 120) for tick in range(120)]
    if not packing:
        assert positions(storage_file(bag)) == positions(bag)


def test_other_readers_take_a_recording_of_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SPLIT_AFTER", 10**8)
    SteppedRecorder(tmp_path / "bag").hear(motion(0, 1.5)).close()
    files = list((tmp_path / "bag").glob("*.mcap"))
    assert len(files) > 11
    with Reader(tmp_path / "bag") as reader:
        times = [time for _, time, _ in reader.messages()]
        assert reader.message_count == len(times) == 360 and times == sorted(times)
    with files[0].open("rb") as file:
        assert make_reader(file, validate_crcs=True).get_header().profile == "ros2"
    assert positions(tmp_path / "bag") == [wave(tick / 120) for tick in range(180)]


def test_joints_are_matched_by_name(tmp_path):
    entries = [(0, "/joint_states", joints(0, range(6)))]
    entries += [(1, "/joint_states", joints(1, range(6)[::-1], NAMES[::-1]))]
    entries += [(2, "/joint_states", joints(2, [9], ["gripper"]))]
    wanted = [[0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 9]]
    assert positions(foreign_bag(tmp_path / "bag", entries)) == wanted


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_truncated_bag_is_refused_unless_it_is_to_be_salvaged(tmp_path, storage):
    bag = tmp_path / "bag"
    if storage == "MCAP":
        SteppedRecorder(bag).hear(motion(0, 4)).close()
    else:
        foreign_bag(bag, motion(0, 4), storage)
    whole, data = positions(bag), storage_file(bag).read_bytes()
    storage_file(bag).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(UlnaError, match=r"truncated.*--salvage"):
        Run(bag)
    saved = positions(bag, salvage=True)
    assert len(whole) / 2 < len(saved) < len(whole) and saved == whole[: len(saved)]
    assert "truncated" in Run(bag, salvage=True).notes[0]


def test_damage_anywhere_in_a_file_gives_an_error_or_the_true_data(tmp_path):
    SteppedRecorder(tmp_path / "bag").hear(motion(0, 0.6)).close()
    path = storage_file(tmp_path / "bag")
    whole, data, refused = positions(path), path.read_bytes(), 0
    for offset in range(0, len(data), 53):
        for damaged in (data[:offset], data[:offset] + b"\xff" * 3 + data[offset + 3 :]):
            path.write_bytes(damaged)
            try:
                assert positions(path) == whole, offset
            except UlnaError:
                refused += 1
    assert refused > len(data) / 53


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.mcap", b"", "is empty"),
        ("x.db3", b"", "is empty"),
        ("x.mcap", b"<html>not found</html>", "not an MCAP file"),
        ("x.db3", b"<html>not found</html>", "not an SQLite file"),
        ("x.bag", b"#ROSBAG V2.0\n", "ROS 1 bag"),
        ("x.csv", b"1,2\n", "not a bag"),
        ("x.mcap.zstd", b"plain", "damaged"),
    ],
)
def test_a_file_that_is_no_bag_is_named_for_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UlnaError, match=cause):
        Run(tmp_path / name)


def test_a_folder_that_holds_no_robot_says_what_it_holds(tmp_path):
    def cause(path, **options):
        with pytest.raises(UlnaError) as caught:
            positions(path, **options)
        return str(caught.value)

    assert "No such file" in cause(tmp_path / "absent")
    assert "holds no .mcap or .db3" in cause(tmp_path)
    assert "is empty" in cause(foreign_bag(tmp_path / "empty", []))
    chatter = foreign_bag(tmp_path / "chat", [(0, "/chatter", make("std_msgs/String", data="hi"))])
    assert "no joint_states, only /chatter" in cause(chatter)
    assert f"several bags; name one of: {tmp_path}/chat, {tmp_path}/empty" in cause(tmp_path)
    storage_file(chatter).unlink()
    assert "lacks chat.mcap" in cause(chatter)
    (chatter / "metadata.yaml").write_text("{")
    assert "metadata.yaml is damaged" in cause(chatter)

    two = merged(motion(0, 0.1, prefix="/left/"), motion(0, 0.2, prefix="/right/"))
    pair = foreign_bag(tmp_path / "pair", two)
    assert "--namespace of: 'left', 'right'" in cause(pair)
    assert "did you mean 'right'" in cause(pair, namespace="rigt")
    assert len(positions(pair, namespace="/right")) == 24


def test_a_message_type_is_described_as_rosbag2_describes_it():
    pytest.importorskip("sensor_msgs")
    from rosbags.typesys import get_types_from_msg

    from sample_bags import STORE
    from ulna_data.bag.definitions import definition

    for kind in ("sensor_msgs/msg/CameraInfo", "visualization_msgs/msg/MarkerArray"):
        types = get_types_from_msg(definition(kind), kind)
        assert len(types) > 3
        assert all(STORE.fielddefs[name][1] == fields for name, (_, fields) in types.items())
    assert definition("no_such_msgs/msg/Thing") == ""


@pytest.mark.parametrize("killed", [False, True])
def test_a_compressed_file_and_its_plain_twin_are_read_once(tmp_path, killed):
    packing = (CompressionMode.FILE, CompressionFormat.ZSTD)
    bag = foreign_bag(tmp_path / "bag", motion(0, 2), "MCAP", packing)
    (packed,) = bag.glob("*.zstd")
    with zstandard.open(packed) as source:
        packed.with_suffix("").write_bytes(source.read())
    (bag / f"._{packed.name}").write_bytes(b"left by macOS")
    if killed:
        (bag / "metadata.yaml").unlink()
    unfinished = packed if killed else packed.with_suffix("")
    unfinished.write_bytes(unfinished.read_bytes()[:100])
    assert len(list(Run(bag).stamps("joint_states"))) == 240
