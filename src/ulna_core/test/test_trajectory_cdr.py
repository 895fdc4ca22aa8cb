"""The quick reader of trajectories against rclpy's own."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Duration
from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ulna_core.ros.trajectories import TrajectoryArrays


def trajectory(names, count, arrays):
    random, message = np.random.default_rng(0), JointTrajectory(joint_names=names)
    message.header.frame_id, message.header.stamp.sec = "base", 7
    for index in range(count):
        values = {key: random.normal(size=len(names)).tolist() for key in arrays}
        due = Duration(sec=index, nanosec=1000 * index)
        message.points.append(JointTrajectoryPoint(time_from_start=due, **values))
    return message


def assert_read_as_rclpy_does(message):
    quick, own = TrajectoryArrays.decode(serialize_message(message)), TrajectoryArrays.of(message)
    assert (quick.header, quick.joint_names) == (own.header, own.joint_names)
    assert list(quick.times) == pytest.approx(own.times, abs=1e-12)
    for rows, wanted in zip(quick[3:], own[3:], strict=True):
        assert list(map(list, rows)) == list(map(list, wanted))
    return quick


@pytest.mark.parametrize("names", [["a"], ["ab", "ellbögen"], ["abcd", "e", "fgh"]])
@pytest.mark.parametrize(
    "arrays",
    [
        ["positions"],
        ["positions", "velocities"],
        ["positions", "accelerations"],
        ["positions", "velocities", "accelerations", "effort"],
    ],
)
def test_a_long_trajectory_is_viewed_as_arrays(names, arrays):
    assert isinstance(assert_read_as_rclpy_does(trajectory(names, 9, arrays)).times, np.ndarray)


@pytest.mark.parametrize("odd", range(6))
@pytest.mark.parametrize("size", [0, 1, 3])
def test_points_that_differ_are_read_one_by_one(odd, size):
    message = trajectory(["a", "b"], 6, ["positions", "velocities"])
    message.points[odd].velocities = [1.0] * size
    assert_read_as_rclpy_does(message)


@pytest.mark.parametrize("count", range(3))
def test_a_short_trajectory(count):
    assert_read_as_rclpy_does(trajectory(["a"], count, ["positions"]))
