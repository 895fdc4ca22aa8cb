"""The `follow_joint_trajectory` action, which is served wherever control_msgs is installed."""

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("control_msgs")

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from processes import wait_for

Result = FollowJointTrajectory.Result
LONG = 300
"""Seconds: a goal that is still running whenever the test gets round to ending it."""


class Goal:
    """One joint to one position."""

    def __init__(self, client, position, seconds, joint="shoulder_pan", **tolerances):
        point = JointTrajectoryPoint(positions=[position], time_from_start=Duration(sec=seconds))
        trajectory = JointTrajectory(joint_names=[joint], points=[point])
        self.feedback = []
        sent = client.send_goal_async(
            FollowJointTrajectory.Goal(trajectory=trajectory, **tolerances),
            lambda message: self.feedback.append(message.feedback),
        )
        wait_for(sent.done, "the goal to be taken")
        self.handle = sent.result()
        self._answer = self.handle.get_result_async()

    def running(self):
        wait_for(lambda: self.feedback, "feedback")
        return self

    def result(self, status):
        wait_for(self._answer.done, "the goal's result")
        assert self._answer.result().status == status, self._answer.result()
        return self._answer.result().result


@pytest.fixture
def manager(ros):
    return ros.start_node(
        "ulna_control.controller_manager_node", mode="joint_pd_compensated", enable=True
    )


@pytest.fixture
def client(ros, manager):
    name = "joint_trajectory_controller/follow_joint_trajectory"
    client = ActionClient(ros.node, FollowJointTrajectory, name)
    wait_for(client.server_is_ready, "the action server")
    return client


def test_a_goal_succeeds_when_the_arm_is_there(ros, client):
    arm, goal = ros.robot(), Goal(client, 0.5, 1)
    assert goal.result(GoalStatus.STATUS_SUCCEEDED).error_code == Result.SUCCESSFUL
    assert goal.feedback[-1].joint_names == ["shoulder_pan"]
    assert goal.feedback[-1].actual.positions[0] == pytest.approx(0.5, abs=0.1)
    arm.wait_for_joints(shoulder_pan=0.5)
    beyond = Goal(client, 2.2, 1).result(GoalStatus.STATUS_SUCCEEDED)
    assert "clamped shoulder_pan" in beyond.error_string


def test_a_goal_that_cannot_be_met_is_aborted_with_the_cause(ros, client):
    def aborted(code, cause, *arguments, **tolerances):
        result = Goal(client, *arguments, **tolerances).result(GoalStatus.STATUS_ABORTED)
        assert result.error_code == code
        assert cause in result.error_string

    aborted(Result.INVALID_GOAL, "radians, not degrees", 95.0, 1)
    aborted(Result.INVALID_GOAL, "did you mean 'shoulder_pan'", 0.5, 1, "shoulder_pam")
    tight = [JointTolerance(name="shoulder_lift", position=1e-5)]
    assert ros.robot().set("mode", "joint_pd_raw").successful  # it sags
    lift = ("shoulder_lift is", 0.0, 1, "shoulder_lift")
    aborted(Result.PATH_TOLERANCE_VIOLATED, *lift, path_tolerance=tight)
    aborted(Result.GOAL_TOLERANCE_VIOLATED, *lift, goal_tolerance=tight)
    assert ros.robot().set("mode", "task_pd_compensated").successful
    aborted(Result.INVALID_GOAL, "set the mode to joint_pd", 0.5, 1)


def test_a_goal_ends_when_it_is_cancelled_replaced_or_stopped(ros, client):
    arm, cancelled = ros.robot(), Goal(client, 1.0, LONG).running()
    arm.wait_for_status(source="joint_trajectory_controller")
    cancelled.handle.cancel_goal_async()
    cancelled.result(GoalStatus.STATUS_CANCELED)
    arm.wait_for_status(source="hold")

    replaced = Goal(client, 1.0, LONG).running()
    Goal(client, -0.3, 1).result(GoalStatus.STATUS_SUCCEEDED)
    assert "replaced" in replaced.result(GoalStatus.STATUS_ABORTED).error_string
    arm.wait_for_joints(shoulder_pan=-0.3)

    stopped = Goal(client, 1.0, LONG).running()
    assert arm.call("stop").success
    assert "stopped" in stopped.result(GoalStatus.STATUS_ABORTED).error_string


def test_the_manager_ends_cleanly_under_a_running_goal(manager, client):
    Goal(client, 1.0, LONG).running()
    assert manager.stop() == 0
    assert "Traceback" not in manager.output
