"""What each lab asks of a controller. Every trial is a stepped run of the SO-101, so it repeats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

import ulna
from ulna import Controller, History, Robot, UlnaError

POSES = (
    {"shoulder_pan": 0.4, "shoulder_lift": 0.4, "elbow_flex": -0.8, "wrist_flex": 0.4},
    {"shoulder_pan": -0.3, "shoulder_lift": -0.6, "elbow_flex": 0.3, "wrist_flex": 0.2},
)
POINTS = ((0.28, 0.1, 0.2), (0.2, -0.12, 0.12))


@dataclass(frozen=True)
class Criterion:
    """A measured `value`, which must be at most `limit` or, with `at_least`, at least that."""

    name: str
    value: float | None
    """None if there was nothing to measure."""
    limit: float
    unit: str
    at_least: bool = False

    @property
    def passed(self) -> bool:
        """Whether the value keeps the limit."""
        if self.value is None:
            return False
        return self.value >= self.limit if self.at_least else self.value <= self.limit


def pd(controller: type[Controller]) -> Iterator[Criterion]:
    """PD control: steps of the base joint, which gravity does not load."""
    steps = []
    with _trial(controller, torque=True) as (robot, watch):
        for goal in (0.25, -0.1):
            robot.move_to({"shoulder_pan": goal})
            steps.append((run := watch(1.5)).step("shoulder_pan", goal))
    rises = [step.rise_time for step in steps if step.rise_time is not None]
    moved = len(rises) == len(steps)
    yield Criterion("rise time", max(rises) if moved else None, 0.2, "s")
    overshoot = 100 * max(step.overshoot or 0 for step in steps)
    yield Criterion("overshoot", overshoot if moved else None, 5, "%")
    yield Criterion("steady error", 1e3 * max(step.steady_error for step in steps), 5, "mrad")
    yield Criterion("TCP error under gravity", 1e3 * run.error[-1], 40, "mm")


def gravity(controller: type[Controller]) -> Iterator[Criterion]:
    """Gravity compensation: accurate at two poses, and yet soft when pushed."""
    errors = []
    with _trial(controller, torque=True) as (robot, watch):
        for pose in POSES:
            robot.move_to(pose)
            errors.append((run := watch(2.5)).error[-30:].max())
        rest = run.tcp[-1]
        robot.push("gripper_link", (0, 0, 4))
        give = np.linalg.norm(watch(0.4).tcp - rest, axis=1).max()
    yield Criterion("TCP error at rest", 1e3 * max(errors), 5, "mm")
    yield Criterion("give under a 4 N push", 1e3 * give, 15, "mm", at_least=True)


def task_space(controller: type[Controller]) -> Iterator[Criterion]:
    """Task-space control: the TCP goes to two points, each along a nearly straight line."""
    errors, strays, late = [], [], []
    with _trial(controller) as (robot, watch):
        for point in POINTS:
            robot.move_tcp(point)
            run = watch(2.5)
            away = np.linalg.norm(run.tcp - point, axis=1)
            way = (point - run.tcp[0]) / away[0]
            strays.append(np.linalg.norm(np.cross(run.tcp - run.tcp[0], way), axis=1).max())
            errors.append(away[-30:].max())
            late.append(run.time[away > 0.005][-1])
    arrived = max(errors) < 0.005
    yield Criterion("TCP error at rest", 1e3 * max(errors), 2, "mm")
    yield Criterion("time to come within 5 mm", max(late) if arrived else None, 1.5, "s")
    yield Criterion("distance from the line", 1e3 * max(strays) if arrived else None, 12, "mm")


def sim_to_real(controller: type[Controller]) -> Iterator[Criterion]:
    """Sim to real: position servos that sag under a load which the controller is not told of."""
    errors, overshoots = [], []
    for payload, pose in zip((0.1, 0.18), POSES, strict=True):
        with _trial(controller, plant="servo", payload=payload) as (robot, watch):
            robot.move_to(pose)
            run = watch(4)
        errors.append(run.error[-60:].max())
        overshoots.append(run.step("shoulder_pan", pose["shoulder_pan"]).overshoot)
    known = [overshoot for overshoot in overshoots if overshoot is not None]
    yield Criterion("TCP error with a load", 1e3 * max(errors), 4, "mm")
    yield Criterion("overshoot", 100 * max(known) if known == overshoots else None, 8, "%")


LABS = {lab.__name__: lab for lab in (pd, gravity, task_space, sim_to_real)}


@contextmanager
def _trial(
    controller: type[Controller], *, torque: bool = False, **arguments: Any
) -> Iterator[tuple[Robot, Callable[[float], History]]]:
    """Give a robot that has run for a moment, and a `capture` that raises if the controller fails.

    With `torque`, it must not leave the work to the built-in law by returning positions.
    """
    with ulna.simulate("so101", controller=controller, **arguments) as robot:

        def watch(seconds: float) -> History:
            run = ulna.capture(robot, seconds)
            if error := robot.status().controller_error:
                raise UlnaError(error)
            if torque and not np.isnan(run.reference[1:]).all():
                raise UlnaError("this lab asks for torques: return JointCommand(effort=...)")
            return run

        watch(0.5)
        yield robot, watch
