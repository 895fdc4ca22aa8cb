"""Policy files, and what the shipped policies achieve."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from ulna_core import ConfigError
from ulna_ouro.act import perform
from ulna_ouro.evaluation import STRESSES, evaluate
from ulna_ouro.playback import plant_for
from ulna_ouro.players import find_player
from ulna_ouro.policy import SHIPPED, find_policy, load_policy

UNSEEN = range(1000, 1060)


def altered(tmp_path, about=None, **changes):
    arrays = dict(np.load(SHIPPED / "roll.npz")) | changes
    arrays["about"] = json.dumps(json.loads(str(arrays["about"])) | (about or {}))
    path = tmp_path / "altered.npz"
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


@pytest.mark.timeout(900)
def test_the_shipped_roll_on_sixty_unseen_builds(figure):
    score = evaluate(find_policy("roll"), UNSEEN)
    assert figure("successes", score.successes) >= 57
    assert figure("mean distance, m", score.mean_distance_m) >= 2.7


@pytest.mark.timeout(900)
def test_the_shipped_bite_on_sixty_unseen_builds(figure):
    assert figure("successes", evaluate(find_policy("bite"), UNSEEN).successes) >= 57


def test_every_stress_changes_the_outcome_or_the_latchs_strength():
    roll = find_policy("roll")
    as_trained, *stressed = (evaluate(roll, [1000], condition=each) for each in STRESSES)
    same = [c.name for c, score in zip(STRESSES[1:], stressed, strict=True) if score == as_trained]
    assert all(name.startswith("magnet") for name in same), same


def test_the_whole_act():
    scenes = []
    act = perform(plant_for("wave"), find_policy("bite"), find_policy("roll"), scenes.append)
    assert list(dict.fromkeys(scenes)) == ["crawl", "bite", "roll", "startle"]
    assert act.crawled_m > 0.1
    assert act.rolled_m > 1.5


@pytest.mark.parametrize("task", ["roll", "bite"])
def test_a_shipped_policy_names_the_command_that_made_it(task):
    origin = find_policy(task).origin
    assert origin.command == f"ulna ouro train {task} --steps {origin.steps} --seed {origin.seed}"


def test_a_policy_survives_saving(tmp_path):
    policy = find_policy("roll")
    policy.save(tmp_path / "copy.npz")
    copy, observation = load_policy(tmp_path / "copy.npz"), np.ones(66, np.float32)
    assert copy.origin == policy.origin
    assert copy.act(observation).tolist() == policy.act(observation).tolist()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"actor.0.weight": np.zeros((128, 22))}, r"shape \(128, 22\), not \(128, 66\)"),
        ({"actor.2.bias": None}, "actor.2.bias is missing"),
        ({"actor.3.bias": np.zeros(8)}, "another kind of network"),
        ({"actor.2.bias": np.full(8, np.nan)}, "finite floats"),
        ({"actor.2.bias": np.full(8, 1e300)}, "finite floats"),
        ({"actor.2.bias": np.array(["a"] * 8)}, "finite floats"),
        ({"padding": np.zeros(2**20)}, "more than 4 MB"),
        ({"about": {"version": 2}}, "upgrade Ulna"),
        ({"about": {"task": "fly"}}, "unknown value 'fly'"),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused(tmp_path, changes, words):
    with pytest.raises(ConfigError, match=words):
        load_policy(altered(tmp_path, **changes))


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "bare.npz", weights=np.zeros(3))
    (tmp_path / "cut.npz").write_bytes((SHIPPED / "roll.npz").read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "sb3.zip", "w") as archive:
        archive.writestr("policy.pth", "")
    for name, words in {
        "bare.npz": "not a policy made by",
        "cut.npz": "not an archive of plain arrays",
        "sb3.zip": "it holds 'policy.pth'",
        "absent.npz": "cannot read",
    }.items():
        with pytest.raises(ConfigError, match=words):
            load_policy(tmp_path / name)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code_from_the_file(tmp_path):
    witness = tmp_path / "ran"
    inside = altered(tmp_path, log_std=np.array([Touch(witness)]))
    (tmp_path / "whole.npz").write_bytes(pickle.dumps(Touch(witness)))
    for path in (inside, tmp_path / "whole.npz"):
        with pytest.raises(ConfigError, match="not an archive of plain arrays"):
            load_policy(path)
    assert not witness.exists()
    np.load(inside, allow_pickle=True)["log_std"]
    assert witness.exists(), "the file would have run code in a careless reader"


def test_names_that_lead_nowhere_are_refused():
    with pytest.raises(ConfigError, match="for roll, not for bite"):
        find_policy(str(SHIPPED / "roll.npz"), "bite")
    with pytest.raises(ConfigError, match="ulna ouro train crawl"):
        find_player("crawl")
    with pytest.raises(ConfigError, match="did you mean 'wave'"):
        find_player("wav")
