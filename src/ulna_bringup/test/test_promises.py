"""The two promises: programs written against a release keep working, and its files still open.

Each folder of releases/ was written by the release that names it, and is never edited.
"""

import importlib
import inspect
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from ulna_bringup.cli import main
from ulna_bringup.plan import arguments
from ulna_core import load_robot

RELEASE = Path(__file__).parent / "releases" / "3cc1e88"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())


def assert_takes(function, released):
    """Positional arguments keep their places, all keep their names, and new ones have defaults."""
    words, signature = released.split(), inspect.signature(function)
    given = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    positional = [word for word in words if not word.startswith("*")]
    assert [p.name for p in given if p.kind is not p.KEYWORD_ONLY][: len(positional)] == positional
    signature.replace(parameters=given).bind(**{word.lstrip("*"): None for word in words})


@pytest.mark.parametrize("name", INTERFACE["python"])
def test_a_released_name_imports_with_its_members_and_arguments(name):
    module, attribute = name.split(":")
    found = getattr(importlib.import_module(module), attribute)
    for member, released in INTERFACE["python"][name].items():
        if member == "()":
            assert_takes(found, released)
        elif released is None:
            assert hasattr(found, member) or member in found.__dataclass_fields__
        else:
            assert_takes(getattr(found, member), released)


@pytest.mark.parametrize("subcommand", INTERFACE["flags"])
def test_a_released_subcommand_keeps_its_flags(subcommand, capsys):
    with suppress(SystemExit):
        main([*subcommand.split(), "--help"])
    text = capsys.readouterr().out
    assert f"usage: ulna {subcommand}" in text
    assert set(INTERFACE["flags"][subcommand].split()) <= set(re.findall(r"--?[\w-]+", text))


@pytest.mark.parametrize("kind", INTERFACE["launch"])
def test_released_launch_arguments_keep_their_defaults_and_choices(kind):
    known = arguments(kind)
    for name, released in INTERFACE["launch"][kind].items():
        default, *choices = released.split("|")
        assert known[name].default == default
        assert not known[name].choices or set(choices) <= set(known[name].choices)


@pytest.mark.parametrize("module", INTERFACE["nodes"])
def test_a_released_node_is_still_there(module):
    pytest.importorskip("rclpy")
    assert callable(importlib.import_module(module).main)


def test_a_stored_robot_file_opens():
    from ulna_core.cameras import camera_names, load_camera
    from ulna_hardware.arm.settings import ArmSettings

    robot = load_robot(RELEASE / "robot.yaml")
    assert (robot.max_speed[2], robot.home[2], robot.floor_height) == (2.5, 0.4, -0.05)
    assert (robot.servo.delay, robot.servo.stiffness) == (0.02, 8.9)
    assert (camera_names(robot), load_camera(robot, "wrist").width) == (["wrist"], 64)
    assert (ArmSettings.of(robot).rate, ArmSettings.of(robot).max_temperature) == (100, 60)


def test_a_stored_calibration_opens():
    from ulna_hardware.calibration.file import read_calibration

    gripper = read_calibration(RELEASE / "calibration.yaml", load_robot("so101")).joints["gripper"]
    assert (gripper.id, tuple(gripper.zeroing), gripper.zero) == (6, (-945, 1405, 2725), 1518.8)


def test_a_stored_teleop_profile_opens():
    from ulna_core.paths import user_dir
    from ulna_teleop.profile import Profile

    (user_dir() / "teleop").mkdir(parents=True)
    shutil.copy(RELEASE / "teleop_profile.yaml", user_dir() / "teleop" / "so101.yaml")
    profile = Profile(load_robot("so101"))
    assert (profile.settings.arm_speed, profile.pivots["right"]) == (2, (0.01, -0.02, 0.08))


def test_a_stored_recording_exports_the_dataset_that_its_release_did(tmp_path):
    from ulna_data.lerobot.actions import read_episode
    from ulna_data.run import Run

    recording = shutil.copytree(RELEASE / "recording", tmp_path / "recording")
    run = Run(recording)
    assert [(each.task, each.outcome) for each in run.episodes] == [("Reach", "kept")]
    assert (run.cameras, run.robot.floor_height) == (["wrist"], -0.05)
    assert len(list(run.positions("joint_states"))) == 261
    assert main(["export", str(recording), "-o", str(tmp_path / "dataset"), "--fps", "10"]) == 0
    for key in ("action", "observation.state"):
        stored, new = (
            np.array([sample.value for sample in read_episode(root / "dataset", 0, key)[1]])
            for root in (RELEASE, tmp_path)
        )
        assert stored.shape == (6, 6)
        assert stored[-1, 0] == pytest.approx(-0.232, abs=0.002)
        assert new == pytest.approx(stored, abs=1e-5)


def test_a_stored_ouro_policy_opens():
    from ulna_ouro.observation import OBSERVATION_SIZE
    from ulna_ouro.policy import load_policy

    policy = load_policy(RELEASE / "ouro_policy.npz")
    assert (policy.origin.task, policy.origin.seed) == ("roll", 7)
    assert policy.act(np.zeros(OBSERVATION_SIZE)) == pytest.approx(np.arange(8) / 8)


def test_the_client_understands_a_released_gateway():
    import threading

    from websockets.sync.server import serve

    from ulna_client import Robot

    *greeting, answer = map(json.loads, (RELEASE / "wire.jsonl").read_text().splitlines())

    def replay(connection):
        for message in greeting:
            connection.send(json.dumps(message))
        for command in connection:
            connection.send(json.dumps(answer | {"id": json.loads(command)["id"]}))

    with serve(replay, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with Robot(f"ws://127.0.0.1:{server.socket.getsockname()[1]}", timeout=30) as robot:
            assert robot.keep_episode().reason == "kept episode 1"
            state = robot.state(max_age=600)
            assert state.q[0] == pytest.approx(-0.2323, abs=1e-4)
            assert (state.status.phase, state.mode) == ("active", "task_pd_compensated")
            assert state.status.values == greeting[1]["values"]
            assert robot.description().max_speed[2] == 2.5
            assert robot.scene()[0].name == "table"
