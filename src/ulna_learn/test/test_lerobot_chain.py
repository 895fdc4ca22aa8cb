"""The tutorial in miniature, and the plugin, with the real LeRobot."""

import json
import math
import re
import shlex
import shutil
from pathlib import Path

import pytest

import ulna
from processes import free_port
from ulna_data.bag.storage import ALWAYS
from ulna_data.run import Run
from ulna_learn.conventions import read_conventions

ROOT = Path(__file__).parents[3]
# One process, since importing LeRobot takes longer than the work.
CHAIN = """
import contextlib, io, json, os, sys
from importlib.metadata import entry_points

import torch

torch.set_num_threads(1)
os.chdir(sys.argv[1])
printed = []
for command in json.loads(sys.argv[2]):
    sys.argv = command
    (script,) = entry_points(group="console_scripts", name=command[0])
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert not script.load()(), command
    printed.append(output.getvalue())
print(json.dumps(printed))
"""
SMALLER = {"--episodes 60": "--episodes 1", "--episodes 100": "--episodes 1 --seconds 1 --json"}
SMALLER |= {"--steps=4000": "--steps=5"}


@pytest.fixture
def run(in_lerobot, tmp_path):
    def commands(*lines):
        return json.loads(in_lerobot(CHAIN, tmp_path, json.dumps([*map(shlex.split, lines)])))

    return commands


def read(path):
    return json.loads(path.read_text())


def in_miniature(page, smaller):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    text = "".join(blocks).replace("\\\n", " ")
    for full, small in smaller.items():
        assert full in text
        text = text.replace(full, small)
    return text.splitlines()


def test_the_tutorials_commands_and_lerobot_eval(run, tmp_path):
    shutil.copy(ROOT / "config/scenes/cube.yaml", tmp_path / "task.yaml")
    (tmp_path / "short.yaml").write_text((tmp_path / "task.yaml").read_text() + "time_limit: 0.2")
    checkpoint = "policy/checkpoints/last/pretrained_model"
    printed = run(
        *in_miniature("tutorial.md", SMALLER),
        f"lerobot-eval --env.type=ulna --env.scene=short.yaml --policy.path={checkpoint} "
        "--eval.n_episodes=1 --eval.batch_size=1 --output_dir=judged",
    )
    evaluated = json.loads(printed[3])
    assert evaluated["episodes"] == 1 and "the time ran out" in evaluated["failures"][0]["cause"]
    said = read(tmp_path / checkpoint / "ulna.json")
    assert (said["action"], said["fps"], said["environment"][0]) == ("reference", 30, "cube.x")
    assert read(tmp_path / "judged/eval_info.json")["overall"]["n_episodes"] == 1


def test_a_policy_that_sees_is_trained_evaluated_and_rolled_out(run, tmp_path):
    tiny = "--policy.dim_model=16 --policy.dim_feedforward=16 --policy.n_encoder_layers=1"
    tiny += " --policy.use_vae=false --policy.pretrained_backbone_weights=null --policy.device=cpu"
    smaller = {
        "--episodes 60": "--episodes 1",
        "128x96": "48x32",
        "--policy.type=act": f"--policy.type=act {tiny} --steps=1 --batch_size=2 --num_workers=0",
        "--episodes 100": "--episodes 1 --seconds 0.3 --json",
        "--duration=20": "--duration=0.5 --return_to_initial_position=false",
    }
    printed = run(*in_miniature("lerobot.md", smaller))
    inputs = read(tmp_path / "sighted/checkpoints/last/pretrained_model/config.json")
    assert {key: each["shape"] for key, each in inputs["input_features"].items()} == {
        "observation.state": [6],
        "observation.images.overhead": [3, 32, 48],
        "observation.images.wrist": [3, 32, 48],
    }
    assert "the time ran out" in json.loads(printed[3])["failures"][0]["cause"]


def test_lerobot_teleoperates_and_records_an_arm_that_follows_another(run, tmp_path):
    port = free_port()
    leading = f"--robot.type=ulna --teleop.type=ulna --teleop.url=ws://127.0.0.1:{port}"
    with ulna.open_hardware("feetech", emulate=True, port=port) as leader:
        run(
            f"lerobot-teleoperate {leading} --robot.launch='{{record: bag}}' --teleop_time_s=2",
            f"lerobot-record {leading} --dataset.repo_id=local/led --dataset.root=led "
            "--dataset.single_task=Follow --dataset.num_episodes=1 --dataset.episode_time_s=1 "
            "--dataset.push_to_hub=false --play_sounds=false",
        )
        lift = math.degrees(leader.state().q[1])
    first, *_, last = Run(tmp_path / "bag").positions("joint_commands", ALWAYS)
    assert math.radians(lift) - 0.1 < last.value[1] < first.value[1]
    assert read(tmp_path / "led/meta/info.json")["total_episodes"] == 1
    recorded = read(tmp_path / "led/meta/stats.json")["action"]["mean"]
    assert recorded[1] == pytest.approx(lift, abs=10)
    assert read_conventions(tmp_path, str(tmp_path / "led")).action == "reference"
