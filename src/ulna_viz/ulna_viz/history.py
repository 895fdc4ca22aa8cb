"""A stretch of a robot's states as arrays, to compute with and to plot."""

import io
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ulna_client import Box, Description, Robot, State
from ulna_client.observer import Which
from ulna_core import UlnaError
from ulna_core.errors import MissingExtra, unknown
from ulna_core.geometry import Array
from ulna_core.steps import StepFinder, StepResponse

MAX_SECONDS = 600.0
MAX_SILENCE = 5.0
"""Seconds without a state after which a capture raises `Stale`."""


@dataclass(frozen=True, eq=False)
class History:
    """One row for each state. What the robot did not report is NaN. A notebook shows its plot."""

    description: Description = field(repr=False)
    states: tuple[State, ...] = field(repr=False)
    scenes: tuple[tuple[Box, ...], ...] = field(repr=False)

    @property
    def time(self) -> Array:
        """(n,), seconds from the first state."""
        return np.array([state.time - self.states[0].time for state in self.states])

    @property
    def q(self) -> Array:
        """(n, dof): the measured joint positions, rad."""
        return self._column("q", self.description.dof)

    @property
    def v(self) -> Array:
        """(n, dof): the measured joint velocities, rad/s."""
        return self._column("v", self.description.dof)

    @property
    def effort(self) -> Array:
        """(n, dof): the measured torques, N m."""
        return self._column("effort", self.description.dof)

    @property
    def reference(self) -> Array:
        """(n, dof): the positions asked for, after every limit. NaN under torque commands."""
        return self._column("reference", self.description.dof)

    @property
    def tcp(self) -> Array:
        """(n, 3): the TCP, m."""
        return self._column("tcp", 3)

    @property
    def target(self) -> Array:
        """(n, 3): where the TCP is being sent, m."""
        return self._column("target", 3)

    @property
    def error(self) -> Array:
        """(n,): the distance from the TCP to its target, m."""
        return np.asarray(np.linalg.norm(self.target - self.tcp, axis=1))

    def step(self, joint: str | None = None, goal: float | None = None) -> StepResponse:
        """Measure a step that began with this history: the TCP's, or a joint's to `goal` in rad."""
        names = self.description.joint_names
        if joint is None:
            finder, measured, final = StepFinder("tcp", "m"), self.tcp, self.target[-1]
        elif joint not in names:
            raise UlnaError(unknown("joint", joint, names))
        elif goal is None:
            raise UlnaError("a joint's step needs its goal")
        else:
            finder, final = StepFinder(joint, "rad"), np.array([goal])
            measured = self.q[:, [names.index(joint)]]
        finder.add(0.0, measured[0].tolist(), measured[0].tolist())
        for time, row in zip(self.time[1:], measured[1:], strict=True):
            finder.add(float(time), final.tolist(), row.tolist())
        if not (steps := finder.finish()):
            raise UlnaError("there is no step here: the goal is too near, or the history too short")
        return steps[0]

    def plot(self) -> Any:
        """Return a Matplotlib figure of the joints, the TCP's error and the torques."""
        try:
            from matplotlib.figure import Figure
        except ModuleNotFoundError:
            raise MissingExtra("a plot", "labs") from None
        figure = Figure(figsize=(8, 6), layout="constrained")
        joints, error, torque = figure.subplots(3, sharex=True)
        joints.plot(self.time, self.q, label=self.description.joint_names)
        error.plot(self.time, self.error * 1e3, color="black")
        torque.plot(self.time, self.effort)
        joints.set(ylabel="position, rad")
        error.set(ylabel="TCP error, mm", ylim=(0, None))
        torque.set(ylabel="torque, N m", xlabel="time, s")
        for axes in figure.axes:
            axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper")
        return figure

    def _repr_png_(self) -> bytes:
        self.plot().savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()

    def _column(self, name: str, width: int) -> Array:
        return np.array([getattr(state, name) or [math.nan] * width for state in self.states])


def capture(client: Robot, seconds: float, robot: Which = 0) -> History:
    """Let `seconds` pass on the robot's clock, and return every state from now until then."""
    if not 0 < seconds <= MAX_SECONDS:
        raise UlnaError(f"seconds must be above 0 and at most {MAX_SECONDS:g}, not {seconds!r}")
    states, scenes, end = [], [], client.clock.now() + seconds - 1e-9
    for state in client.states(robot, timeout=MAX_SILENCE):
        states.append(state)
        scenes.append(client.scene(robot))
        if client.clock.now() >= end:
            break
    if not states:
        raise UlnaError("the robot is closed")
    return History(client.description(robot), tuple(states), tuple(scenes))
