"""`ulna ouro`. Each subcommand's libraries are imported only when it runs."""

import argparse
import importlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from ulna_core import ConfigError
from ulna_core.schema import (
    to_number,
)
from ulna_ouro.gaits import GAITS
from ulna_ouro.tasks import TASKS

_SUBCOMMANDS = {
    "gait": ("simulate", "play a scripted gait in simulation"),
    "train": ("train", "train a policy with PPO"),
    "evaluate": ("simulate", "score a policy on random builds"),
    "stress": ("simulate", "score roll and bite on builds that are made worse"),
    "limits": ("simulate", "show how far each joint swings and how hard it works"),
    "demo": ("demo", "record the whole act as a video"),
    "run": ("run", "play a gait or a policy on the robot"),
    "parts": ("parts", "make the printed parts, and check that everything fits"),
}
"""Each is the function of its name, in a module of `ulna_ouro.subcommands`."""


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message} (see `{self.prog} --help`)")


def ouro(argv: list[str]) -> int:
    """Run the subcommand that `argv` names, and return the exit status."""
    arguments = _parser().parse_args(argv or ["--help"])
    module = importlib.import_module(
        f"ulna_ouro.subcommands.{_SUBCOMMANDS[arguments.subcommand][0]}"
    )
    getattr(module, arguments.subcommand)(arguments)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _RaisingParser(
        "ulna ouro", description="Simulate, train, build and run the Ouro robot."
    )
    choices = parser.add_subparsers(dest="subcommand", required=True, metavar="SUBCOMMAND")
    subcommands = {
        name: choices.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        for name, (_, text) in _SUBCOMMANDS.items()
    }
    count, seed = _between(int, 1, math.inf), _between(int, 0, 2**31)
    seconds = _between(float, 0.02, 3600)

    add = subcommands["gait"].add_argument
    add("name", choices=GAITS)
    add("seconds", type=seconds, nargs="?", default=6.0, help="default: 6")

    add = subcommands["train"].add_argument
    add("task", choices=TASKS)
    add("-o", "--output", type=Path, metavar="FILE", help="default: TASK.npz")
    add("--steps", type=count, default=2_000_000, help="rounded up to 8192s; default: 2000000")
    add("--seed", type=seed, default=0, help="default: 0")
    add("--init", metavar="POLICY", help="go on from a file, or from the shipped `roll` or `bite`")
    add("--parallel", action="store_true", help="simulate on all cores")

    add = subcommands["evaluate"].add_argument
    add("task", choices=TASKS)
    add("builds", type=count, nargs="?", default=60, metavar="N", help="builds; default: 60")
    add("--policy", metavar="FILE", help="default: the shipped one")

    subcommands["stress"].add_argument(
        "builds", type=count, nargs="?", default=30, help="default: 30"
    )
    subcommands["limits"].add_argument(
        "builds", type=count, nargs="?", default=10, help="default: 10"
    )
    subcommands["demo"].add_argument(
        "-o", "--output", type=Path, default=Path("ouro.mp4"), help="default: ouro.mp4"
    )

    add = subcommands["run"].add_argument
    add("motion", help="roll, bite, wave, cobra, startle, gait:bite, or a policy file")
    add("--seconds", type=seconds, default=20.0, help="default: 20")
    add(
        "--gain",
        type=_between(float, 0, 1),
        help="scales the motion, but not the bite before a roll; default: 0.6, or 1 for a gait",
    )
    add("--log", type=Path, metavar="FILE.npz", help="save what the robot felt and was sent")
    add("--robot", default="ouro", help="a robot YAML that extends `ouro`")
    add("--calibration", default="", metavar="FILE", help="default: that of `ulna calibrate`")
    where = subcommands["run"].add_mutually_exclusive_group()
    where.add_argument("--port", default="", help="the dongle's serial port")
    where.add_argument("--emulate", action="store_true", help="use the emulated firmware")

    add = subcommands["parts"].add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the files go")
    add("--sizes", type=Path, metavar="FILE", help="default: DIR/sizes.yaml, or else the shipped")
    add("--no-spreads", action="store_true", help="check at these sizes only, which is quicker")

    for name in ("gait", "demo"):
        subcommands[name].add_argument(
            "--seed", type=seed, help="a random build, not the nominal one"
        )
    for name in ("evaluate", "stress", "limits"):
        subcommands[name].add_argument(
            "--seed", type=seed, default=1000, help="the first build's; 1000"
        )
    for name in ("stress", "limits", "demo"):
        for task in ("roll", "bite"):
            subcommands[name].add_argument(
                f"--{task}", default=task, metavar="FILE", help="your policy"
            )
    for name in ("train", "evaluate"):
        add = subcommands[name].add_argument
        add("--sysid", metavar="FILE", help="narrow delay and slew to the result of `ulna sysid`")
        add("--magnet", type=_between(float, 0.1, 20), metavar="N", help="the measured pull-off")
        add("--solids", type=Path, metavar="DIR", help="masses and inertias from `ulna ouro parts`")
    for subcommand in subcommands.values():
        subcommand.add_argument("--json", action="store_true", help="report as JSON")
    return parser


def _between(kind: type[int] | type[float], low: float, high: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        value = to_number(text)
        if value is None or not low <= value <= high or kind(value) != value:
            what = "a whole number" if kind is int else "a number"
            span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {what} {span}, not {text!r}")
        return kind(value)

    return convert
