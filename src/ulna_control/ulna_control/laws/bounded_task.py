"""The task-space law: the joint velocity that takes the TCP to a target, within bounds."""

import math
from typing import Any, NamedTuple

import daqp
import numpy as np
import pinocchio as pin

from ulna_control.laws.ik import solve_ik
from ulna_control.laws.scaling import Floats, clip, scale_into
from ulna_control.laws.task_terms import RATE, approach, in_null_space, speed_bounds
from ulna_control.limiter import BadCommand
from ulna_control.limits import Inequalities
from ulna_core import PoseTarget, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

MAX_TURN_SPEED = 3.0
"""rad/s of the TCP."""
DAMPING = 0.15
TURN_DAMPING = 0.05
POSTURE_RATE = 2.0
LIMIT_MARGIN = 0.01
"""rad."""
POSITION_PRIORITY = 1e6
LEAST_PROGRESS = 0.5
BRAKING_LEVER = 0.1
"""m. The TCP brakes as hard as the weakest joint could brake a point this far from its axis."""


class SolverFailed(BadCommand):
    """The task law found no velocity. The manager holds, and says so in `last_refusal`."""


class _Bounds(NamedTuple):
    """low <= (v, rows v) <= high."""

    rows: Array
    high: Floats
    low: Floats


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
        arm = np.array(robot.arm)
        # NumPy takes a slice in a fifth of the time of an index array.
        self._arm: Any = slice(arm[0], arm[-1] + 1) if (np.diff(arm) == 1).all() else arm
        margin = LIMIT_MARGIN * np.where([robot.joints[i].sliding for i in arm], 0.1, 1.0)
        self._lower = (robot.task_lower[arm] + margin).tolist()
        self._upper = (robot.task_upper[arm] - margin).tolist()
        self._speed, self._home = robot.max_speed[arm].tolist(), robot.home[arm]
        self._posture_rate = np.full(len(arm), POSTURE_RATE)
        self._posture_rate[0] = 0.0  # the first joint aims the arm, so it has no preferred angle
        self._turn_damping = TURN_DAMPING**2 * np.eye(len(arm))
        self._braking = (0.6 * robot.max_acceleration[arm]).tolist()
        self._turn_braking = min(self._braking)
        self._no_rows = np.zeros((0, len(arm)))

    def guide(self, q: Array, target: PoseTarget) -> Array | None:
        """A guide for a pose that the arm can take, and failing that for its position."""
        guide = solve_ik(self._robot, self._model, target, q)
        if guide is None and target.rotation is not None:
            return self.guide(q, PoseTarget(target.position))
        return guide

    def miss(self, q: Array, target: PoseTarget) -> float:
        """Return the metres from the TCP at `q` to the target."""
        return math.dist(self._model.pose(q).position, target.position)

    def __call__(
        self,
        q: Array,
        target: PoseTarget,
        guide: Array | None = None,
        limits: Inequalities | None = None,
    ) -> Array:
        """Return the joint velocity in rad/s, zero for the joints that do not move the TCP.

        It keeps to those rows of `limits` that slide, so that the TCP, and not the joints, ends
        as near as it can.
        """
        if limits is not None and any(limits.slides):
            slides = np.array(limits.slides)
            walls = limits.G[slides][:, self._arm], np.maximum(limits.h[slides], 0.0)
            return self._solve(q, target, None, walls)
        return self._solve(q, target, guide, None)

    def _solve(
        self, q: Array, target: PoseTarget, guide: Array | None, walls: tuple[Array, Array] | None
    ) -> Array:
        arm, (pose, jacobian) = self._arm, self._model.pose_and_jacobian(q)
        angles, linear, angular = q[arm], jacobian[:3, arm], jacobian[3:, arm]
        slowest, fastest = speed_bounds(
            angles.tolist(), self._lower, self._upper, self._speed, self._braking
        )
        bounds = _Bounds(self._no_rows, fastest, slowest)
        if guide is not None:
            bounds = self._nearing(guide[arm] - angles, linear, bounds)
        if walls is not None:
            rows, most = walls
            high, low = bounds.high + most.tolist(), bounds.low + [-1e30] * len(most)
            bounds = _Bounds(np.concatenate((bounds.rows, rows)), high, low)

        inertia = DAMPING**2 * self._model.mass_matrix(q)[arm][:, arm]
        way, braking = target.position - pose.position, BRAKING_LEVER * self._turn_braking
        pull = linear.T.dot(approach(way.tolist(), self._robot.max_tcp_speed, braking))
        if target.rotation is None:
            homeward = self._posture_rate * (self._home - angles)
            pull += inertia.dot(in_null_space(homeward.tolist(), linear.tolist()))
        tracking = linear.T.dot(linear)
        velocity = _minimise(tracking + inertia, pull, bounds)

        if target.rotation is not None:
            angle = pin.log3(target.rotation.dot(pose.rotation.T))
            turn = approach(angle.tolist(), MAX_TURN_SPEED, self._turn_braking / 2)
            keep = POSITION_PRIORITY * tracking
            cost = keep + angular.T.dot(angular) + self._turn_damping
            velocity = _minimise(cost, keep.dot(velocity) + angular.T.dot(turn), bounds)
        whole = np.zeros(len(q))
        whole[arm] = clip(velocity.tolist(), slowest, fastest)
        return whole

    def _nearing(self, way: Array, linear: Array, bounds: _Bounds) -> _Bounds:
        """The bounds, and a least progress along `way`: a share of what going straight makes."""
        straight = clip(
            scale_into((RATE * way).tolist(), self._speed, None), bounds.low, bounds.high
        )
        excess = max(math.hypot(*linear.dot(straight).tolist()) / self._robot.max_tcp_speed, 1.0)
        least = LEAST_PROGRESS * way.dot(straight) / excess
        return _Bounds(way[None], [*bounds.high, 1e30], [*bounds.low, least])


def _minimise(cost: Array, pull: Array, bounds: _Bounds) -> Array:
    """The v within bounds that minimises v' cost v / 2 - pull' v. Raises `SolverFailed`."""
    rows, high, low = bounds
    solution, _, outcome, _ = daqp.solve(cost, -pull, rows, np.array(high), np.array(low))
    if outcome <= 0:
        raise SolverFailed(f"its quadratic program has no solution (daqp's exit flag {outcome})")
    return solution
