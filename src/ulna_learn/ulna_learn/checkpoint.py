"""A LeRobot checkpoint as a `Policy`."""

import copy
import sys
from contextlib import redirect_stdout
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ulna_client.policy import Observation, Policy, PolicyError
from ulna_client.records import environment_state
from ulna_data.lerobot.units import Units
from ulna_learn.conventions import checkpoint_folder, read_conventions, robot_units

STATE, ENVIRONMENT = "observation.state", "observation.environment_state"
IMAGES = "observation.images."


class CheckpointPolicy(Policy):
    """Runs at its dataset's rate, in its units, with its cameras at their size.

    Args:
        folder: The output of `lerobot-train`, or one of its checkpoints.
        dataset: The folder that it was trained on, if that has moved.
        action: `reference` or `servo_goal`, in place of what the dataset says.
        fps: Likewise, the rate.
        task: Likewise, the text for a policy that reads one.
        cameras: `theirs:ours,...`, where the robot's cameras have other names.
        device: Torch's.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        dataset: str | None = None,
        action: str | None = None,
        fps: float | None = None,
        task: str | None = None,
        cameras: str = "",
        device: str = "cpu",
    ) -> None:
        path = checkpoint_folder(Path(folder).expanduser())
        changed = (path / "model.safetensors").stat().st_mtime_ns
        model, self._before, self._after = _load(path, device, changed)
        # Each robot of a scene has a queue of actions to itself, and shares the weights.
        self._model = copy.deepcopy(model, {id(w): w for w in model.parameters()})
        self._conventions = read_conventions(path, dataset, action=action, fps=fps, task=task)
        self.rate, self.action_kind = self._conventions.fps, self._conventions.action
        self._device, self._inputs = device, self._model.config.input_features
        renamed = dict(pair.partition(":")[::2] for pair in cameras.split(",") if pair)
        theirs = [key.removeprefix(IMAGES) for key in self._inputs if key.startswith(IMAGES)]
        self._cameras = {IMAGES + name: renamed.get(name, name) for name in theirs}
        self.cameras = tuple(self._cameras.values())
        sizes = {tuple(self._inputs[key].shape[:0:-1]) for key in self._cameras}
        self.image_size = sizes.pop() if len(sizes) == 1 else None
        """(width, height), if all of its cameras have the same."""

    def reset(self, observation: Observation) -> None:
        """Forget queued actions, and check that this robot and scene are the checkpoint's kind."""
        import torch

        robot, known = observation.robot, self._conventions
        names = known.joints or robot.joint_names
        (outputs,) = self._model.config.action_feature.shape
        if set(names) != set(robot.joint_names) or outputs != robot.dof:
            trained = ", ".join(known.joints) if known.joints else f"{outputs} joints"
            raise PolicyError(f"the checkpoint moves {trained}, and {robot.name} has other joints")
        pairs = known.units or robot_units(robot, observation.state.status).pairs
        self._units = Units.of(names, pairs, "the checkpoint's units")
        self._order = [robot.joint_names.index(name) for name in names]
        torch.manual_seed(np.random.randint(2**31))  # so that an episode's seed repeats it
        for part in (self._model, self._before, self._after):
            part.reset()

    def act(self, observation: Observation) -> dict[str, float]:
        """Return the next joint positions in rad. A checkpoint never ends by itself."""
        import torch
        from lerobot.policies.utils import prepare_observation_for_inference

        state = self._units.to_lerobot(np.array(observation.state.q)[self._order])
        frame: dict[str, Any] = {STATE: state.astype(np.float32)}
        if ENVIRONMENT in self._inputs:
            frame[ENVIRONMENT] = np.array(self._environment(observation), np.float32)
        for key, camera in self._cameras.items():
            _, height, width = self._inputs[key].shape
            image = Image.fromarray(observation.images[camera].array())
            frame[key] = np.array(image.resize((width, height)))
        device, task = torch.device(self._device), self._conventions.task
        with torch.inference_mode():
            batch = self._before(prepare_observation_for_inference(frame, device, task))
            action = self._after(self._model.select_action(batch))[0].cpu().numpy()
        return dict(zip(self._units.names, self._units.to_si(action).tolist(), strict=True))

    def _environment(self, observation: Observation) -> list[float]:
        seen = environment_state(observation.scene)
        names = self._conventions.environment or tuple(seen)
        if set(names) - seen.keys() or (len(names),) != tuple(self._inputs[ENVIRONMENT].shape):
            objects = ", ".join(dict.fromkeys(name.rpartition(".")[0] for name in names))
            raise PolicyError(
                f"the checkpoint reads the pose of {objects or 'objects'} from a simulated scene, "
                "and this robot has no such scene; for a real arm, train on an export with "
                "--no-environment-state"
            )
        return [seen[name] for name in names]


@lru_cache(maxsize=1)
def _load(folder: Path, device: str, _changed: int) -> tuple[Any, Any, Any]:
    """The model, and the processors that normalise for it. They are kept between episodes."""
    try:
        from lerobot.configs.policies import PreTrainedConfig
        from lerobot.policies.factory import get_policy_class, make_pre_post_processors
    except ImportError:
        raise PolicyError(
            "a checkpoint needs LeRobot 0.6.1 beside Ulna: run `make lerobot`, and then "
            ".venv-lerobot/bin/ulna"
        ) from None
    config = PreTrainedConfig.from_pretrained(folder)
    config.device = device
    if hasattr(config, "pretrained_backbone_weights"):  # a download that the checkpoint overwrites
        config.pretrained_backbone_weights = None
    with redirect_stdout(sys.stderr):  # LeRobot prints, and --json must stay clean
        model = get_policy_class(config.type).from_pretrained(folder, config=config)
    overrides = {"device_processor": {"device": device}}
    return model, *make_pre_post_processors(config, str(folder), preprocessor_overrides=overrides)
