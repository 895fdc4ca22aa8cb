import json
from pathlib import Path

import pytest
from distributed import LocalCluster

from ulna_core import UlnaError
from ulna_data import episodes
from ulna_learn import cli
from ulna_learn.evaluation import wilson_interval
from ulna_learn.rollouts import Job, run_episode
from ulna_learn.workers import run_episodes

EXAMPLE = f"{Path(__file__).parents[3]}/examples/cube_policy.py:CubePolicy"
TIDY = str(Path(__file__).with_name("tidy.yaml"))
POLICIES = """
import os, pathlib
from numpy import random

class Idle:
    def act(self, observation):
        return observation.robot.home

class Jitter:
    def __init__(self, die_once=None):
        if die_once and not pathlib.Path(die_once).exists():
            pathlib.Path(die_once).touch()
            os._exit(1)

    def act(self, observation):
        return {"shoulder_pan": random.uniform(-0.2, 0.2)}

class Sagging(Idle):
    action_kind = "servo_goal"

    def act(self, observation):
        raise ValueError("<b>" + observation.state.mode)
"""


@pytest.fixture
def policies(tmp_path):
    (tmp_path / "policies.py").write_text(POLICIES)
    return tmp_path / "policies.py"


@pytest.mark.parametrize(
    ("scene", "plant"),
    [("cube", "torque"), ("stack", "servo"), ("sort", "servo"), ("handover", "servo")],
)
def test_the_expert_succeeds(scene, plant):
    assert run_episode(Job("expert", scene, launch_arguments={"plant": plant}), 1).cause == ""


def test_the_expert_succeeds_in_a_users_scene():
    assert run_episode(Job("expert", TIDY), 1).cause == ""


def test_an_episode_over_the_emulated_bus_succeeds_and_repeats_when_recorded():
    given = {"emulate": True, "hardware_type": "feetech"}
    trial = run_episode(Job("expert", "lift", launch_arguments=given), 1)
    assert trial.cause == ""
    short = run_episode(Job("expert", "lift", launch_arguments=given, seconds=1, record=True), 1)
    assert short.recording and len(short.trace) == 11 and short.trace == trial.trace[:11]


def test_the_example_succeeds_on_servos():
    assert run_episode(Job(EXAMPLE), 0).cause == ""


def test_a_policy_that_does_nothing_scores_zero_and_nothing_is_kept(policies, tmp_path, capsys):
    given = [f"{policies}:Idle", "--episodes", "2", "--seed", "7", "--seconds", "0.5", "--json"]
    with pytest.raises(UlnaError, match="no episode succeeded"):
        cli.collect([*given, "-o", str(tmp_path / "out")])
    result = json.loads(capsys.readouterr().out)
    assert (result["episodes"], result["successes"], result["interval"][0]) == (2, 0, 0)
    assert result["failures"][1] == {"seed": 8, "cause": "the time ran out: cube was never moved"}
    assert [each.outcome for each in episodes.load(tmp_path / "out")] == ["discarded"] * 2


def test_a_success_that_the_start_gave_away_does_not_count(policies, tmp_path):
    (scene := tmp_path / "done.yaml").write_text(
        "objects: {a: {sphere: 0.02, at: [0.2, 0]}}\nsuccess: {near: {object: a, at: [0.2, 0]}}"
    )
    assert "held from the start" in run_episode(Job(f"{policies}:Idle", str(scene)), 0).cause


def test_a_resumed_collection_repeats_no_seed(policies, tmp_path, capsys):
    given = [f"{policies}:Idle", "--episodes", "1", "--seconds", "0.1", "--json", "--resume"]
    for first in (["--seed", "7"], []):
        with pytest.raises(UlnaError, match="no episode succeeded"):
            cli.collect([*given, *first, "-o", str(tmp_path / "out")])
    assert [json.loads(line)["seed"] for line in capsys.readouterr().out.splitlines()] == [7, 8]


def test_the_kind_of_action_chooses_the_mode_and_a_report_tells_of_it(policies, tmp_path):
    given = [f"{policies}:Sagging", "--episodes", "1", "-o", str(tmp_path / "eval.html")]
    assert cli.evaluate(given) == 0
    page = (tmp_path / "eval.html").read_text()
    assert "&lt;b&gt;position" in page and "data:video/mp4" in page and "0 of 1" in page
    with pytest.raises(UlnaError, match="use plant:=servo"):
        cli.evaluate([*given, "--plant", "torque"])


def test_a_pool_that_loses_a_worker_and_a_cluster_equal_one_process(policies, tmp_path):
    job = Job(f"{policies}:Jitter", seconds=0.3)
    alone = list(run_episodes(job, range(3)))
    assert alone[0].trace != alone[1].trace
    fatal = Job(job.policy, policy_arguments={"die_once": str(tmp_path / "died")}, seconds=0.3)
    assert list(run_episodes(fatal, range(3), workers=2)) == alone
    assert (tmp_path / "died").exists()
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert list(run_episodes(job, range(3), cluster=cluster.scheduler_address)) == alone


def test_the_interval_is_wilsons():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998
