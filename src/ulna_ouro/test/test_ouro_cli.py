"""The subcommands of `ulna ouro` that simulate."""

import json
import subprocess
import sys

import numpy as np
import pytest

from ulna_core import UlnaError
from ulna_ouro.cli import ouro
from ulna_ouro.subcommands import simulate


@pytest.fixture
def reported(capsys):
    def call(line):
        assert ouro([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


def in_a_child(*lines):
    return subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True)


def test_gait_reports_its_distance(reported):
    assert 0.17 <= reported("gait wave 6")["distance_m"] <= 0.21


def test_evaluate_depends_on_its_seed_alone(reported):
    first, again, other = (reported(f"evaluate roll 1 --seed {seed}") for seed in (4, 4, 5))
    assert (first["builds"], first["successes"]) == (1, 1)
    assert first == again
    assert first["mean_distance_m"] != other["mean_distance_m"]


def test_stress_prints_a_row_for_each_condition(capsys, monkeypatch):
    monkeypatch.setattr(simulate, "STRESSES", simulate.STRESSES[:2])
    ouro(["stress", "1"])
    header, first, second = capsys.readouterr().out.splitlines()
    assert "ring kept" in header
    assert first.split()[:3] == ["as", "trained", "1"]
    assert second.startswith("stall torque x 0.67")


def test_limits_shows_the_swing_of_each_motion(reported):
    swings = {swing["motion"]: swing for swing in reported("limits 1")["swings"]}
    assert swings.keys() >= {"roll", "bite", "gait:wave", "gait:startle"}
    assert swings["gait:wave"]["highest_deg"] == pytest.approx([np.degrees(0.55)] * 8, abs=12)
    assert 0.2 < np.mean(swings["roll"]["load"]) < 0.7


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("gait wav", "invalid choice"),
        ("gait wave nan", "must be a number from"),
        ("evaluate roll 0", "whole number of 1 or more"),
        ("evaluate roll 2.5", "whole number"),
        ("evaluate roll --seed -1", "whole number from 0"),
        ("evaluate crawl", "no crawl policy is shipped"),
        ("evaluate roll --policy bite", "for bite, not for roll"),
        ("run roll --gain 1.5", "from 0 to 1"),
        ("run wave --robot so101 --emulate", "must have Ouro's joints"),
        ("evaluate roll --sysid ouro", "servo.delay: is missing"),
        ("evaluate roll --sysid so101", "must have Ouro's joints"),
        ("train roll -o kept", "exists"),
        ("demo -o kept", "exists"),
        ("run wave --emulate --log kept", "exists"),
        ("train roll -o kept/roll.npz", "cannot write"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(line, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").write_text("precious")
    with pytest.raises(UlnaError, match=words):
        ouro(line.split())
    assert (tmp_path / "kept").read_text() == "precious"


def test_training_leaves_the_checkpoints_of_an_earlier_run_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ulna_ouro.training", None)
    (tmp_path / "roll-checkpoints").mkdir()
    with pytest.raises(UlnaError, match="roll-checkpoints exists"):
        ouro(["train", "roll"])


def test_only_training_needs_the_extras(tmp_path):
    child = in_a_child(
        "import sys",
        "sys.modules.update(torch=None, stable_baselines3=None, gymnasium=None, tqdm=None)",
        "from ulna_ouro.cli import ouro",
        "ouro(['evaluate', 'bite', '1'])",
        f"ouro(['train', 'bite', '-o', {str(tmp_path / 'bite.npz')!r}])",
    )
    assert "of 1 builds succeeded" in child.stdout
    assert "pip install '.[train]'" in child.stderr


def test_the_video_shows_the_robot_moving(tmp_path):
    av = pytest.importorskip("av")
    path = tmp_path / "wave.mp4"
    child = in_a_child(
        "from ulna_sim.cameras import gl",
        "assert gl.choose_backend(), 'no OpenGL'",
        "import os; os.environ['MUJOCO_GL'] = gl.choose_backend()",
        "from ulna_ouro import act, cli, playback",
        "act.play = lambda plant, player, seconds: playback.play(plant, player, seconds / 20)",
        f"cli.ouro(['demo', '-o', {str(path)!r}])",
    )
    if "no OpenGL" in child.stderr:
        pytest.skip("MuJoCo finds no OpenGL")
    assert "wrote" in child.stdout, child.stderr
    with av.open(str(path)) as video:
        first, *_, last = (f.to_ndarray(format="rgb24").astype(int) for f in video.decode(video=0))
    green = (first[..., 1] > first[..., 0] + 40) & (first[..., 1] > first[..., 2])
    assert green.mean() > 0.02
    assert (np.abs(last - first).max(axis=2) > 40).mean() > 0.01
