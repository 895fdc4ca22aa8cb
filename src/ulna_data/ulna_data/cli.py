"""The subcommands that read a bag. Each loads only what it needs."""

import argparse
import importlib.util
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ulna_client import ClientError
from ulna_client.options import add_options, connect, sigterm_as_interrupt
from ulna_client.policy import cli as policy_cli
from ulna_client.policy.stream import JOINT_MODES, GoalStream
from ulna_core.errors import ConfigError, MissingExtra, UlnaError
from ulna_core.files import write_atomically
from ulna_data.bag.storage import ALWAYS, BagError, Window

if TYPE_CHECKING:
    from ulna_data.run import Run

MAX_LISTED_STEPS = 60


def replay(argv: list[str]) -> int:
    """Run `ulna replay`, and return its exit code."""
    parser = _parser("replay", "Play recorded commands on the running robot, easing to the start.")
    add = parser.add_argument
    add("bag", type=Path, metavar="DIR", help="a bag, or a dataset from `ulna export`")
    add("--episode", type=int, help="default: all of a bag, or a dataset's episode 0")
    add("--speed", type=policy_cli.within(0.05, 4), default=1.0, help="0.05 to 4 (default: 1)")
    add("--states", action="store_true", help="play the measured positions, not the commands")
    add("--mode", choices=JOINT_MODES, help="default: one that suits the recorded actions")
    add_options(parser)
    given = _parse(parser, argv, "pyarrow")
    from ulna_data import action_kinds
    from ulna_data.lerobot import actions
    from ulna_data.replay import play

    if actions.is_dataset(given.bag):
        key = "observation.state" if given.states else "action"
        names, samples = actions.read_episode(given.bag, given.episode or 0, key)
        kind = actions.action_kind(given.bag, given.episode or 0)
    else:
        run = _open(given, given.bag, given.namespace)
        topic = "joint_states" if given.states else "joint_commands"
        names, samples = run.names, run.positions(topic, _window(run, given.episode))
        kind = next(iter(action_kinds.of_run(run, _window(run, given.episode))), None)
    if (first := next(samples, None)) is None:
        raise BagError(f"{given.bag} has no position commands; --states plays what was measured")
    with _client_errors(), connect(given, rate=120) as client, sigterm_as_interrupt():
        stream = GoalStream(client, given.robot)
        kind = action_kinds.REFERENCE if given.states else kind
        done = play(client, stream, names, chain([first], samples), given.speed, given.mode, kind)
    _warn([f"some commands were clamped: {stream.clamped}"] if stream.clamped else [])
    parts = f", in {done.parts} parts with an ease between them" if done.parts > 1 else ""
    return _report(given, asdict(done), f"replayed {done.seconds:.1f} s in {done.mode}{parts}")


def plot(argv: list[str]) -> int:
    """Run `ulna plot`, and return its exit code."""
    parser = _parser("plot", "Draw a bag's targets, tracking and torque, and measure its steps.")
    add = parser.add_argument
    add("bag", type=Path, metavar="DIR", help="a bag's folder, or an .mcap or .db3 file")
    add("-o", "--output", type=Path, help="a .png, .svg or .pdf file (default: DIR's name.png)")
    add("--episode", type=int, help="one episode, by its number")
    given = _parse(parser, argv, "matplotlib")
    from ulna_data import figures, tables, tracking

    name = given.bag.resolve().name if given.bag.is_dir() else given.bag.stem
    output = given.output or Path(f"{name}.png")
    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ConfigError(f"{output} must end in .png, .svg or .pdf")
    run = _open(given, given.bag, given.namespace)
    result = tracking.measure(run, _window(run, given.episode))
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        figures.tracking_figure(result, name).savefig(output, dpi=110)
    except OSError as error:
        raise ConfigError(f"cannot write {output}: {error.strerror}") from None
    listed, more = result.steps[:MAX_LISTED_STEPS], len(result.steps) - MAX_LISTED_STEPS
    lines = [tables.as_text(tables.step_table(listed)) if listed else "no steps were commanded"]
    lines += [f"and {more} more, which --json lists"] * (more > 0)
    steps = [asdict(step) for step in result.steps]
    values = {"plot": str(output), "seconds": result.duration, "steps": steps, "notes": run.notes}
    return _report(given, values, *lines, f"drew {result.duration:.1f} s in {output}")


def compare(argv: list[str]) -> int:
    """Run `ulna compare`, and return its exit code."""
    parser = _parser("compare", "Lay two bags on one time line, and report how they differ.")
    add = parser.add_argument
    add("a", type=Path, metavar="A", help="the reference, such as the simulation's bag")
    add("b", type=Path, metavar="B", help="the bag to compare with it")
    add("-o", "--output", type=Path, default=Path("compare.html"), help="default: compare.html")
    ways = ("auto", "stamps", "commands", "states", "start")
    add("--align", choices=ways, default="auto", help="auto takes the first of these that works")
    add("--offset", type=policy_cli.within(-1e9, 1e9), help="s into B at which A starts")
    add("--episodes", type=int, nargs=2, default=(None, None), metavar="N", help="one of each")
    add("--namespace-b", help="B's robot, if not the same as A's")
    given = _parse(parser, argv, "matplotlib")
    from ulna_data import comparison, report, tables

    if given.output.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"{given.output} must end in .html")
    other = given.namespace if given.namespace_b is None else given.namespace_b
    runs = _open(given, given.a, given.namespace), _open(given, given.b, other)
    windows = _window(runs[0], given.episodes[0]), _window(runs[1], given.episodes[1])
    align = given.align if given.offset is None else given.offset
    result = comparison.compare(runs, windows, align)
    write_atomically(given.output, report.html_report(result, runs, windows))
    keys = ("aligned_by", "offset", "delay", "command_rms", "joints", "tcp", "notes")
    named = list(zip(report.run_names(runs, windows), map(report.set_up, runs), strict=True))
    values: dict[str, Any] = {"report": str(given.output)} | {
        key: getattr(result, key) for key in keys
    }
    values["runs"] = [{"name": name, "set_up": set_up} for name, set_up in named]
    lines = [f"{letter}: {name} ({its})" for letter, (name, its) in zip("AB", named, strict=True)]
    table = tables.as_text(tables.difference_table(result))
    return _report(given, values, *lines, *tables.summary(result), table, f"wrote {given.output}")


def export(argv: list[str]) -> int:
    """Run `ulna export`, and return its exit code."""
    parser = _parser("export", "Write a recording's kept episodes as a LeRobot v3.0 dataset.")
    add = parser.add_argument
    add("bag", type=Path, metavar="DIR", help="a recording; a bag with no episodes becomes one")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a new folder")
    add("--fps", type=int, default=30, help="frames a second (default: 30)")
    add("--task", default="", help="the text for episodes that have none")
    add("--cameras", help="which to take, comma-separated (default: all; '' for none)")
    add(
        "--no-environment-state",
        dest="environment",
        action="store_false",
        help="leave out the objects' poses, which a real arm does not have",
    )
    given = _parse(parser, argv, "av", "pyarrow", "tqdm")
    if not 1 <= given.fps <= 1000:
        raise ConfigError(f"--fps must be from 1 to 1000, not {given.fps}")
    from ulna_data.export import export as write

    run = _open(given, given.bag, given.namespace)
    cameras = None if given.cameras is None else given.cameras.replace(",", " ").split()
    chosen = {"task": given.task, "cameras": cameras, "environment": given.environment}
    done = write(run, given.output, fps=given.fps, progress=True, **chosen)
    _warn(done.warnings)
    frames = sum(episode.frames for episode in done.episodes)
    values = {"dataset": str(given.output), "frames": frames, "notes": run.notes} | asdict(done)
    counts = f"episodes: {len(done.episodes)}, frames: {frames} at {done.fps} fps"
    return _report(given, values, f"wrote {given.output}; {counts}")


def episodes(argv: list[str]) -> int:
    """Run `ulna episodes`, and return its exit code."""
    parser = _parser(
        "episodes", "List a recording's episodes; review, keep, discard or rename them."
    )
    parser.epilog = "WHICH is numbers and ranges such as 1,4-6, or `all`, `failed` or `succeeded`."
    add = parser.add_argument
    add("bag", type=Path, metavar="DIR", help="a recording")
    add("--keep", metavar="WHICH", help="take back a discard")
    add("--discard", metavar="WHICH", help="leave out of exports; nothing is deleted")
    add("--rename", nargs=2, metavar=("WHICH", "TASK"), help="give another task text")
    add("--add", type=Path, nargs="+", default=(), metavar="OTHER", help="append recordings to DIR")
    add("--review", type=Path, metavar="FILE", help="write an .html page with each episode's film")
    given = _parse(parser, argv)
    from ulna_data import curation, merge

    if given.review and given.review.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"{given.review} must end in .html")
    if given.review and not all(map(importlib.util.find_spec, ("av", "tqdm"))):
        raise MissingExtra("ulna episodes --review", "data")
    for other in given.add:
        numbers = merge.append(other, given.bag)
        print(f"added {other}; episodes: {len(numbers)}", file=sys.stderr)
    run = _open(given, given.bag, given.namespace)
    if (given.keep, given.discard, given.rename) != (None, None, None):
        curation.edit(run, keep=given.keep, discard=given.discard, rename=given.rename)
    listed = curation.summaries(run)
    lines = curation.as_lines(listed)
    if given.review:
        from ulna_data.review import review_page

        write_atomically(given.review, review_page(run, listed, progress=True))
        lines.append(f"wrote {given.review}")
    return _report(given, {"episodes": listed, "notes": run.notes}, *lines)


def _parser(subcommand: str, description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(prog=f"ulna {subcommand}", description=description)


def _parse(parser: argparse.ArgumentParser, argv: list[str], *needs: str) -> argparse.Namespace:
    """With the options of every subcommand that reads a bag."""
    parser.add_argument("--namespace", help="which robot, if the bag holds several")
    parser.add_argument(
        "--salvage", action="store_true", help="read a truncated bag as far as it goes"
    )
    parser.add_argument("--json", action="store_true", help="report as JSON")
    given = parser.parse_args(argv, argparse.Namespace(opened=[]))
    if not all(map(importlib.util.find_spec, ("rosbags", *needs))):
        raise MissingExtra(parser.prog, "data")
    return given


def _open(given: argparse.Namespace, path: Path, namespace: str | None) -> "Run":
    from ulna_data.run import Run

    run = Run(path, namespace, salvage=given.salvage)
    _warn(f"{path}: {note}" for note in run.notes)
    given.opened.append((run, len(run.notes)))
    return run


def _window(run: "Run", episode: int | None) -> Window:
    return ALWAYS if episode is None else run.episode(episode).window


@contextmanager
def _client_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise UlnaError(str(error)) from None


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _report(given: argparse.Namespace, values: dict[str, Any], *lines: str) -> int:
    for run, said in given.opened:  # what came to light in reading
        _warn(f"{run.path}: {note}" for note in run.notes[said:])
    print(json.dumps({"version": 1} | values, default=asdict) if given.json else "\n".join(lines))
    return 0
