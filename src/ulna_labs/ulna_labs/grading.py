"""Scoring one file in a process of its own, so that a crash or an endless loop costs only it."""

import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ulna_core import Controller, UlnaError
from ulna_core.errors import one_line
from ulna_core.loading import classes_in, load_class
from ulna_labs.labs import LABS, Criterion

TIME_LIMIT = 120.0
"""Seconds for one file. An answer needs about five."""


@dataclass(frozen=True)
class Grade:
    """One file's result. With an `error` it has no criteria, and scores 0."""

    file: str
    criteria: tuple[Criterion, ...] = ()
    error: str = ""

    @property
    def score(self) -> float:
        """The share of the criteria that it keeps, from 0 to 1."""
        return sum(each.passed for each in self.criteria) / max(len(self.criteria), 1)

    @property
    def passed(self) -> bool:
        """Whether it keeps them all."""
        return self.score == 1

    def as_json(self) -> dict[str, Any]:
        """Return every field, with `score` and each `passed`."""
        criteria = [asdict(each) | {"passed": each.passed} for each in self.criteria]
        return asdict(self) | {"criteria": criteria, "score": self.score, "passed": self.passed}


def grade_file(path: Path, lab: str, time_limit: float = TIME_LIMIT) -> Grade:
    """Run a lab on the controller in a file, for at most `time_limit` seconds of wall time."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result, quiet = Path(folder, "grade.json"), subprocess.DEVNULL
        command = [sys.executable, "-B", "-m", __name__, str(path.resolve()), lab, str(result)]
        fixed = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "ULNA_HOME": folder}
        fixed["MPLBACKEND"] = "agg"  # a `plt.show()` left in the file must not wait for anyone
        try:
            ended = subprocess.run(
                command,
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                cwd=folder,
                env=os.environ | fixed,
                timeout=time_limit,
            )
        except subprocess.TimeoutExpired:
            return Grade(str(path), error=f"it did not finish within {time_limit:g} s")
        if not result.exists():
            return Grade(str(path), error=f"its process ended with status {ended.returncode}")
        found = json.loads(result.read_text())
    return Grade(str(path), tuple(Criterion(**each) for each in found["criteria"]), found["error"])


def _controller_in(path: Path) -> type[Controller]:
    """The file may have base classes of its own, but only one class that ends a line of them."""
    own = classes_in(path, Controller)
    leaves = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
    if len(leaves) != 1:
        names = ", ".join(each.__name__ for each in leaves) or "none"
        raise UlnaError(f"it must define one subclass of ulna.Controller, but has {names}")
    return load_class(f"{path}:{leaves[0].__name__}", Controller)


def _main(path: str, lab: str, result: str) -> None:
    random.seed(0)
    np.random.seed(0)
    try:
        criteria = LABS[lab](_controller_in(Path(path)))
        rounded = [
            replace(each, value=None if each.value is None else round(float(each.value), 3))
            for each in criteria
        ]
        grade = Grade(path, tuple(rounded))
    except Exception as error:  # the client's refusals are not `UlnaError`s
        grade = Grade(path, error=one_line(error).removeprefix("Refused: "))
    Path(result).write_text(json.dumps(asdict(grade)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
