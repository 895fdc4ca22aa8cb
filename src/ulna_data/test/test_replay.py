"""The goals of a replay, on a stepped clock, for a joint that follows at once."""

import numpy as np
import pytest

pytest.importorskip("rosbags")

from ulna_client.policy.stream import EASE_SPEED, MAX_TICK
from ulna_data.replay import ReplayPlayer
from ulna_data.run import Sample

TICK = 1 / 120


def ramp(start, seconds, origin):
    """0.5 rad/s, sampled at 30 Hz."""
    times = np.arange(round(seconds * 30) + 1) / 30
    return [Sample(round((start + t) * 1e9), np.array([origin + 0.5 * t])) for t in times]


def played(samples, speed=1.0, tick=TICK):
    player, goals = ReplayPlayer(["joint"], samples, [4.0], speed), [{"joint": -1.0}]
    while goal := player.goal(tick, goals[-1], goals[-1]):
        goals.append(goal)
    return np.array([goal["joint"] for goal in goals]), player.replayed


@pytest.mark.parametrize("speed", [0.5, 1.0])
def test_it_eases_to_the_start_and_then_keeps_time(speed):
    goals, replayed = played(ramp(100, 2, 0.3), speed)
    assert np.abs(np.diff(goals)).max() <= EASE_SPEED * TICK and goals[-1] == pytest.approx(1.3)
    moving = goals[goals > 0.3 + 1e-9]
    assert len(moving) * TICK == pytest.approx(2 / speed, abs=2 * TICK)
    assert (replayed.parts, replayed.seconds) == (1, pytest.approx(2, abs=2 * TICK))


def test_a_reset_or_a_silence_in_the_recording_is_eased_over():
    goals, replayed = played([*ramp(0, 1, 0.3), *ramp(1.01, 1, -0.5), *ramp(60, 1, 0.1)])
    assert np.abs(np.diff(goals)).max() <= EASE_SPEED * TICK and goals[-1] == pytest.approx(0.6)
    assert replayed.parts == 3 and len(goals) * TICK < 10


def test_a_stall_is_not_made_up_for():
    goals, _ = played(ramp(0, 2, -1.0), tick=5.0)
    assert np.diff(goals).max() == pytest.approx(0.5 * MAX_TICK)
