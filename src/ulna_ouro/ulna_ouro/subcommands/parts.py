"""`ulna ouro parts`."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from ulna_core.errors import ConfigError, MissingExtra, UlnaError
from ulna_core.files import read_text, write_atomically
from ulna_ouro.parts.sizes import SHIPPED, load_sizes
from ulna_ouro.subcommands.console import counted, report


def parts(arguments: Namespace) -> None:
    """Write the parts and their page, and fail if a check does at the given sizes."""
    folder: Path = arguments.output
    kept = folder / "sizes.yaml"
    source = arguments.sizes or (kept if kept.is_file() else SHIPPED)
    sizes = load_sizes(source)
    _require_own(folder, source)
    try:
        from ulna_ouro.parts.assembly import Assembly
        from ulna_ouro.parts.checks import CHECKS, run_check
        from ulna_ouro.parts.export import write_prints, write_robot
        from ulna_ouro.parts.inertia import compare, segment_inertia
        from ulna_ouro.parts.page import page
        from ulna_ouro.parts.report import PartsReport
        from ulna_ouro.parts.spreads import spreads, try_spread
    except ModuleNotFoundError:
        raise MissingExtra("making the parts", "parts") from None
    if not kept.exists():  # the owner's to edit, and so never replaced
        write_atomically(kept, read_text(source))
    robot = Assembly(sizes)
    checks = {name: run_check(name, robot) for name in counted(list(CHECKS), "check")}
    passed = all(finding.passed for findings in checks.values() for finding in findings)
    cases = spreads(sizes) if passed and not arguments.no_spreads else []
    found = PartsReport(
        version=1,
        sizes=sizes.model_dump(),
        checks=checks,
        spreads=[try_spread(sizes, case) for case in counted(cases, "spread")],
        comparison=compare(robot),
        inertias=[segment_inertia(segment) for segment in robot.segments],
    )
    write_atomically(folder / "report.json", json.dumps(asdict(found), indent=1))
    write_prints(robot, folder)
    write_robot(robot, folder / "robot")
    write_atomically(folder / "index.html", page(robot, found))
    tables = [found.check_table(), found.spread_table(), found.comparison_table()]
    used = "the shipped sizes" if source == SHIPPED else source
    ending = f"wrote the parts for {used}: open {folder / 'index.html'}"
    report(arguments, found, "\n\n".join([*(_text(t) for t in tables if t[1:]), ending]))
    if failures := found.failures:
        more = f", and {len(failures) - 1} more" if failures[1:] else ""
        raise UlnaError(f"do not print these parts: {failures[0]}{more}")


def _require_own(folder: Path, source: Path) -> None:
    """Files are replaced only in a folder that an earlier run wrote."""
    if folder.exists() and not folder.is_dir():
        raise ConfigError(f"{folder} is a file: choose a folder")
    allowed = (source.resolve(), (folder / "sizes.yaml").resolve())
    others = [path for path in folder.glob("[!.]*") if path.resolve() not in allowed]
    if others and not all((folder / name).exists() for name in ("report.json", "sizes.yaml")):
        raise ConfigError(f"{folder} holds other files, such as {others[0].name}: choose a new one")


def _text(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
