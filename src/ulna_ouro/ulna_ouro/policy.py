"""A trained policy, and its file: a NumPy archive that holds numbers and text, never code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ulna_core.errors import ConfigError
from ulna_core.geometry import Array
from ulna_core.schema import (
    OpenSection,
    Text,
    Version,
    Whole,
    one_of,
    parse,
)
from ulna_ouro.archive import read_arrays, write_arrays
from ulna_ouro.dimensions import JOINTS
from ulna_ouro.observation import OBSERVATION_SIZE, Floats
from ulna_ouro.tasks import TASKS, Task

VERSION = 1
SHIPPED = Path(__file__).parent / "policies"
HIDDEN = 128
_MAX_WEIGHT = 1e4


def _network(name: str, outputs: int) -> dict[str, tuple[int, ...]]:
    layers = ((HIDDEN, OBSERVATION_SIZE), (HIDDEN, HIDDEN), (outputs, HIDDEN))
    weights = {f"{name}.{index}.weight": shape for index, shape in enumerate(layers)}
    return weights | {f"{name}.{index}.bias": shape[:1] for index, shape in enumerate(layers)}


SHAPES = _network("actor", len(JOINTS)) | _network("critic", 1) | {"log_std": (len(JOINTS),)}
"""A file's arrays. Only the actor is run; the rest lets training go on from the file."""


@dataclass(frozen=True)
class Origin:
    """How a policy was made."""

    task: str
    command: str
    seed: int
    steps: int


@dataclass(frozen=True, eq=False)
class MlpPolicy:
    """Two tanh layers and a linear one, from an observation to an action."""

    origin: Origin
    arrays: Mapping[str, Floats]

    @property
    def task(self) -> Task:
        """The task that it was trained for."""
        return TASKS[self.origin.task]

    def act(self, observation: Floats) -> Array:
        """Computed in double precision and rounded to single, so that CPUs agree on it.

        They differ in the last bit of a sum, and the robot's motion is chaotic.
        """
        hidden = np.tanh(self._layer(1, np.tanh(self._layer(0, observation.astype(float)))))
        return self._layer(2, hidden).clip(-1.0, 1.0).astype(np.float32).astype(float)

    def save(self, path: Path) -> None:
        """Write the policy file."""
        about = np.array(json.dumps({"version": VERSION, **asdict(self.origin)}))
        write_arrays(path, {"about": about, **self.arrays})

    def _layer(self, index: int, values: Array) -> Array:
        return self.arrays[f"actor.{index}.weight"] @ values + self.arrays[f"actor.{index}.bias"]


class _About(OpenSection):
    version: Version = VERSION
    task: Annotated[Text, one_of(TASKS)]
    command: Text
    seed: Whole
    steps: Whole


def find_policy(name: str, task: str | None = None) -> MlpPolicy:
    """The shipped policy of that name, or the file at that path. It must be one for `task`."""
    path = SHIPPED / f"{name}.npz" if name in TASKS else Path(name).expanduser()
    if name in TASKS and not path.exists():
        raise ConfigError(f"no {name} policy is shipped: make one with `ulna ouro train {name}`")
    policy = load_policy(path)
    if task not in (None, policy.origin.task):
        raise ConfigError(f"{name} is a policy for {policy.origin.task}, not for {task}")
    return policy


def load_policy(path: Path) -> MlpPolicy:
    """Read a policy file, or raise `ConfigError`."""
    arrays = read_arrays(path)
    try:
        about = parse(_About, json.loads(str(arrays["about"])), path, "about")
    except (KeyError, ValueError, RecursionError):
        raise ConfigError(f"{path} is not a policy made by `ulna ouro train`") from None
    origin = Origin(about.task, about.command, about.seed, about.steps)
    for name, shape in SHAPES.items():
        if name not in arrays:
            raise ConfigError(f"{path}: the array {name} is missing")
        array = arrays[name]
        if array.shape != shape:
            raise ConfigError(f"{path}: {name} has the shape {array.shape}, not {shape}")
        if array.dtype.kind != "f" or not (np.abs(array) < _MAX_WEIGHT).all():
            raise ConfigError(f"{path}: {name} must hold finite floats below {_MAX_WEIGHT:g}")
    if extra := sorted(arrays.keys() - SHAPES.keys() - {"about"}):
        raise ConfigError(f"{path} holds another kind of network: it also has {', '.join(extra)}")
    return MlpPolicy(origin, {name: arrays[name].astype(np.float32) for name in SHAPES})
