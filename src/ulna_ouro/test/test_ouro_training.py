"""Training, for one update."""

import json
import shlex

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from ulna_ouro import training
from ulna_ouro.builds import Ranges
from ulna_ouro.cli import ouro
from ulna_ouro.policy import find_policy, load_policy
from ulna_ouro.subcommands import train


@pytest.fixture(autouse=True)
def _tiny(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "ENVIRONMENTS", 2)
    monkeypatch.setattr(training, "STEPS_PER_UPDATE", 512)
    monkeypatch.setattr(train, "UPDATES_PER_CHECKPOINT", 1)
    monkeypatch.chdir(tmp_path)


def test_numpy_acts_as_the_torch_network_does():
    policy = find_policy("roll")
    trainer = training.Trainer("roll", Ranges(), 0, policy)
    for observation in np.random.default_rng(0).normal(0, 0.3, (10, 66)).astype(np.float32):
        expected, _ = trainer.ppo.predict(observation, deterministic=True)
        assert policy.act(observation) == pytest.approx(expected, abs=1e-5)


def test_the_command_in_a_checkpoint_makes_that_checkpoint_again(tmp_path, capsys):
    ouro(["train", "crawl", "--steps", "1000", "--seed", "3", "--json"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["origin"]["steps"] == 1024
    assert "1024/1024" in printed.err
    checkpoint = load_policy(tmp_path / "crawl-checkpoints/512.npz")
    ouro([*shlex.split(checkpoint.origin.command)[2:], "-o", "again.npz"])
    again, final = load_policy(tmp_path / "again.npz"), load_policy(tmp_path / "crawl.npz")
    for name, array in checkpoint.arrays.items():
        assert np.array_equal(again.arrays[name], array)
        assert not np.array_equal(final.arrays[name], array)


def test_fine_tuning_starts_from_the_given_policy(tmp_path):
    ouro(["train", "roll", "--steps", "1", "--init", "roll", "--magnet", "1.5"])
    tuned, shipped = load_policy(tmp_path / "roll.npz"), find_policy("roll")
    assert tuned.origin.command.endswith("--init roll --magnet 1.5")
    for name, array in shipped.arrays.items():
        assert 0 < np.abs(tuned.arrays[name] - array).max() < 0.01


def test_training_in_parallel_gives_the_same_weights(tmp_path):
    for name, options in {"alone.npz": [], "parallel.npz": ["--parallel"]}.items():
        ouro(["train", "bite", "--steps", "1", "-o", name, *options])
    alone, parallel = load_policy(tmp_path / "alone.npz"), load_policy(tmp_path / "parallel.npz")
    for name, array in alone.arrays.items():
        assert np.array_equal(parallel.arrays[name], array)
