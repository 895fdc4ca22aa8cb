"""What is taken from the joint states of a plant behind two topics."""

import math

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState

from processes import wait_for
from ulna_control.ros.partial_states import PartialStates
from ulna_control.ros.topic_hardware import reported
from ulna_core import CommandRefused, load_robot

ROBOT = load_robot("so101")
GOOD, NONE = [0.1] * 6, [math.nan] * 6


def state(**arrays):
    """Of a plant with one more joint, of which it knows nothing."""
    arrays = {"position": GOOD, "velocity": GOOD, "effort": GOOD} | arrays
    padded = {key: [math.nan, *values] for key, values in arrays.items()}
    return JointState(name=["rail", *ROBOT.names], **padded)


@pytest.mark.parametrize(
    ("arrays", "present"),
    [
        ({}, ["position", "velocity", "effort"]),
        ({"effort": NONE}, ["position", "velocity"]),
        ({"velocity": [*GOOD[:5], math.nan], "effort": NONE}, ["position"]),
    ],
)
def test_an_interface_with_nan_is_absent(arrays, present):
    taken = reported(ROBOT, state(**arrays), "position")
    assert {key: array.tolist() for key, array in taken.items()} == dict.fromkeys(present, GOOD)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"position": NONE}, "in position, shoulder_pan is nan"),
        ({"effort": [math.inf] * 6}, "in effort, shoulder_pan is inf"),
        ({"velocity": NONE}, "torque control needs a velocity"),
    ],
)
def test_a_refusal_names_the_field(arrays, cause):
    with pytest.raises(CommandRefused, match=cause):
        reported(ROBOT, state(**arrays), "effort")


def test_a_publisher_without_velocities_leaves_them_absent():
    parts = PartialStates(ROBOT.names)
    assert not parts.take(JointState(name=["rail"], position=[1.0, 2.0]), 0)
    parts.take(JointState(name=ROBOT.names[:5], position=GOOD[:5], velocity=GOOD[:5]), 1)
    assert parts.missing == ["gripper"]
    parts.take(JointState(name=["gripper"], position=[0.1]), 2)
    assert list(reported(ROBOT, parts.whole(), "position")) == ["position"]
    assert parts.oldest() == ("shoulder_pan", 1)


def test_an_arm_and_a_gripper_may_publish_apart_but_neither_may_fall_silent(ros):
    def driver(names, position, period):
        publisher = ros.node.create_publisher(JointState, "robot_joint_states", 10)
        message = JointState(name=names, position=[position] * len(names))
        return ros.node.create_timer(period, lambda: publisher.publish(message))

    driver(ROBOT.names[:5], 0.1, 0.01)
    gripper = driver(["gripper"], 0.7, 0.05)
    topic = "ulna_control.ros.topic_hardware:TopicHardware"
    ros.start_node("ulna_control.controller_manager_node", hardware_class=topic)
    arm = ros.robot()
    arm.wait_for_joints(shoulder_pan=0.1, gripper=0.7)
    wait_for(lambda: arm.call("enable").success)
    gripper.cancel()
    arm.wait_for_status(state="fault")
