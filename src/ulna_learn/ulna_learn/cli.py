"""`ulna collect`, `ulna eval` and `ulna policy`. Heavy modules load once the arguments are read."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ulna_client import ClientError
from ulna_client.policy import cli as client_cli
from ulna_core import UlnaError
from ulna_core.errors import MissingExtra
from ulna_learn.policies import load_policy, policy_argument

if TYPE_CHECKING:
    from ulna_learn.rollouts import Job, Trial

POLICY = "expert, a LeRobot checkpoint's folder, file.py:Class or module:Class"
MAX_EPISODES, MAX_SEED = 100_000, 2**52
UNSEEN = 1_000_000
"""The first seed of an evaluation, far from those that were collected."""
_OWN_OPTIONS = {"scene": "--scene", "seed": "--seed", "robot": "--robot", "record": "collect -o"}
_OWN_OPTIONS |= {"resume": "collect --resume", "namespace": "the scene's `robots`"}


def collect(argv: list[str]) -> int:
    """Run `ulna collect`. It fails if no episode succeeds."""
    parser = _parser("collect", "Record a policy's episodes, and keep those that succeed.")
    add = parser.add_argument
    add("--seed", type=_whole(0, MAX_SEED), help="the first's (default: 0, or the next unused)")
    add("-o", "--output", type=Path, required=True, help="the recording's folder")
    add("--resume", action="store_true", help="add to an earlier recording")
    given = parser.parse_intermixed_args(argv)
    from ulna_data.recording import require_unused
    from ulna_learn.collecting import next_seed, robot_folders, store

    job = _job(given, record=True)
    robots = list(job.load_scene().settings.robots)
    for name in robot_folders(robots):
        require_unused(given.output / name, resume=given.resume)
    if given.seed is None:
        given.seed = next_seed(given.output / robot_folders(robots)[0])
    trials = list(store(_trials(job, given), given.output, robots))
    kept = sum(trial.success for trial in trials)
    _print(job, trials, given, output=str(given.output), kept=kept)
    if not kept:
        raise UlnaError(f"no episode succeeded, so {given.output} holds only discarded ones")
    return 0


def evaluate(argv: list[str]) -> int:
    """Run `ulna eval`. A low rate is a result, and fails only under `--min-success`."""
    parser = _parser("eval", "Measure how often a policy succeeds in a scene.")
    add = parser.add_argument
    add("--seed", type=_whole(0, MAX_SEED), default=UNSEEN, help=f"the first's (default: {UNSEEN})")
    add("-o", "--report", type=Path, metavar="FILE", help="write an HTML report with films")
    add("--films", type=_whole(0, 1000), default=8, help="the most to put in it (default: 8)")
    add("--min-success", type=client_cli.within(0, 1), default=0, help="fail under this rate")
    given = parser.parse_intermixed_args(argv)
    job = _job(given, record=False)
    if given.report and given.report.is_dir():
        raise UlnaError(f"{given.report} is a folder; name the report's file, such as eval.html")
    trials = list(_trials(job, given))
    _print(job, trials, given)
    if given.report:
        from ulna_learn.report import write_report

        write_report(given.report, job, trials, given.films)
    if sum(trial.success for trial in trials) < given.min_success * len(trials) - 1e-9:
        raise UlnaError(f"the success rate is under {given.min_success:g}")
    return 0


def policy(argv: list[str]) -> int:
    """Run `ulna policy`, which here also takes `expert` and checkpoints."""
    return client_cli.policy(argv, load_policy, POLICY)


def _parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"ulna {name}", description=description)
    add, within = parser.add_argument, client_cli.within
    add("policy", metavar="POLICY", help=POLICY)
    add(
        "arguments",
        nargs="*",
        type=_argument,
        metavar="ARGUMENT",
        help="NAME=VALUE for the policy, or a launch's NAME:=VALUE such as imperfect:=true",
    )
    add("--scene", default="cube", help="a built-in scene or a scene file (default: cube)")
    add("--robot", default="so101", help="a built-in robot or a robot file (default: so101)")
    add("--plant", choices=("servo", "torque"), help="default: servo, if the robot has servos")
    add("--episodes", type=_whole(1, MAX_EPISODES), default=20, help="how many (default: 20)")
    add("--rate", type=within(0.1, 120), help="actions a second (default: the policy's, or 30)")
    add("--seconds", type=within(0.1, 3600), help="an episode's limit (default: the scene's)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=_whole(1, 256), default=1, help="processes on this machine"
    )
    where.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to run them on")
    add("--json", action="store_true", help="report as JSON")
    return parser


def _job(given: argparse.Namespace, *, record: bool) -> "Job":
    from ulna_core import load_robot
    from ulna_core.scene_file import scene_argument
    from ulna_learn.rollouts import Job

    launch = {name[:-1]: value for name, value in given.arguments if name.endswith(":")}
    for name in launch.keys() & _OWN_OPTIONS.keys():
        raise UlnaError(f"{name}:= is not for this command: use {_OWN_OPTIONS[name]}")
    built_in = not Path(given.robot).suffix
    job = Job(
        policy_argument(given.policy),
        scene_argument(given.scene),
        given.robot if built_in else str(load_robot(given.robot).path.absolute()),
        {name: value for name, value in given.arguments if not name.endswith(":")},
        launch | ({"plant": given.plant} if given.plant else {}),
        given.rate,
        given.seconds,
        record,
    )
    if not ((scene := job.load_scene()).goals or scene.success_function):
        raise UlnaError(f"the scene {scene.name} has no `success`, so no episode can be judged")
    return job


def _trials(job: "Job", given: argparse.Namespace) -> Iterator["Trial"]:
    try:
        from tqdm import tqdm
    except ImportError:
        raise MissingExtra("running episodes", "learn") from None
    from ulna_learn.workers import run_episodes

    seeds, successes = range(given.seed, given.seed + given.episodes), 0
    with tqdm(total=len(seeds), unit="episode", delay=2, mininterval=1, file=sys.stderr) as bar:
        try:
            for trial in run_episodes(job, seeds, given.workers, given.cluster):
                yield trial
                successes += trial.success
                bar.set_postfix(successes=successes, refresh=False)
                bar.update()
        except ClientError as error:
            raise UlnaError(str(error)) from None


def _print(job: "Job", trials: list["Trial"], given: argparse.Namespace, **more: Any) -> None:
    from ulna_learn.evaluation import headline, seeds_by_cause, summary

    if given.json:
        print(json.dumps(summary(job, trials) | more))
        return
    print(headline(trials))
    for cause, seeds in seeds_by_cause(trials).items():
        print(f"  seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}: {cause}")
    if more.get("kept"):
        print(f"kept {more['kept']} in {more['output']}")


def _argument(word: str) -> tuple[str, Any]:
    """A launch argument's name keeps its colon."""
    name, _, text = word.partition("=")
    return (name, text) if name.endswith(":") else client_cli.class_argument(word)


def _whole(low: int, high: int) -> Callable[[str], int]:
    def whole_number(word: str) -> int:
        if not low <= int(word) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {word}")
        return int(word)

    return whole_number
