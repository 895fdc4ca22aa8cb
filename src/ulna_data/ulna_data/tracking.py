"""How well a run followed its commands: the curves and steps behind `ulna plot`."""

from dataclasses import dataclass

import numpy as np

from ulna_core.steps import StepFinder, StepResponse
from ulna_data.bag.storage import BagError, Window
from ulna_data.envelope import Envelope
from ulna_data.run import Run
from ulna_data.track import Track

PAIRED_WITHIN = 100_000_000
"""ns. A command that is older than this says nothing of a state."""


@dataclass(frozen=True)
class Tracking:
    """`joints` has four columns a joint: position, command, error, torque.

    `tcp` has x, y and z, those of the target, and the distance between them.
    """

    names: list[str]
    units: list[str]
    duration: float
    joints: Envelope
    tcp: Envelope | None
    steps: list[StepResponse]


def measure(run: Run, window: Window) -> Tracking:
    """Read a span of a run, in fixed memory."""
    origin = next(run.stamps("joint_states", window), None)
    if origin is None:
        raise BagError(f"{run.path} has no joint_states with time stamps to plot")
    joints = Envelope(4 * len(run.names))
    finders = [StepFinder(name, run.unit(name)) for name in run.names]
    commands = Track(run.joints("joint_commands", window))
    nothing = np.full(len(run.names), np.nan)
    time = 0.0
    for state in run.joints("joint_states", window):
        time, (position, effort) = (state.stamp - origin) / 1e9, state.value
        goal, command = nothing, commands.latest(state.stamp)
        if command is not None and state.stamp - command.stamp < PAIRED_WITHIN:
            goal = command.value.position
            effort = np.where(np.isnan(command.value.effort), effort, command.value.effort)
        error = goal - position
        joints.add(time, np.column_stack((position, goal, error, effort)).ravel())
        if np.isfinite(error).all():
            for finder, wanted, got in zip(finders, goal.tolist(), position.tolist(), strict=True):
                finder.add(time, (wanted,), (got,))
    tcp = None
    if run.has("tcp_pose"):
        finders.append(StepFinder("tcp", "m"))
        tcp = _measure_tcp(run, window, origin, finders[-1])
    steps = sorted((s for finder in finders for s in finder.finish()), key=lambda s: s.time)
    return Tracking(run.names, [run.unit(name) for name in run.names], time, joints, tcp, steps)


def _measure_tcp(run: Run, window: Window, origin: int, finder: StepFinder) -> Envelope:
    curves, targets = Envelope(7), Track(run.points("active_target", window))
    for pose in run.points("tcp_pose", window):
        time, target = max(pose.stamp - origin, 0) / 1e9, targets.latest(pose.stamp)
        goal = np.full(3, np.nan) if target is None else target.value
        distance = np.linalg.norm(goal - pose.value)
        curves.add(time, np.concatenate((pose.value, goal, [distance])))
        if np.isfinite(distance):
            finder.add(time, goal.tolist(), pose.value.tolist())
    return curves
