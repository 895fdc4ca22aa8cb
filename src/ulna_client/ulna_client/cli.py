"""The one-shot commands: subcommands of `ulna`, and of `ulna-client` where that is alone."""

import argparse
import importlib
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NoReturn

from ulna_client import report
from ulna_client.errors import ClientError
from ulna_client.options import add_options, connect
from ulna_client.records import Answer
from ulna_client.robot import Robot

SUBCOMMANDS = {
    "status": "show each robot's state",
    "mode": "set the control mode",
    "target": "send the TCP to X Y Z, in metres from the base link",
    "joints": "send joints to NAME=RAD",
    "line": "move the TCP in a straight line to X Y Z",
    "arc": "move the TCP along an arc through one point to another",
    "pose": "save, list, play or delete taught poses",
    "home": "go to the home pose",
    "hold": "stay here until the next target",
    "stop": "stay here until `enable`; stops every robot unless --robot names one",
    "enable": "power the robot, or end a stop, an override or a fault",
    "disable": "park the robot and release it",
    "reset": "reset the simulation",
    "leader": "have a leader arm release the robot, or engage again",
    "tui": "watch and jog in the terminal",
    "policy": "run a policy",
}
_Action = Callable[[Robot, argparse.Namespace], object]


class _Parser(argparse.ArgumentParser):
    def __init__(self, subcommand: str, *, reports: bool = True) -> None:
        super().__init__(prog=f"ulna {subcommand}", description=SUBCOMMANDS[subcommand])
        add_options(self)
        if reports:
            self.add_argument("--json", action="store_true", help="report in JSON")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")

    def run(self, argv: list[str], action: _Action, wait: float | None = 0) -> int:
        try:
            options = self.parse_args(argv)
        except SystemExit as end:
            return int(end.code or 0)
        as_json = getattr(options, "json", False)
        try:
            with connect(options, rate=30, wait=wait) as robot:
                answer = action(robot, options)
        except ClientError as error:
            if as_json:
                print(json.dumps({"result": error.result, "reason": str(error)}))
            print(f"ulna: {report.printable(str(error))}", file=sys.stderr)
            return 1
        if isinstance(answer, Answer):
            plain = report.printable(answer.reason or answer.result)
            as_fields = {"result": answer.result, "reason": answer.reason}
            print(json.dumps(as_fields) if as_json else plain)
        return 0


def status(argv: list[str]) -> int:
    """Run `ulna status`, and return the exit status."""

    def show(robot: Robot, options: argparse.Namespace) -> None:
        chosen = robot.namespaces if options.robot is None else [options.robot]
        reports = [report.Report.of(robot, which) for which in chosen]
        print(report.as_json(reports) if options.json else "\n\n".join(map(str, reports)))

    parser = _Parser("status")
    parser.set_defaults(robot=None)
    return parser.run(argv, show)


def mode(argv: list[str]) -> int:
    """Run `ulna mode NAME`, and return the exit status."""
    parser = _Parser("mode")
    parser.add_argument("name", help="such as joint_pd_compensated; `ulna status` lists them")
    return parser.run(argv, lambda robot, options: robot.set_mode(options.name, options.robot))


def target(argv: list[str]) -> int:
    """Run `ulna target X Y Z` (m), and return the exit status."""
    parser = _Parser("target")
    for axis in "xyz":
        parser.add_argument(axis, type=float)
    return parser.run(argv, lambda robot, o: robot.move_tcp((o.x, o.y, o.z), robot=o.robot))


def line(argv: list[str]) -> int:
    """Run `ulna line`."""
    parser = _Parser("line")
    _add_point(parser, "", "m from the base link")
    parser.add_argument("--speed", type=float, help="m/s (default: 0.1)")
    parser.add_argument(
        "--orientation", type=float, nargs=4, metavar=("X", "Y", "Z", "W"), help="a quaternion"
    )
    return parser.run(
        argv, lambda robot, o: robot.move_line((o.x, o.y, o.z), o.orientation, o.speed, o.robot)
    )


def arc(argv: list[str]) -> int:
    """Run `ulna arc`."""

    def move(robot: Robot, o: argparse.Namespace) -> Answer:
        return robot.move_arc((o.via_x, o.via_y, o.via_z), (o.x, o.y, o.z), o.speed, o.robot)

    parser = _Parser("arc")
    _add_point(parser, "via_", "of a point on the way, m from the base link")
    _add_point(parser, "", "of the end")
    parser.add_argument("--speed", type=float, help="m/s (default: 0.1)")
    return parser.run(argv, move)


def _add_point(parser: _Parser, prefix: str, text: str) -> None:
    for axis in "xyz":
        parser.add_argument(prefix + axis, type=float, help=text)


def pose(argv: list[str]) -> int:
    """Run `ulna pose`."""

    def act(robot: Robot, o: argparse.Namespace) -> Answer | None:
        book = robot.poses(o.robot)
        if o.action == "play":
            return robot.play_poses(o.names or book.read(), o.speed, o.robot)
        if len(o.names) != (o.action != "list"):
            raise ClientError(f"{o.action} takes {'no' if o.action == 'list' else 'one'} name")
        if o.action == "save":
            robot.save_pose(o.names[0], o.robot)
            return Answer("accepted", f"saved in {book.path}")
        if o.action == "delete":
            book.delete(o.names[0])
            return Answer("accepted", "deleted")
        poses = book.read()
        plain = "\n".join(map(report.printable, poses)) or "no pose is saved"
        print(json.dumps({"version": 1, "poses": poses}) if o.json else plain)
        return None

    parser = _Parser("pose")
    parser.add_argument("action", choices=("save", "list", "play", "delete"))
    parser.add_argument("names", nargs="*", metavar="NAME", help="`play` alone plays them all")
    parser.add_argument("--speed", type=float, help="the joints' peak, rad/s (default: 1.5)")
    return parser.run(argv, act)


def joints(argv: list[str]) -> int:
    """Run `ulna joints NAME=POSITION ...` (rad, or m), and return the exit status."""

    def pair(word: str) -> tuple[str, float]:
        name, _, value = word.partition("=")
        try:
            return name.removesuffix(":"), float(value)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{word!r} is not like elbow_flex=0.5") from None

    def move(robot: Robot, options: argparse.Namespace) -> Answer:
        if len(positions := dict(options.pairs)) < len(options.pairs):
            raise ClientError("a joint is named twice")
        return robot.move_to(positions, options.robot)

    parser = _Parser("joints")
    parser.add_argument("pairs", type=pair, nargs="+", metavar="NAME=RAD")
    return parser.run(argv, move)


def stop(argv: list[str]) -> int:
    """Run `ulna stop`, for all robots at once unless one is named."""

    def stop_each(robot: Robot, options: argparse.Namespace) -> Answer:
        chosen = robot.namespaces if options.robot is None else [options.robot]
        with ThreadPoolExecutor(len(chosen)) as pool:  # a silent robot must not delay the others
            stops = {which: pool.submit(robot.stop, which) for which in chosen}
        errors = {which: error for which, answer in stops.items() if (error := answer.exception())}
        if failure := next(iter(errors.values()), None):
            reasons = (f"{which}: {error}".removeprefix(": ") for which, error in errors.items())
            failure.args = ("; ".join(reasons),)
            raise failure
        return stops[chosen[0]].result()

    parser = _Parser("stop")
    parser.set_defaults(robot=None)
    return parser.run(argv, stop_each)


def _plain(subcommand: str, argv: list[str]) -> int:
    return _Parser(subcommand).run(
        argv, lambda robot, options: getattr(robot, subcommand)(options.robot)
    )


home, hold, enable, disable, reset = (
    partial(_plain, subcommand) for subcommand in ("home", "hold", "enable", "disable", "reset")
)


def leader(argv: list[str]) -> int:
    """Run `ulna leader release` or `engage`, and return the exit status."""
    parser = _Parser("leader")
    parser.add_argument("action", choices=("release", "engage"))
    return parser.run(argv, lambda robot, o: getattr(robot, f"{o.action}_leader")(o.robot))


def tui(argv: list[str]) -> int:
    """Run the terminal UI until it is closed, and return the exit status."""

    def show(robot: Robot, options: argparse.Namespace) -> None:
        try:
            from ulna_client.tui.app import Console
        except ModuleNotFoundError as error:
            raise ClientError(
                f"the terminal UI needs its extra ({error}): pip install 'textual>=3'"
            ) from None
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise ClientError("the terminal UI needs a terminal; `ulna status` does not")
        console = Console(robot, options.robot)
        console.run()
        if console.return_code:
            raise ClientError(console.return_value or "the terminal UI failed")

    return _Parser("tui", reports=False).run(argv, show, wait=None)


def policy(argv: list[str]) -> int:
    """Run `ulna policy`, and return the exit status."""
    return int(importlib.import_module("ulna_client.policy.cli").policy(argv))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand that `argv` names, and return the exit status."""
    subcommand, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if subcommand in ("-h", "--help"):
        lines = (f"  {name:<9}{summary}" for name, summary in SUBCOMMANDS.items())
        print("usage: ulna-client SUBCOMMAND [arguments]\n", *lines, sep="\n")
        return 0
    if subcommand not in SUBCOMMANDS:
        print(
            f"ulna: unknown subcommand {subcommand!r} (known: {', '.join(SUBCOMMANDS)})",
            file=sys.stderr,
        )
        return 2
    try:
        return int(globals()[subcommand](arguments))
    except KeyboardInterrupt:
        return 130
