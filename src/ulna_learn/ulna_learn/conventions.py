"""What a LeRobot checkpoint's numbers mean: their kind, units and rate. LeRobot does not say."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from ulna_client import Description, Status
from ulna_client.policy.base import ACTION_MODES
from ulna_core import ConfigError
from ulna_core.files import read_json, write_atomically
from ulna_core.schema import (
    Number,
    OpenSection,
    Pair,
    Section,
    Text,
    Version,
    between,
    one_of,
    parse,
)
from ulna_data.lerobot.units import STATUS_KEY, Units

NAME = "ulna.json"
PLUGIN_ROBOT_TYPES = {"servo_goal": "ulna", "reference": "ulna_reference"}
"""The `robot_type` of what LeRobot records through the plugin, for each kind of action."""
_MAX_BYTES = 64 * 1024 * 1024


class Conventions(Section):
    """The ulna.json in a checkpoint's folder."""

    version: Version = 1
    action: Annotated[Text, one_of(ACTION_MODES)]
    fps: Annotated[Number, between(0.1, 120)]
    units: dict[Text, Pair] | None = None
    """{joint: [scale, offset]}. None for those of the robot at hand, as LeRobot would read it."""
    joints: tuple[Text, ...] | None = None
    environment: tuple[Text, ...] | None = None
    """The names of `observation.environment_state`."""
    task: Text = ""


class _Dataset(OpenSection):
    repo_id: Text = ""
    root: Text | None = None


class _Training(OpenSection):
    dataset: _Dataset = _Dataset()


def checkpoint_folder(path: Path) -> Path:
    """Return the folder that holds the model, given that, a checkpoint or a training's output."""
    for inner in ("", "pretrained_model", "checkpoints/last/pretrained_model"):
        if (path / inner / "config.json").is_file():
            return path / inner
    raise ConfigError(f"{path} is no LeRobot checkpoint: it has no pretrained_model/config.json")


def read_conventions(folder: Path, dataset: str | None = None, **given: Any) -> Conventions:
    """Return a checkpoint's conventions, from its ulna.json or else from its dataset.

    What the dataset says is saved in the checkpoint, which can then be moved without it.
    `given` holds values that the user states, and None for the others.
    """
    stated = {key: value for key, value in given.items() if value is not None}
    if dataset is None and (folder / NAME).is_file():
        known = parse(Conventions, read_json(folder / NAME), folder / NAME).model_dump()
    elif root := Path(dataset).expanduser() if dataset else _training_set(folder):
        known = _of_dataset(root).model_dump()
        with suppress(ConfigError):  # a read-only checkpoint still runs
            write_atomically(folder / NAME, json.dumps(known, indent=2))
    elif stated.keys() >= {"action", "fps"}:
        known = {}
    else:
        raise ConfigError(
            f"{folder} does not say what its actions mean, and its dataset is not here: add "
            "dataset=FOLDER, or, if LeRobot recorded it, action=servo_goal fps=30"
        )
    return parse(Conventions, known | stated, folder / NAME)


def robot_units(robot: Description, status: Status) -> Units:
    """Return LeRobot's units for a robot: its calibration's, or else the nominal ones."""
    if status.details.get(STATUS_KEY):
        return Units.in_force(robot.joint_names, None, status.details)
    pairs = {}
    for name, (low, high), slides in zip(
        robot.joint_names, robot.joint_limits, robot.sliding, strict=True
    ):
        if name == robot.gripper and math.isfinite(high):
            pairs[name] = [100 / (high - low), -100 * low / (high - low)]
        else:
            pairs[name] = [1000.0 if slides else 180 / math.pi, 0.0]
    return Units.of(robot.joint_names, pairs, "units")


def _training_set(folder: Path) -> Path | None:
    """A relative root was typed in the folder of the training, which lies above the checkpoint."""
    if not (path := folder / "train_config.json").is_file():
        return None
    dataset = parse(_Training, read_json(path), path).dataset
    if dataset.root:
        candidates = [above / dataset.root for above in (*folder.absolute().parents, Path())]
    else:
        from lerobot.utils.constants import HF_LEROBOT_HOME

        candidates = [HF_LEROBOT_HOME / dataset.repo_id]
    return next((root for root in candidates if (root / "meta/info.json").is_file()), None)


def _of_dataset(root: Path) -> Conventions:
    """A dataset without meta/ulna.json is LeRobot's own, which as a rule holds servo goals."""
    from ulna_data.lerobot.actions import SOURCES, action_kind

    info = read_json(root / "meta/info.json", _MAX_BYTES)
    names = {key: feature.get("names") for key, feature in info["features"].items()}
    kinds = {robot_type: kind for kind, robot_type in PLUGIN_ROBOT_TYPES.items()}
    found = {
        "action": kinds.get(info.get("robot_type"), "servo_goal"),
        "fps": info["fps"],
        "joints": [label.removesuffix(".pos") for label in names.get("action") or ()] or None,
        "environment": names.get("observation.environment_state"),
    }
    if (root / SOURCES).is_file():
        first = next(iter(read_json(root / SOURCES, _MAX_BYTES)["episodes"].values()))
        found |= {"action": action_kind(root) or "reference"}
        found |= {"units": first["units"], "task": first["task"]}
    return parse(Conventions, found, root / "meta")
