"""Lines and taught poses, as a script gives them."""

import pytest

import ulna
from ulna_client import Refused
from ulna_client.poses import MAX_BYTES, PoseBook
from ulna_client.report import printable


def test_poses_are_taught_kept_and_played_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("ULNA_HOME", str(tmp_path))
    points = {"left": (0.25, 0.08, 0.12), "right": (0.25, -0.08, 0.15)}
    with ulna.simulate("so101", table=0.0, self_collision=True) as robot:
        for name, point in points.items():
            robot.move_line(point, speed=0.3)
            assert robot.wait_for_tcp(point, tol=0.0002)
            robot.save_pose(name)
        assert "table" in robot.move_tcp((0.25, 0, -0.1)).reason
    with ulna.simulate("so101") as robot:
        robot.play_poses(["right", "left"])
        assert all(robot.wait_for_tcp(points[name], tol=0.001) for name in ("right", "left"))
        with pytest.raises(Refused, match=r"unknown pose 'up' \(saved: left, right\)"):
            robot.move_to_pose("up")
        robot.poses().path.write_text("{")
        with pytest.raises(Refused, match="cannot read"):
            robot.save_pose("up")
        assert robot.poses().path.read_text() == "{"


def test_saving_loses_no_pose_to_a_repeated_name_or_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("ULNA_HOME", str(tmp_path))
    book = PoseBook("so101")
    book.save("up", {"a": 1.0})
    with pytest.raises(Refused, match="would pass its limit"):
        book.save("down", {"a" * MAX_BYTES: 1.0})
    assert book.read() == {"up": {"a": 1.0}}
    book.path.write_text('{"version": 1, "poses": {"up": {"a": 1}, "up": {"a": 2}}}')
    with pytest.raises(Refused, match="'up' is given twice"):
        book.save("down", {"a": 0.0})


@pytest.mark.parametrize("angle", ["NaN", "Infinity", "null", '"0.5"'])
def test_a_pose_without_a_number_is_named(angle, tmp_path):
    book = PoseBook("so101")
    book.path = tmp_path / "poses.json"
    book.path.write_text(f'{{"version": 1.0, "poses": {{"up": {{"a": {angle}}}}}}}')
    with pytest.raises(Refused, match="the pose 'up' must give each joint a finite number"):
        book.read()


def test_a_terminal_is_given_no_escape_codes():
    assert printable("würfel \x1b[2J") == "würfel \\x1b[2J"
