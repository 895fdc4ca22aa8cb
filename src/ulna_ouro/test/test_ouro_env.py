"""The observation, the tasks and the Gymnasium environment."""

import math
from dataclasses import replace

import numpy as np
import pytest

from ulna_core import ConfigError, HardwareError, load_robot
from ulna_core.sensors import ImuReading
from ulna_ouro import gaits
from ulna_ouro.builds import Ranges
from ulna_ouro.episode import TaskEpisode
from ulna_ouro.evaluation import attempt
from ulna_ouro.observation import FrameStack, Readings, frame
from ulna_ouro.players import PolicyPlayer
from ulna_ouro.policy import find_policy
from ulna_ouro.simulator import OuroSimulator
from ulna_ouro.tasks import TASKS, Step

pytest.importorskip("gymnasium")

import gymnasium
from gymnasium.utils.env_checker import check_env

from ulna_ouro.env import OuroEnv

NOMINAL = Ranges().middle()


def test_a_frame_has_the_published_order_and_scales():
    head = ImuReading("", 9.81 * np.array([0.1, 0.2, 9.0]), 5 * np.array([0.7, 0.8, -9.0]))
    mid = ImuReading("", 9.81 * np.array([0.4, 0.5, 0.6]), 5 * np.array([1.0, 1.1, 1.2]))
    action = np.linspace(-1, 1, 8)
    expected = [0.1, 0.2, 4, 0.4, 0.5, 0.6, 0.7, 0.8, -4, 1.0, 1.1, 1.2, 3.2 / 3, 1, *action]
    assert frame(Readings(head, mid, 5.0, True), action) == pytest.approx(expected)


def test_history_repeats_the_first_frame_and_keeps_the_oldest_first():
    history = FrameStack()
    seen = [history.add(np.array([number], np.float32)).tolist() for number in range(4)]
    assert seen == [[0, 0, 0], [0, 0, 1], [0, 1, 2], [1, 2, 3]]


def test_a_player_on_a_back_end_acts_exactly_as_its_policy_does_in_training():
    policy = find_policy("bite")
    episode, player = TaskEpisode(policy.task, NOMINAL, None), PolicyPlayer(policy)
    simulator = OuroSimulator(load_robot("ouro"))
    for _ in range(50):
        simulator.write(player.goal(0, Readings.from_readings(simulator.read().sensors)))
        simulator.step()
        action = policy.act(episode.observation)
        episode.step(action)
        assert player.action.tolist() == action.tolist()


def test_a_back_end_without_the_sensors_is_refused():
    with pytest.raises(HardwareError, match="needs both IMUs"):
        Readings.from_readings({"latch": True})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_the_environment_passes_gymnasiums_check(task):
    check_env(gymnasium.make("ulna/Ouro-v0", task=task).unwrapped)


def test_evaluation_runs_the_environments_episodes():
    policy, env = find_policy("roll"), OuroEnv("roll")
    observation, _ = env.reset(seed=7)
    for _, episode in zip(range(20), attempt(policy, 7, Ranges()), strict=False):
        observation = env.step(policy.act(observation))[0]
        assert observation.tolist() == episode.observation.tolist()


def test_each_reset_draws_another_build_unless_told_not_to():
    for randomise, builds in ((True, 3), (False, 1)):
        env = OuroEnv("bite", randomise=randomise)
        env.reset(seed=0)
        assert len({env.reset()[0].tobytes() for _ in range(3)}) == builds


def test_an_unknown_task_or_an_unusable_action_is_refused():
    with pytest.raises(ConfigError, match="did you mean 'roll'"):
        OuroEnv("rol")
    env = OuroEnv()
    env.reset(seed=0)
    for action in (np.zeros(7), np.zeros(1), np.full(8, np.nan)):
        with pytest.raises(ValueError, match="8 finite numbers"):
            env.step(action)


@pytest.mark.parametrize(
    ("task", "change", "reward"),
    [
        ("roll", {}, 1 - 0.6 - 0.02 - 0.25),
        ("roll", {"speed": -1.0, "latched": False}, -1.6 - 0.6 - 0.02 - 0.25 - 40),
        ("bite", {}, 0.2 - 0.3 - 0.01 + 1),
        ("bite", {"was_latched": False}, 0.2 - 0.3 - 0.01 + 11),
        ("crawl", {"latched": False}, 1.8 - 0.06 - 0.02),
        ("crawl", {}, 1.8 - 0.06 - 0.02 - 2),
    ],
)
def test_rewards_are_the_published_ones(task, change, reward):
    step = Step(0.5, current=2, jerk=1, strain=0.5, closing=0.01, was_latched=True, latched=True)
    assert TASKS[task].reward(replace(step, **change)) == pytest.approx(reward)


def test_a_roll_fails_when_the_latch_opens():
    episode = TaskEpisode(TASKS["roll"], replace(NOMINAL, magnet=0.5), None)
    while (reward := episode.step(np.sign(gaits.startle(0)))) > -40:
        assert episode.steps < 50
    assert (episode.failed, episode.succeeded, reward < -40) == (True, False, True)


def test_the_distance_rolled_is_what_the_rings_turns_account_for(figure):
    pitches = []
    for episode in attempt(find_policy("roll"), 1000, Ranges()):
        x, _, z = episode.plant.data.body("segment_4").xmat[::3]
        pitches.append(math.atan2(-z, x))
    turns = (np.unwrap(pitches)[-1] - pitches[0]) / math.tau
    around_the_treads = 9 * 0.048 + math.tau * 0.009
    assert 0.9 < figure("metres a turn", episode.distance / turns) / around_the_treads < 1.02


def test_a_fall_ends_the_episode():
    episode = TaskEpisode(TASKS["roll"], replace(NOMINAL, magnet=100), None)
    episode.plant.data.body("segment_4").xfrc_applied[3] = 0.5
    while not episode.failed:
        assert episode.steps < 100
        reward = episode.step(np.zeros(8))
    assert episode.plant.fallen
    assert reward < -2


def test_lying_still_runs_out_of_time_without_a_bite():
    env = OuroEnv("bite", randomise=False)
    env.reset()
    results = [env.step(np.full(8, -0.4)) for _ in range(300)]
    assert [truncated for *_, truncated, _ in results] == [False] * 299 + [True]
    assert results[-1][-1]["is_success"] is False
