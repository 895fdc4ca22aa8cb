"""Reading an episode's motion back out of a dataset, in SI units."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.dataset

from ulna_core import ConfigError
from ulna_core.errors import one_line
from ulna_core.files import read_json
from ulna_core.geometry import Array
from ulna_core.schema import (
    Number,
    OpenSection,
    Text,
    Version,
    Whole,
    between,
    one_of,
    parse,
)
from ulna_data.action_kinds import KINDS
from ulna_data.action_kinds import modes_for as modes_for
from ulna_data.lerobot.units import Units
from ulna_data.track import Sample

SOURCES = "meta/ulna.json"
"""What LeRobot's own files do not say: each episode's source, units and gaps."""
VERSION = 1
_MAX_BYTES = 64 * 1024 * 1024


T = TypeVar("T")


class _Info(OpenSection):
    total_episodes: Whole
    fps: Annotated[Number, between(1)]
    features: dict[Text, Any]


class _Feature(OpenSection):
    names: tuple[Text, ...]


class _Source(OpenSection):
    units: dict[Text, Any]
    action: Annotated[Text, one_of(KINDS)] | None = None


class _Sources(OpenSection):
    version: Version = VERSION
    action: Annotated[Text, one_of(KINDS)] | None = None
    episodes: dict[Text, Any]


def is_dataset(path: Path) -> bool:
    """Return whether a folder is a LeRobot dataset."""
    return (path / "meta" / "info.json").is_file()


def action_kind(root: Path, index: int | None = None) -> str | None:
    """Return `reference` or `servo_goal` for a dataset or an episode; None if it does not say."""
    if not (root / SOURCES).is_file():
        return None
    return _read(_Sources, root / SOURCES).action if index is None else _source(root, index).action


def read_episode(root: Path, index: int, key: str) -> tuple[list[str], Iterator[Sample[Array]]]:
    """The joints' names and positions. `key` is `action` or `observation.state`."""
    info = _read(_Info, root / "meta" / "info.json")
    if not 0 <= index < (total := info.total_episodes):
        raise ConfigError(f"{root} has the episodes 0 to {total - 1}, and no episode {index}")
    labels = parse(_Feature, info.features.get(key), root / "meta/info.json", "features", key).names
    names = [label.removesuffix(".pos") for label in labels]
    units, period = _units(root, index, names), 1e9 / info.fps
    try:
        files = pyarrow.dataset.dataset(root / "data")
        wanted = pyarrow.dataset.field("episode_index") == index
        table = files.to_table([key, "frame_index"], wanted).sort_by("frame_index")
    except (OSError, pa.ArrowException) as error:
        raise ConfigError(f"cannot read {root / 'data'}: {one_line(error)}") from None
    rows = units.to_si(np.array(table[key].to_pylist()).reshape(-1, len(names)))
    if not np.isfinite(rows).all():
        raise ConfigError(f"{root}: episode {index} holds a value that is not finite")
    return names, (Sample(round(frame * period), row) for frame, row in enumerate(rows))


def _units(root: Path, index: int, names: list[str]) -> Units:
    if not (root / SOURCES).is_file():
        raise ConfigError(
            f"{root} has no {SOURCES}, so its units are unknown: LeRobot's may be degrees or "
            "-100 to 100. Only a dataset from `ulna export` can be replayed"
        )
    keys = "episodes", str(index), "units"
    return Units.of(names, _source(root, index).units, root / SOURCES, *keys)


def _source(root: Path, index: int) -> _Source:
    entry = _read(_Sources, root / SOURCES).episodes.get(str(index))
    return parse(_Source, entry, root / SOURCES, "episodes", str(index))


def _read(kind: type[T], path: Path) -> T:
    return parse(kind, read_json(path, _MAX_BYTES), path)
