"""Taking the TCP to a pose."""

import math

import numpy as np

from ulna_control.controllers.goal import JointGoal
from ulna_control.laws.bounded_task import BoundedTaskLaw
from ulna_control.laws.scaling import largest
from ulna_control.laws.task_terms import RATE
from ulna_control.limiter import Limiter
from ulna_core import HardwareState, JointCommand, PoseTarget, RobotConfig
from ulna_core.geometry import Array

SOLVE_PERIOD = 0.004
"""s. A tenth of the law's time constant; solving every millisecond would buy nothing."""
GUIDED_UNTIL = 0.15
"""rad from the guide. From there on the law alone arrives, and exactly."""
STALLED_BELOW = 0.2
"""rad/s."""
LEAST_GAIN, REVIEW_PERIOD = 0.001, 0.4
"""A TCP that has met a limit goes on while it comes so many metres nearer in so many seconds."""


class TaskGoal(JointGoal):
    """Integrates the task law on the reference, which the joint law then tracks.

    Evaluating it on the reference, not on the measured state, gives position servos and torque
    joints the same path, and keeps noise and delay out of it.
    """

    def __init__(
        self,
        robot: RobotConfig,
        law: BoundedTaskLaw,
        limiter: Limiter,
        target: PoseTarget,
        goal: Array,
    ) -> None:
        super().__init__(robot, goal)
        self.target = target
        self._law, self._limiter = law, limiter
        self._steered = np.isin(np.arange(robot.dof), robot.arm)
        self._others = np.flatnonzero(~self._steered).tolist()
        self._velocity = np.zeros(robot.dof)
        self._until_solve = 0.0
        self._miss, self._until_review, self._met = math.inf, REVIEW_PERIOD, ""
        self.pressing = ""
        """The limit at which the law has come to rest, short of the target."""
        self._guide: Array | None = None
        self._wants_guide, self._sought = target.rotation is not None, False

    def standing_goal(self, reference: Array) -> Array:
        """Return the reference for the arm, and the goal for the other joints."""
        return np.where(self._steered, reference, self.goal)

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the reference, moved on by the law for `dt` seconds."""
        if not self.pressing:
            self._rest_if_blocked(reference, dt)
        if self.pressing:
            return JointCommand(self.standing_goal(self._limiter.stopping_point()))
        if self._until_solve < 1e-9:
            # A long tick must not carry the reference past the target.
            self._velocity = self._solve(reference) * min(1.0, 0.5 / (RATE * dt))
            self._until_solve = SOLVE_PERIOD
        self._until_solve -= dt
        position = reference + self._velocity * dt
        for joint in self._others:
            position[joint] = self.goal[joint]
        return JointCommand(position, self._velocity)

    def _solve(self, reference: Array) -> Array:
        """A pose is guided from the start. A point goes straight, and is guided if it stalls."""
        if self._wants_guide and not self._sought:
            self._guide, self._sought = self._law.guide(reference, self.target), True
        rows = self._limiter.rows
        if self._sought and rows is not None and any(rows.slides):
            self._guide = None  # it knows nothing of obstacles, and may lie behind one
        if self._guide is not None:
            way = (self._guide - reference)[self._steered]
            if largest(way.tolist()) < GUIDED_UNTIL:
                self._guide = None
        velocity = self._law(reference, self.target, self._guide, self._limiter.rows)
        self._wants_guide = self._wants_guide or largest(velocity.tolist()) < STALLED_BELOW
        if rows is not None and any(rows.slides):
            self._met = rows.causes[int(rows.h.argmin())]
        return velocity

    def _rest_if_blocked(self, reference: Array, dt: float) -> None:
        """Against an obstacle the law would grope on for ever, so it ends when it stops gaining."""
        self._until_review -= dt
        if self._until_review < 0:
            before, self._miss = self._miss, self._law.miss(reference, self.target)
            if self._miss > max(LEAST_GAIN, before - LEAST_GAIN):
                self.pressing = self._met
            self._until_review, self._met = REVIEW_PERIOD, ""
