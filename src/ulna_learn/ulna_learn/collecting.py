"""`ulna collect`: joining the episodes that the workers record into one recording."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ulna_core.files import read_json, write_atomically
from ulna_core.schema import Section, Version, Whole, parse
from ulna_data import merge
from ulna_learn.rollouts import Trial

SEEDS = "seeds.json"


class _Seeds(Section):
    """Kept beside the bag, so that `--resume` repeats no episode."""

    version: Version = 1
    next: Whole


def store(trials: Iterable[Trial], output: Path, robots: list[str]) -> Iterator[Trial]:
    """Append each episode to `output` as it comes. Several `robots` get a folder each in it."""
    for trial in trials:
        with tempfile.TemporaryDirectory(prefix="ulna-") as scratch:
            folder = Path(scratch, "episode")
            zipfile.ZipFile(io.BytesIO(trial.recording)).extractall(folder)
            for name in robot_folders(robots):
                merge.append(folder / name, output / name)
        for name in robot_folders(robots):
            seeds = _Seeds(next=max(next_seed(output / name), trial.seed + 1))
            write_atomically(output / name / SEEDS, seeds.model_dump_json())
        yield replace(trial, recording=b"")


def next_seed(folder: Path) -> int:
    """Return the seed after those of a recording's episodes, or 0 if `collect` did not make it."""
    path = folder / SEEDS
    return parse(_Seeds, read_json(path), path).next if path.is_file() else 0


def robot_folders(robots: list[str]) -> list[str]:
    """Return where in a launch's recording each robot's own is."""
    return robots if len(robots) > 1 else [""]
