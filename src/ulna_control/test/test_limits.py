"""Each limit's arithmetic, against figures worked by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest

from ulna_control.laws.gains import Gains
from ulna_control.laws.inequalities import Gaps, approach_speed, nearer_gaps, slowed, worst_row
from ulna_control.laws.ramp import Ramp
from ulna_control.limiter import Limiter
from ulna_control.limits import Inequalities, Limit
from ulna_control.limits.collision import CollisionLimit
from ulna_control.limits.floor import FloorLimit
from ulna_control.limits.lead import LeadLimit
from ulna_core import HardwareState, load_robot
from ulna_core.model import Model

ROBOT = load_robot("so101")
MODEL, ZERO = Model(ROBOT), np.zeros(6)


def state(position, velocity=ZERO):
    return HardwareState(np.array(position, float), np.array(velocity, float), ZERO, 0.0)


def ramp_at(position, velocity):
    """Two joints and a gripper, which brake at 9, 18 and 9 rad/s²."""
    ramp = Ramp([-2.0] * 3, [2.0] * 3, [4.0] * 3, [10.0, 20.0, 10.0], 2)
    ramp.restart(position, velocity)
    return ramp


def test_the_arm_stops_on_its_line_and_the_gripper_by_itself():
    ramp = ramp_at([0.0, 0.0, 0.0], [0.9, -3.6, -2.7])
    assert (ramp.stopping_time(), ramp.stopping_time(2)) == pytest.approx((0.3, 0.2))
    assert ramp.stopping_point() == pytest.approx([0.09, -0.36, -0.405])
    assert ramp_at([1.9, 0.0, 0.0], [3.6, 0.0, 0.0]).stopping_point()[0] == 2


def test_a_ramp_goes_no_faster_than_it_can_brake_from():
    ramp, dt = ramp_at([0.0] * 3, [0.0] * 3), 0.01
    arm, _, jaw = ramp.towards([-0.5, 0.0, 0.1], None, dt)
    for speed, way in ((-arm, 0.5), (jaw, 0.1)):
        assert speed**2 / (2 * 9) + speed * dt / 2 == pytest.approx(way)
    assert ramp.towards([1e-4, 0.0, 0.0], None, dt)[0] == pytest.approx(0.01)
    assert ramp.towards([0.02, 0.0, 0.0], [2.0, 0.0, 0.0], dt)[0] == pytest.approx(2)


def test_only_the_velocity_that_the_ramp_has_is_fed_forward():
    ramp = ramp_at([0.0] * 3, [1.0, -1.0, 1.0])
    assert ramp.allowed_part([3.0, -0.5, -2.0]) == [1, -0.5, 0]


def test_a_range_widens_at_both_ends():
    ramp = ramp_at([2.1, -2.2, 0.0], [0.0] * 3)
    assert (ramp.lower, ramp.upper) == ([-2, -2.2, -2], [2.1, 2, 2])


@pytest.mark.parametrize(("stopping_time", "delay"), [(0.0, 0.08), (0.2, 0.2)])
def test_a_gap_closes_at_a_speed_that_can_be_braked_in_it(stopping_time, delay):
    speed = approach_speed(0.05, stopping_time)
    assert speed * delay + speed**2 / (2 * 2.0) == pytest.approx(0.05)
    assert approach_speed(0.0, stopping_time) == pytest.approx(0)
    assert approach_speed(-1.0, stopping_time) == pytest.approx(2 * delay * (math.sqrt(0.5) - 1))


def test_the_worst_row_is_the_one_exceeded_by_most():
    closing, h, slides = [3.0, 9.0, 4.0, 4.0], [1.0, 4.0, 1.0, 5.0], [True, False, True, True]
    assert [worst_row(closing, h, slides, only) for only in (False, True)] == [1, 2]
    assert worst_row(h, h, slides, False) == -1


@pytest.mark.parametrize(("jaw", "pace"), [([1.0, -1.0, 1.0], 0.5), ([0.0, 1.0, 0.0], 0.25)])
def test_the_gripper_is_slowed_only_by_the_rows_that_it_closes(jaw, pace):
    allowed, row = slowed(
        [2.0, 1.0], [4.0, 2.0, 9.0], [2.0, 0.5, 1.0], [False, False, True], 1, jaw
    )
    assert (allowed, row) == ([0.5, pace], 1)


def test_a_pair_is_measured_again_once_its_gap_may_be_used_up():
    gaps = Gaps([[0.2, 0.1], [0.2, 0.1]])
    gaps.note(0, [1.0, 1.0], 0.1)
    gaps.note(1, [1.0, 1.0], 0.0)
    ways = [1.0, 1.001], [0.9, 1.2], [0.8, 1.2]
    assert [gaps.used_up(q, 0.5, 0.0005) for q in ways] == [[], [1], [0, 1]]


def test_an_arm_that_is_nearer_than_its_reference_is_stopped_but_not_pushed_away():
    assert nearer_gaps([5.0] * 4, [3.0, 3.0, 3.0, 6.0], [2.0, 4.0, 7.0, 2.0]) == [2, 1, 0, -1]


def test_the_lead_is_bounded_on_either_side_and_grows_with_speed():
    limit = LeadLimit(ROBOT, np.full(6, 0.4), lag=0.07)
    assert limit.inequalities(ZERO + 0.1, state(ZERO), 0.0) is None
    lead, velocity = np.array([0.37, -0.5, -0.47, 0, 0, 1]), [0, 0, -1, 0, 0, 0]
    rows = limit.inequalities(ROBOT.home + lead, state(ROBOT.home, velocity), 0.0)
    assert rows.G.tolist() == (np.eye(6)[:3] * [[1], [-1], [-1]]).tolist()
    assert rows.h == pytest.approx([1, 0, 1]) and not any(rows.slides)
    assert rows.causes[1] == "shoulder_lift does not follow"


def test_the_reference_waits_while_state_is_late():
    limiter = Limiter(ROBOT, MODEL, ROBOT.home, [LeadLimit(ROBOT, np.full(6, 0.4), lag=0.07)])
    goal, late = ROBOT.home + 0.1, state(ROBOT.home)
    late.age = 0.05
    limiter.advance(goal, 0.01, late)
    assert limiter.reference == pytest.approx(ROBOT.home, abs=1e-9) and "waiting" in limiter.blocked
    limiter.advance(goal, 0.01, state(ROBOT.home))
    assert (limiter.reference > ROBOT.home).all()


def test_a_tcp_below_the_floor_may_stay_or_rise_and_then_not_sink_back():
    low, higher = ROBOT.home, ROBOT.home - [0, 0.1, 0, 0, 0, 0]
    limit = FloorLimit(ROBOT, MODEL, 1.0)
    limit.restart(low)
    at_low, at_higher, back = (limit.inequalities(q, state(q), 0.0) for q in (low, higher, low))
    assert at_low.h[0] == pytest.approx(0) == at_higher.h[0] and back.h[0] < 0
    assert at_low.slides == [True] and at_low.G[0] @ (higher - low) < 0
    limit = FloorLimit(ROBOT, MODEL, MODEL.pose(low).position[2] - 0.05)
    limit.restart(low)
    rows = limit.inequalities(low, state(low), 0.0)
    assert (rows.h[0], rows.slides) == (pytest.approx(approach_speed(0.05, 0.0)), [False])


class Fixed(Limit):
    def __init__(self, rows):
        self.rows = rows

    def inequalities(self, reference, state, stopping_time):
        return self.rows


def velocity_under(rows, goal):
    """The steady velocity from zero towards a far goal, and what is said to block it."""
    joints = tuple(replace(joint, max_acceleration=math.inf) for joint in ROBOT.joints)
    limiter = Limiter(replace(ROBOT, joints=joints), MODEL, ZERO, [Fixed(rows)])
    limiter.advance(np.array(goal, float), 0.01, state(ZERO))
    return limiter.velocity, limiter.blocked


@pytest.mark.parametrize(
    ("speed", "slides", "velocity", "blocked"),
    [
        (5.0, False, (4, 2), ""),
        (1.0, False, (1, 0.5), ""),
        (0.0, False, (0, 0), "a wall"),
        (0.0, True, (0, 0.6), ""),
    ],
)
def test_a_row_slows_a_move_on_its_line_or_turns_it(speed, slides, velocity, blocked):
    rows = Inequalities(np.eye(6)[:1], np.array([speed]), ["a wall"], [slides])
    moved, cause = velocity_under(rows, [1, 0.5, 0, 0, 0, 0])
    assert (moved[:2], cause) == (pytest.approx(velocity, abs=1e-6), blocked)


@pytest.mark.parametrize(
    "mistake",
    [{"G": np.eye(5)[:1]}, {"h": np.array([np.nan])}, {"causes": []}, {"slides": [True, True]}],
)
def test_rows_that_make_no_sense_let_nothing_move(mistake):
    rows = Inequalities(np.eye(6)[:1], np.array([9.0]), ["a wall"], [True])._replace(**mistake)
    for goal in (0.5, -0.1):
        moved, cause = velocity_under(rows, [goal] * 6)
        assert moved == pytest.approx(ZERO, abs=1e-6) and cause.startswith("Fixed failed")


def pushed(q, v, acceleration, rows=None):
    """The acceleration that is left of a free torque. Here kd is 2, and a gap closes at 0.5 /s."""
    limiter, drag = Limiter(ROBOT, MODEL, q, [Fixed(rows)]), ROBOT.per_joint("damping") * v
    effort = MODEL.inverse_dynamics(q, v, np.array(acceleration, float)) + drag
    torque = limiter.guard(state(q, v), effort, Gains(1.0, 1.0), 0.001)
    assert limiter.velocity == pytest.approx(v)
    return MODEL.forward_dynamics(q, v, torque - drag)


@pytest.mark.parametrize("side", [1, -1])
def test_a_free_torque_is_braked_before_either_end_of_the_range(side):
    q, pan = ROBOT.home.copy(), side * np.eye(6)[0]
    q[0] = (ROBOT.upper if side > 0 else ROBOT.lower)[0] - 0.2 * side
    assert pushed(q, 0.3 * pan, 5 * pan) == pytest.approx(2 * (0.1 - 0.3) * pan, abs=1e-9)
    assert pushed(q, 0.3 * pan, -pan) == pytest.approx(-pan, abs=1e-9)


def test_a_free_torque_is_braked_by_the_row_that_it_would_break_and_no_more():
    rows = Inequalities(np.eye(6)[[0, 4]], np.array([0.1, 9.0]), ["near", "far"], [True, True])
    left = pushed(ROBOT.home, 0.3 * np.eye(6)[0], [0.5, 0, 0, 0, 0, 0.2], rows)
    assert left[[0, 5]] == pytest.approx([2 * (0.1 - 0.3), 0.2], abs=0.01)


def test_the_reference_slides_along_the_floor_and_never_under_it():
    floor = MODEL.pose(ROBOT.home).position[2] - 0.02
    limiter, heights = Limiter(replace(ROBOT, floor_height=floor), MODEL, ROBOT.home), []
    for _ in range(300):
        limiter.advance(ROBOT.home + np.array([1, 1, -0.5, 0, 0, 0]), 0.005, state(ZERO))
        heights.append(MODEL.pose(limiter.reference).position[2] - floor)
    assert 0 <= min(heights) < 1e-4 and limiter.reference[0] > 0.9


def test_bodies_may_meet_only_for_as_long_as_the_arm_parks():
    guard, home = CollisionLimit(ROBOT, 0.0, self_collision=True), ROBOT.home
    near = next(q for q in np.linspace(home, ROBOT.rest, 200) if guard.intrusions(q))

    def slowest():
        return guard.inequalities(near, state(near), 0.0).h.min()

    guard.restart(near)
    guard.permit(ROBOT.rest)
    assert slowest() > 0.005
    guard.permit(None)
    assert slowest() == pytest.approx(0, abs=1e-9)
