"""`ulna policy`, which is also `python -m ulna_client.policy`."""

import argparse
import ast
import json
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ulna_client.errors import ClientError
from ulna_client.observer import Which
from ulna_client.options import add_options, connect, sigterm_as_interrupt
from ulna_client.policy.base import Policy, PolicyError
from ulna_client.policy.loading import load_policy
from ulna_client.policy.runner import DEFAULT_RATE, Runner
from ulna_client.policy.stream import JOINT_MODES
from ulna_client.records import scene_success
from ulna_client.robot import Robot

SETTLE = 1.0
"""s"""


def policy(
    argv: list[str],
    load: Callable[[str, Mapping[str, Any]], Policy] = load_policy,
    specs: str = "file.py:Class or module:Class",
) -> int:
    """Run `ulna policy`. `load` builds a policy from one of the `specs` and its arguments."""
    parser = argparse.ArgumentParser(
        prog="ulna policy",
        description="Run a policy until it ends, or until Ctrl-C. An operator can take over.",
    )
    add = parser.add_argument
    add("spec", metavar="SPEC", help=specs)
    add(
        "arguments", nargs="*", type=class_argument, metavar="NAME=VALUE", help="given to the class"
    )
    add("--rate", type=within(0.1, 120), help="actions a second (default: the policy's, or 30)")
    add("--gain", type=within(0, 1), default=1.0, help="0 to 1: scales motion from the start pose")
    add("--max-age", type=within(0.01, 60), default=0.5, help="s; an older observation holds")
    add("--seconds", type=within(0, math.inf), default=math.inf, help="end after so long")
    add("--mode", choices=JOINT_MODES, help="default: the one for the policy's kind of action")
    add("--episode", metavar="TASK", help="record the run as an episode; needs a recorder")
    add("--no-judge", dest="judge", action="store_false", help="ignore the scene's success test")
    add("--traceback", action="store_true", help="show the policy's own traceback if it fails")
    add("--json", action="store_true", help="report as JSON")
    add_options(parser)
    given = parser.parse_intermixed_args(argv)
    try:
        _run(given, load(given.spec, dict(given.arguments)))
    except ClientError as error:
        if given.traceback and isinstance(error, PolicyError) and error.__cause__:
            traceback.print_exception(error.__cause__)
        _say(f"ulna: {' '.join(str(error).split())}")
        return 1
    return 0


def within(low: float, high: float) -> Callable[[str], float]:
    """An argparse type for a number in a range."""

    def number(word: str) -> float:
        if not low <= float(word) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, not {word}")
        return float(word)

    return number


def _run(given: argparse.Namespace, built: Policy) -> None:
    rate = given.rate or getattr(built, "rate", None) or DEFAULT_RATE
    with connect(given, rate=120 if rate > 30 else 60) as client:
        pace = {"rate": rate, "gain": given.gain, "max_age": given.max_age}
        runner = Runner(client, built, given.robot, say=_say, **pace)
        mode = runner.set_mode(given.mode)
        if given.episode is not None:
            client.start_episode(given.episode, given.robot)
        _say(f"running {given.spec} at {rate:g} Hz in mode {mode}")
        try:
            with suppress(KeyboardInterrupt), sigterm_as_interrupt():
                runner.run(given.seconds)
            if runner.rollout.stale_holds and not runner.rollout.actions:
                raise PolicyError("no action was sent: every observation was stale; see --max-age")
            success = _success(client, given.robot)
            # Ctrl-C and --seconds leave the verdict to the user; a policy that ends claims success.
            if success is False and runner.rollout.finished and given.judge:
                raise PolicyError("the policy ended, but the scene's success test does not hold")
        except ClientError:
            if given.episode is not None:
                with suppress(ClientError):
                    client.discard_episode(given.robot)
            raise
        running = client.episode(given.robot)  # the operator may have kept or discarded it
        if given.episode is not None and (running is None or running.recording):
            _say(client.keep_episode(given.robot).reason)
    if runner.stream.clamped:
        _say(f"some actions were clamped: {runner.stream.clamped}")
    done = runner.rollout
    counts = f"{done.actions} actions, {done.takeovers} take-overs, {done.stale_holds} stale holds"
    report = {"version": 1, **asdict(done), "success": success}
    print(json.dumps(report) if given.json else counts)


def _success(client: Robot, robot: Which) -> bool | None:
    """The scene's verdict, once what was let go has had time to settle. None if there is none."""
    if scene_success(client.scene(robot)) is False:
        client.wait_until(lambda _: scene_success(client.scene(robot)), SETTLE, robot)
    return scene_success(client.scene(robot))


def class_argument(word: str) -> tuple[str, Any]:
    """An argparse type for NAME=VALUE, whose value is a Python literal or else text."""
    name, separator, text = word.partition("=")
    if not separator or not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{word!r} must be NAME=VALUE")
    try:
        return name, ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return name, text


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
