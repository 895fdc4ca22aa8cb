"""A JointTrajectory's accelerations and stamp, from its bytes to the robot's reference."""

import math
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from rclpy.time import Time
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ulna_control.ros.command_topics import timed_trajectory
from ulna_control.stepped import SteppedRobot
from ulna_core.ros.trajectories import TrajectoryArrays

NOW = 100
TURNTABLE = """<robot name="turntable"><link name="base"/>
  <link name="plate"><inertial><mass value="0.1"/><inertia ixx="1e-3" iyy="1e-3" izz="1e-3"/>
  </inertial></link>
  <joint name="turn" type="continuous"><parent link="base"/><child link="plate"/>
  <axis xyz="0 0 1"/></joint></robot>"""


@pytest.fixture
def arm():
    return SteppedRobot.simulated(mode="joint_pd_compensated")


def point(seconds, position, **rates):
    due = Duration(seconds=seconds).to_msg()
    return JointTrajectoryPoint(positions=[position], time_from_start=due, **rates)


def send(arm, *points, stamp=0):
    """Give the first joint a trajectory, at the time `NOW`."""
    message = JointTrajectory(joint_names=arm.robot.names[:1], points=points)
    message.header.stamp.sec = stamp
    arrays = TrajectoryArrays.decode(serialize_message(message))
    clock = SimpleNamespace(now=lambda: Time(seconds=NOW))
    return arm.runtime.execute(timed_trajectory(arrays, clock))


@pytest.mark.parametrize("further", [0, 3], ids=["one point", "viewed as arrays"])
@pytest.mark.parametrize(("accelerations", "quarter"), [([], 0.15625), ([0.0], 0.103516)])
def test_accelerations_make_it_quintic(arm, further, accelerations, quarter):
    rest = {"velocities": [0.0], "accelerations": accelerations}
    assert send(arm, *(point(1 + n, 1.0, **rest) for n in range(1 + further))).result == "accepted"
    assert arm.run(0.25).position[0] == pytest.approx(quarter, abs=0.005)


@pytest.mark.parametrize(
    ("accelerations", "cause"), [([math.nan], "is nan"), ([0.0, 0.0], "2 values for 1 joints")]
)
def test_bad_accelerations_are_refused(arm, accelerations, cause):
    answer = send(arm, point(1, 0.5), point(2, 1.0, accelerations=accelerations))
    assert answer.result == "refused" and "point 1" in answer.reason and cause in answer.reason


def test_it_waits_for_a_future_stamp(arm):
    assert send(arm, point(1, 0.5), stamp=NOW + 2).result == "accepted"
    assert arm.run(2).position[0] == pytest.approx(0, abs=1e-3)
    assert arm.run(0.5).position[0] == pytest.approx(0.25, abs=0.01)


def test_a_first_point_that_is_due_at_the_stamp_is_reached_by_then(arm):
    assert send(arm, point(0, 0.3), point(1, 0.5), stamp=NOW + 1).result == "accepted"
    assert arm.run(1).position[0] == pytest.approx(0.3, abs=0.01)


def test_a_stamp_of_another_clock_is_refused(arm):
    assert "another clock" in send(arm, point(1, 0.5), stamp=1_800_000_000).reason


def test_a_continuous_joint_takes_the_short_way_after_waiting(tmp_path):
    (tmp_path / "turntable.urdf").write_text(TURNTABLE)
    arm = SteppedRobot.simulated(str(tmp_path / "turntable.urdf"))
    send(arm, point(0.5, 6.0), stamp=NOW + 1)
    assert arm.run(1.7).position[0] == pytest.approx(6.0 - math.tau, abs=0.01)
