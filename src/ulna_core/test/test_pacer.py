import pytest

from ulna_core import CommandRefused
from ulna_core.pacer import Pacer


@pytest.mark.parametrize("speed", [0.25, 1.0, 3.0])
def test_no_fraction_of_a_step_is_lost(speed):
    pacer = Pacer(0.001, speed)
    assert sum(pacer.due(frame / 120) for frame in range(1201)) == pytest.approx(1e4 * speed, abs=1)


def test_a_long_stall_is_not_caught_up():
    pacer = Pacer(0.001)
    assert [pacer.due(now) for now in (0.0, 5.0, 4.0)] == [0, 100, 0]


def test_a_pause_owes_only_single_steps():
    pacer = Pacer(0.001)
    with pytest.raises(CommandRefused, match="sim/pause"):
        pacer.step_once()
    pacer.paused = True
    pacer.step_once()
    assert [pacer.due(now) for now in (0.0, 0.05)] == [1, 0]


def test_steps_that_are_put_off_come_again_as_far_as_the_backlog_allows():
    pacer = Pacer(0.001)
    pacer.due(0.0)
    pacer.put_off(30)
    assert (pacer.due(0.01), pacer.lost) == (40, 0)
    pacer.put_off(95)
    assert (pacer.due(0.03), pacer.lost) == (100, pytest.approx(0.015))
    pacer.put_off(30)
    pacer.paused = True
    assert pacer.due(0.04) == 0
