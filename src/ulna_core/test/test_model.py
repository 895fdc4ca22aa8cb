import json
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulna_core import ConfigError, load_robot
from ulna_core.geometry import Pose, quaternion_from_rotation, rotation_from_quaternion
from ulna_core.geometry import rotation_from_rpy as from_rpy
from ulna_core.model import Model

REFERENCE = json.loads(Path(__file__).with_name("so101_reference.json").read_text())
SO101 = load_robot("so101")


@pytest.mark.parametrize("sample", REFERENCE["samples"])
def test_the_so101_matches_the_official_model(sample):
    model, within = Model(SO101), REFERENCE["tolerances"]
    q, v = np.array(sample["q"]), np.array(sample["v"])
    pose = model.pose(q)
    turn = pin.log3(pose.rotation.T @ rotation_from_quaternion(sample["tcp_quaternion_xyzw"]))
    links_alone = model.mass_matrix(q) - np.diag(SO101.per_joint("armature"))
    assert np.linalg.norm(pose.position - sample["tcp_position"]) < within["tcp_position"]
    assert np.linalg.norm(turn) < within["tcp_angle"]
    assert np.abs(model.gravity(q) - sample["gravity_torque"]).max() < within["torque"]
    assert np.abs(model.bias(q, v) - sample["bias_torque"]).max() < within["torque"]
    assert np.abs(links_alone - sample["mass_matrix"]).max() < within["mass_matrix"]


def test_results_are_not_overwritten_by_the_next_call():
    model, q, zero = Model(SO101), SO101.home.copy(), np.zeros(6)
    calls = (
        model.gravity,
        model.jacobian,
        model.mass_matrix,
        lambda q: model.pose(q).rotation,
        lambda q: model.bias(q, zero),
        lambda q: model.inverse_dynamics(q, zero, zero),
        lambda q: model.forward_dynamics(q, zero, zero),
    )
    for call in calls:
        first = call(q)
        kept = first.copy()
        call(zero)
        assert (first == kept).all()


def test_a_payload_weighs_on_the_shoulder():
    q = np.zeros(6)
    extra = Model(SO101.with_payload(0.1)).gravity(q) - Model(SO101).gravity(q)
    assert extra[1] == pytest.approx(-0.1 * 9.81 * (0.3914 - 0.0692), rel=1e-3)


def test_an_unknown_link_lists_those_that_exist():
    with pytest.raises(ConfigError, match=r"did you mean 'wrist_link'.*base_link"):
        Model(SO101).pose(SO101.home, "wrist_lnk")


@given(st.tuples(*[st.floats(-3.2, 3.2)] * 3))
def test_rotations_agree_with_pinocchio_and_round_trip(rpy):
    rotation = from_rpy(rpy)
    quaternion = quaternion_from_rotation(rotation)
    assert rotation == pytest.approx(pin.rpy.rpyToMatrix(*rpy))
    assert rotation_from_quaternion(quaternion) == pytest.approx(rotation)
    assert quaternion[3] >= 0
    pose = Pose(np.array(rpy), rotation)
    assert (pose.inverse() @ pose).position == pytest.approx(np.zeros(3))
