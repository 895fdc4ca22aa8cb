"""`ulna grade`."""

import argparse
import json
import math
import sys
from pathlib import Path

from ulna_core import UlnaError
from ulna_labs.grading import TIME_LIMIT, Grade, grade_file
from ulna_labs.labs import LABS

VERSION = 1


def grade(argv: list[str]) -> int:
    """Score controllers for a lab. Returns 0 only if they all pass."""
    parser = argparse.ArgumentParser(
        "ulna grade",
        description="Score controllers for a lab, each in a process of its own. "
        "A file runs with your rights: this is no sandbox.",
    )
    parser.add_argument("paths", metavar="FILE", nargs="+", type=Path, help="or a folder of them")
    parser.add_argument("--lab", required=True, choices=LABS, type=lambda s: s.replace("-", "_"))
    parser.add_argument(
        "--time-limit", type=float, default=TIME_LIMIT, help="seconds a file (default: %(default)g)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args(argv)
    if not 0 < options.time_limit < math.inf:
        raise UlnaError(f"--time-limit must be a positive number, not {options.time_limit:g}")

    files, grades = [file for path in options.paths for file in _files(path)], []
    for number, file in enumerate(files, 1):
        if options.json and len(files) > 1:
            print(_plain(f"{number}/{len(files)} {file}"), file=sys.stderr)
        grades.append(grade_file(file, options.lab, options.time_limit))
        if not options.json:
            print(_table(grades[-1]), flush=True)
    if options.json:
        results = [each.as_json() for each in grades]
        print(json.dumps({"version": VERSION, "lab": options.lab, "results": results}))
    if failed := sum(not each.passed for each in grades):
        print(f"ulna: {failed} of {len(grades)} did not pass", file=sys.stderr)
    return int(failed > 0)


def _files(path: Path) -> list[Path]:
    """A folder is searched to any depth, but not in what editors and archivers leave there."""
    if not path.is_dir():
        if not (path.is_file() and path.suffix == ".py"):
            raise UlnaError(f"{path} is neither a .py file nor a folder")
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
    ]
    programs = [file for file in found if file.suffix == ".py"]
    if not programs:
        raise UlnaError(f"there is no .py file in {path}")
    for file in found:  # or a student who handed in only a notebook would go unnoticed
        if file.with_suffix(".py") not in programs:
            print(_plain(f"ulna: not graded, as it is no .py file: {file}"), file=sys.stderr)
    return programs


def _table(result: Grade) -> str:
    lines = [f"{result.file}: {'PASS' if result.passed else 'FAIL'}, {result.score:.0%}"]
    for each in result.criteria:
        value = "not reached" if each.value is None else f"{each.value:.3g} {each.unit}"
        wanted = f"at {'least' if each.at_least else 'most'} {each.limit:g} {each.unit}"
        lines.append(f"  {'ok  ' if each.passed else 'FAIL'}  {each.name:<26}{value:<14}{wanted}")
    if result.error:
        lines.append(f"  {result.error:.500}")
    return "\n".join(map(_plain, lines))


def _plain(text: str) -> str:
    """Students choose their files' names and errors, which must not command the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
