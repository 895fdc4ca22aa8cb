"""`ulna collect`: joining the episodes that the workers record into one recording."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ulna_data import merge
from ulna_learn.rollouts import Trial


def store(trials: Iterable[Trial], output: Path, robots: list[str]) -> Iterator[Trial]:
    """Append each episode to `output` as it comes. Several `robots` get a folder each in it."""
    for trial in trials:
        with tempfile.TemporaryDirectory(prefix="ulna-") as scratch:
            folder = Path(scratch, "episode")
            zipfile.ZipFile(io.BytesIO(trial.recording)).extractall(folder)
            for name in robot_folders(robots):
                merge.append(folder / name, output / name)
        yield replace(trial, recording=b"")


def robot_folders(robots: list[str]) -> list[str]:
    """Return where in a launch's recording each robot's own is."""
    return robots if len(robots) > 1 else [""]
