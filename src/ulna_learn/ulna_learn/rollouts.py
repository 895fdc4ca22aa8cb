"""One episode of a policy in a scene. It depends on its job and its seed, and on nothing else."""

import io
import math
import random
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ulna_client import Box, Refused, Robot
from ulna_client.policy import Policy, PolicyError, Runner
from ulna_client.records import Numbers, scene_success
from ulna_core import load_robot
from ulna_core.scene_file import Scene, load_scene
from ulna_learn.causes import cause_of_failure
from ulna_learn.policies import load_policy
from ulna_learn.robots import emulate, simulate

HOLD = 0.5
"""Seconds for which the success test must hold without a break."""
UNEARNED = 0.1
"""Seconds. A success that comes sooner is the start's, and not the policy's."""
_NOTHING_TO_DO = "the success test held from the start, so the policy was not tried"
TRACE_RATE = 10
"""Hz"""
_ONE_AT_A_TIME = threading.Lock()
"""A Dask worker has several threads, and a process has one state of each random generator."""


@dataclass(frozen=True)
class Job:
    """What every episode of a run has in common. Paths must be absolute, for the workers."""

    policy: str
    scene: str = "cube"
    robot: str = "so101"
    policy_arguments: Mapping[str, Any] = field(default_factory=dict)
    launch_arguments: Mapping[str, Any] = field(default_factory=dict)
    """Those of `ulna.simulate`; with `emulate`, those of `ulna hardware`."""
    rate: float | None = None
    """Actions a second. By default the policy's own, or 30."""
    seconds: float | None = None
    """By default the scene's `time_limit`."""
    record: bool = False

    def load_scene(self) -> Scene:
        """Return the job's scene. Raises `ConfigError`."""
        return load_scene(self.scene, load_robot(self.robot))


@dataclass(frozen=True)
class Moment:
    """The joints in rad of one robot after another, and the first robot's scene."""

    q: Numbers
    scene: tuple[Box, ...]


@dataclass(frozen=True)
class Trial:
    """How one episode went. `cause` is empty if it succeeded."""

    seed: int
    success: bool
    seconds: float
    cause: str
    trace: list[Moment] = field(repr=False)
    """At `TRACE_RATE`."""
    recording: bytes = field(default=b"", repr=False, compare=False)
    """The recording's folder as a ZIP file, since a worker need not share our disk."""


def run_episode(job: Job, seed: int) -> Trial:
    """Run one episode on a robot and a policy of its own."""
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="ulna-") as scratch:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        scene, folder = job.load_scene(), Path(scratch, "episode")
        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(sys.stderr))  # a policy may print; --json is ours
            policies = [_policy(job) for _ in range(len(scene.settings.robots) or 1)]
            robot = stack.enter_context(_open(job, policies[0], seed, folder))
            runners = [_runner(job, robot, policy, index) for index, policy in enumerate(policies)]
            recorded = range(len(runners) if job.record else 0)
            for index in recorded:
                robot.start_episode(scene.settings.task, index)
            seconds, cause, trace = _play(robot, runners, scene, job.seconds)
            for index in recorded:
                (robot.discard_episode if cause else robot.keep_episode)(index)
            with redirect_stdout(io.StringIO()):  # the recorder would name its scratch folder
                robot.close()
        packed = Path(shutil.make_archive(str(folder), "zip", folder)) if job.record else None
        return Trial(seed, not cause, seconds, cause, trace, packed.read_bytes() if packed else b"")


def _policy(job: Job) -> Policy:
    return load_policy(job.policy, job.policy_arguments, scene=job.scene, robot=job.robot)


def _open(job: Job, policy: Policy, seed: int, folder: Path) -> Robot:
    """Only the cameras that the policy reads are rendered, at the size that it asks for."""
    arguments = {"scene": job.scene, "seed": seed, "record": folder if job.record else None}
    arguments |= {"image_size": getattr(policy, "image_size", None), **job.launch_arguments}
    if str(arguments.pop("emulate", "")).lower() != "true":
        return simulate(job.robot, **arguments)
    return emulate(job.robot, **{"cameras": getattr(policy, "cameras", None)} | arguments)


def _runner(job: Job, robot: Robot, policy: Policy, index: int) -> Runner:
    runner = Runner(robot, policy, index, rate=job.rate)
    runner.set_mode(job.launch_arguments.get("mode"))
    runner.require_cameras()
    return runner


def _play(
    robot: Robot, runners: list[Runner], scene: Scene, limit: float | None
) -> tuple[float, str, list[Moment]]:
    """Returns the episode's length in seconds, why it failed if it did, and its trace."""
    clock, trace, steps = robot.clock, list[Moment](), 0
    began, held_since = clock.now(), math.inf
    end, ending = limit or scene.settings.time_limit, "the time ran out"
    while True:
        now, boxes = clock.now() - began, robot.scene()
        if now >= len(trace) / TRACE_RATE - 1e-6:
            joints = (q for index in range(len(runners)) for q in robot.state(index).q)
            trace.append(Moment(tuple(joints), boxes))
        held_since = min(held_since, now) if scene_success(boxes) else math.inf
        if now - held_since >= HOLD - 1e-6:
            return round(now, 3), "" if held_since > UNEARNED else _NOTHING_TO_DO, trace
        if now >= end and held_since == math.inf:
            cause = cause_of_failure(scene, [moment.scene for moment in trace] + [boxes])
            return round(now, 3), f"{ending}: {cause}", trace
        try:
            for runner in runners:
                runner.step()
        except (PolicyError, Refused) as error:
            return round(now, 3), str(error), trace
        if all(runner.rollout.finished for runner in runners) and now + HOLD < end:
            end, ending = now + HOLD, "the policy ended"
        steps += 1
        robot.sleep(max(began + steps / runners[0].rate - clock.now(), 0.0))
