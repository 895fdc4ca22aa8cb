"""Splines through points that give accelerations."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from ulna_control.laws.spline import Spline

MINIMUM_JERK = Polynomial([0, 0, 0, 10, -15, 6])
LIMITS = np.array([4.0]), np.array([40.0])


def sampled(path, times):
    """Times, and a column each of positions, velocities and accelerations."""
    times = np.array(times, float)
    return times, *(path.deriv(order)(times)[:, None] for order in range(3))


def test_a_quintic_is_followed_exactly_from_a_few_of_its_points():
    spline = Spline(*sampled(MINIMUM_JERK, [0, 0.3, 1]))
    for time in np.linspace(0, 0.99, 23):
        wanted = MINIMUM_JERK(time), MINIMUM_JERK.deriv()(time)
        assert np.ravel(spline(time)) == pytest.approx(wanted, abs=1e-12)


def test_a_piece_is_cubic_unless_both_of_its_points_give_accelerations():
    *rows, accelerations = sampled(MINIMUM_JERK, [0, 0.6, 1])
    accelerations[2] = np.nan
    mixed, cubic = Spline(*rows, accelerations), Spline(*rows)
    assert mixed(0.3)[0] == pytest.approx(MINIMUM_JERK(0.3))
    assert mixed(0.8)[0] == pytest.approx(cubic(0.8)[0]) != MINIMUM_JERK(0.8)


@pytest.mark.parametrize("count", [3, 10_000])
def test_a_quintic_within_the_limits_keeps_its_times(count):
    *rows, accelerations = sampled(2.1 * MINIMUM_JERK, np.linspace(0, 1, count))
    assert Spline.within(*rows, *LIMITS, accelerations).duration == pytest.approx(1)


@pytest.mark.parametrize(
    ("way", "given"), [(2.5, 0.0), (0.1, 400.0)], ids=["too fast", "too hard at its start"]
)
def test_a_quintic_is_slowed_to_the_limits_where_its_cubic_would_pass(way, given):
    *rows, accelerations = sampled(way * MINIMUM_JERK, [0, 1])
    accelerations[0] = given
    assert Spline.within(*rows, *LIMITS).duration == 1
    spline = Spline.within(*rows, *LIMITS, accelerations)
    times = np.linspace(0, spline.duration, 2001)
    speeds = np.array([spline(time)[1][0] for time in times])
    shares = np.abs(speeds).max() / 4, np.abs(np.diff(speeds) / times[1]).max() / 40
    assert max(shares) == pytest.approx(1, abs=0.01)
