"""What is taken from the joint states of a plant behind two topics."""

import math

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState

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
