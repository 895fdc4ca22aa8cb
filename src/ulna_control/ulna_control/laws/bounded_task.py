"""The task-space law: the joint velocity that takes the TCP to a target, within bounds."""

import math
from typing import NamedTuple

import daqp
import numpy as np
import pinocchio as pin

from ulna_control.laws.ik import solve_ik
from ulna_control.laws.scaling import clip, scale_into
from ulna_control.limiter import BadCommand
from ulna_core import PoseTarget, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

RATE = 25.0
"""1/s. Errors decay at this rate, and joint limits are approached at it."""
MAX_TURN_SPEED = 3.0
"""rad/s of the TCP."""
DAMPING = 0.15
TURN_DAMPING = 0.05
POSTURE_RATE = 2.0
LIMIT_MARGIN = 0.01
"""rad."""
POSITION_PRIORITY = 1e6
LEAST_PROGRESS = 0.5


class SolverFailed(BadCommand):
    """The task law found no velocity. The manager holds, and says so in `last_refusal`."""


class _Bounds(NamedTuple):
    """low <= (v, rows v) <= high."""

    rows: Array
    high: Array
    low: Array


class BoundedTaskLaw:
    """Two small quadratic programs over the joints that move the TCP.

    Position first, with x_d = RATE (target - x) capped at the TCP speed limit:

        v1 minimises  |J v - x_d|² + DAMPING² (v - v_p)' M (v - v_p)

    v_p draws the posture towards home without moving the TCP; left alone, it wanders into the
    joint limits. If an orientation is asked for, it takes the posture's place:

        v2 minimises  |Jw v - w_d|² + TURN_DAMPING² |v|²   while J v = J v1

    Both keep each joint under its speed limit and slow it before its range ends. So a target
    that cannot be reached ends in the nearest pose on the way to it, at rest.

    The law is local, so it can turn the arm into a corner from which the target is out of reach.
    When a `guide` is given, joint angles that are known to
    reach the target, both programs must also bring the joints nearer to it.
    """

    def __init__(self, robot: RobotConfig, model: Model) -> None:
        self._robot, self._model = robot, model
        self._arm = arm = np.array(robot.arm)
        self._block = np.ix_(arm, arm)
        margin = LIMIT_MARGIN * np.where([robot.joints[i].sliding for i in arm], 0.1, 1.0)
        self._lower = robot.task_lower[arm] + margin
        self._upper = robot.task_upper[arm] - margin
        self._speed, self._home = robot.max_speed[arm], robot.home[arm]
        self._posture_rate = np.full(len(arm), POSTURE_RATE)
        self._posture_rate[0] = 0.0  # the first joint aims the arm, so it has no preferred angle
        self._regulariser = 1e-6 * np.eye(3)
        self._turn_damping = TURN_DAMPING**2 * np.eye(len(arm))
        self._no_rows = np.zeros((0, len(arm)))

    def guide(self, q: Array, target: PoseTarget) -> Array | None:
        """A guide for a pose that the arm can take, and failing that for its position."""
        guide = solve_ik(self._robot, self._model, target, q)
        if guide is None and target.rotation is not None:
            return self.guide(q, PoseTarget(target.position))
        return guide

    def __call__(self, q: Array, target: PoseTarget, guide: Array | None = None) -> Array:
        """(dof,), zero for the joints that do not move the TCP."""
        angles, pose = q[self._arm], self._model.pose(q)
        jacobian = self._model.jacobian(q)[:, self._arm]
        linear, angular = jacobian[:3], jacobian[3:]
        # A joint that is outside its range may stay there or come back, but go no further.
        slowest = clip(RATE * (self._lower - angles), -self._speed, 0.0)
        fastest = clip(RATE * (self._upper - angles), 0.0, self._speed)
        bounds = _Bounds(self._no_rows, fastest, slowest)
        if guide is not None:
            bounds = self._nearing(guide[self._arm] - angles, linear, bounds)

        inertia = DAMPING**2 * self._model.mass_matrix(q)[self._block]
        pull = linear.T @ _approach(target.position - pose.position, self._robot.max_tcp_speed)
        if target.rotation is None:
            pull += inertia @ self._posture(angles, linear)
        tracking = linear.T @ linear
        velocity = _minimise(tracking + inertia, pull, bounds)

        if target.rotation is not None:
            turn = _approach(pin.log3(target.rotation @ pose.rotation.T), MAX_TURN_SPEED)
            keep = POSITION_PRIORITY * tracking
            cost = keep + angular.T @ angular + self._turn_damping
            velocity = _minimise(cost, keep @ velocity + angular.T @ turn, bounds)
        whole = np.zeros(len(q))
        whole[self._arm] = clip(velocity, slowest, fastest)
        return whole

    def _posture(self, angles: Array, linear: Array) -> Array:
        homeward = self._posture_rate * (self._home - angles)
        moves_tcp = np.linalg.solve(linear @ linear.T + self._regulariser, linear @ homeward)
        velocity: Array = homeward - linear.T @ moves_tcp
        return velocity

    def _nearing(self, way: Array, linear: Array, bounds: _Bounds) -> _Bounds:
        """The bounds, and a least progress along `way`: a share of what going straight makes."""
        straight = clip(scale_into(RATE * way, self._speed, None), bounds.low, bounds.high)
        straight /= max(math.hypot(*(linear @ straight)) / self._robot.max_tcp_speed, 1.0)
        least = LEAST_PROGRESS * (way @ straight)
        return _Bounds(way[None], np.append(bounds.high, 1e30), np.append(bounds.low, least))


def _minimise(cost: Array, pull: Array, bounds: _Bounds) -> Array:
    """The v within bounds that minimises v' cost v / 2 - pull' v. Raises `SolverFailed`."""
    solution, _, outcome, _ = daqp.solve(cost, -pull, *bounds)
    if outcome <= 0:
        raise SolverFailed(f"its quadratic program has no solution (daqp's exit flag {outcome})")
    return solution


def _approach(error: Array, max_speed: float) -> Array:
    return error * min(RATE, max_speed / max(math.hypot(*error.tolist()), 1e-12))
