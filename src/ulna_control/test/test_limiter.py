from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ulna_control.laws.scaling import scale_on_top
from ulna_control.laws.spline import Spline
from ulna_control.limiter import BadCommand, Limiter
from ulna_core import HardwareState, load_robot
from ulna_core.model import Model

SO101 = replace(load_robot("so101"), floor_height=0.05)
MODEL = Model(SO101)


def advance(limiter, goal, dt):
    """With an arm that follows the reference exactly."""
    state = HardwareState(limiter.reference, limiter.velocity, np.zeros(6), 0.0)
    limiter.advance(goal, dt, state)
    return limiter.velocity


def arrays(bound):
    return st.lists(st.floats(-bound, bound), min_size=6, max_size=6).map(np.array)


@given(st.lists(st.tuples(arrays(10), st.floats(0.001, 0.04)), max_size=40))
def test_no_goal_takes_the_reference_past_range_speed_or_floor(goals):
    limiter = Limiter(SO101, MODEL, SO101.home)
    for goal, dt in goals:
        before = limiter.reference
        advance(limiter, goal, dt)
        assert (np.abs(limiter.reference - before) <= SO101.max_speed * dt + 1e-12).all()
        assert (limiter.reference >= SO101.lower - 1e-12).all()
        assert (limiter.reference <= SO101.upper + 1e-12).all()
        assert MODEL.pose(limiter.reference).position[2] >= 0.05


def test_the_range_widens_to_where_a_joint_rests_and_closes_behind_it():
    start = np.array([0, -1.85, 0, 0, 0, 0.0])
    limiter = Limiter(SO101, MODEL, start)
    for goal, reached in ((-1.85, -1.85), (-2.0, -1.85), (-1.8, -1.8), (-1.85, -1.8), (-1.7, -1.7)):
        for _ in range(10):
            advance(limiter, np.array([0, goal, 0, 0, 0, 0]), 0.04)
        assert limiter.reference[1] == pytest.approx(reached)
    assert (limiter.lower == SO101.lower).all()


def test_the_arm_keeps_to_a_line_and_the_gripper_to_its_own_pace():
    limiter = Limiter(SO101, MODEL, np.zeros(6))
    goal = np.array([1.0, -0.5, 0, 0, 0, 1.5])
    velocities = np.array([advance(limiter, goal, 0.001) for _ in range(600)])
    assert velocities[0] == pytest.approx([0.04, -0.02, 0, 0, 0, 0.04])
    assert velocities[150] == pytest.approx([4, -2, 0, 0, 0, 4])
    assert velocities[:, 0] == pytest.approx(-2 * velocities[:, 1], abs=1e-6)
    assert np.abs(np.diff(velocities, axis=0)).max() < 40 * 0.001 + 1e-9
    assert velocities[:, 0].min() > -1e-3 and (limiter.reference == goal).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_what_is_not_finite_goes_no_further(bad):
    limiter, values = Limiter(SO101, MODEL, SO101.home), np.array([0, 0, bad, 0, 0, 0])
    for call in (lambda: advance(limiter, values, 0.001), lambda: limiter.torque([*values])):
        with pytest.raises(BadCommand, match="not finite"):
            call()
    assert (limiter.reference == SO101.home).all()


@given(arrays(1), arrays(200))
def test_feedback_is_scaled_as_one_on_top_of_the_weight(weight, feedback):
    vectors = (x.tolist() for x in (weight, weight + feedback, SO101.max_torque))
    torque = np.array(scale_on_top(*vectors, gripper=5))
    assert (np.abs(torque) <= SO101.max_torque + 1e-9).all()
    given_to_arm, asked = (torque - weight)[:5], feedback[:5]
    assert np.outer(given_to_arm, asked) == pytest.approx(np.outer(asked, given_to_arm), abs=1e-9)


@given(st.lists(st.tuples(st.floats(0.05, 2), st.floats(-1, 1)), min_size=2, max_size=8))
def test_a_spline_meets_its_points_and_never_overshoots(points):
    times = np.cumsum([span for span, _ in points]) - points[0][0]
    positions = np.array([[position] for _, position in points])
    spline = Spline(times, positions, np.full_like(positions, np.nan))
    for index in range(len(times) - 1):
        piece = [spline(t)[0][0] for t in np.linspace(times[index], times[index + 1], 9)]
        assert (piece[0], piece[-1]) == pytest.approx(positions[index : index + 2, 0], abs=1e-9)
        assert np.ptp(piece) == pytest.approx(abs(piece[-1] - piece[0]), abs=1e-9)
