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


def test_the_tutorials_commands_and_lerobot_eval(run, tmp_path):
    shutil.copy(ROOT / "config/scenes/cube.yaml", tmp_path / "task.yaml")
    (tmp_path / "short.yaml").write_text((tmp_path / "task.yaml").read_text() + "time_limit: 0.2")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    text = "".join(blocks).replace("\\\n", " ")
    for full, small in SMALLER.items():
        assert full in text
        text = text.replace(full, small)
    checkpoint = "policy/checkpoints/last/pretrained_model"
    printed = run(
        *text.splitlines(),
        f"lerobot-eval --env.type=ulna --env.scene=short.yaml --policy.path={checkpoint} "
        "--eval.n_episodes=1 --eval.batch_size=1 --output_dir=judged",
    )
    evaluated = json.loads(printed[3])
    assert evaluated["episodes"] == 1 and "the time ran out" in evaluated["failures"][0]["cause"]
    said = read(tmp_path / checkpoint / "ulna.json")
    assert (said["action"], said["fps"], said["environment"][0]) == ("reference", 30, "cube.x")
    assert read(tmp_path / "judged/eval_info.json")["overall"]["n_episodes"] == 1


def test_lerobot_records_a_simulated_arm_that_follows_another(run, tmp_path):
    with ulna.open_hardware("feetech", emulate=True, port=(port := free_port())) as leader:
        run(
            "lerobot-record --robot.type=ulna --teleop.type=ulna "
            f"--teleop.url=ws://127.0.0.1:{port} "
            "--dataset.repo_id=local/led --dataset.root=led --dataset.single_task=Follow "
            "--dataset.num_episodes=1 --dataset.episode_time_s=1 --dataset.push_to_hub=false "
            "--play_sounds=false"
        )
        lift = math.degrees(leader.state().q[1])
    assert read(tmp_path / "led/meta/info.json")["total_episodes"] == 1
    assert read(tmp_path / "led/meta/stats.json")["action"]["mean"][1] == pytest.approx(
        lift, abs=10
    )
