"""Saying beforehand what will keep the arm from a target."""

import math

import numpy as np

from ulna_control.laws.ik import solve_ik
from ulna_control.limits.collision import CollisionLimit
from ulna_core import PoseTarget, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

ESCAPE_STEPS = 8


def obstruction(guard: CollisionLimit, q: Array) -> str:
    """Return which two bodies the joint angles `q` would bring together, or ""."""
    found = guard.intrusions(q)
    return "{} would hit {}".format(*found[0][0].bodies) if found else ""


def shortfall(
    robot: RobotConfig, model: Model, guard: CollisionLimit, target: PoseTarget, start: Array
) -> str:
    """Return why the TCP will stop short of a target, or "" if a free posture reaches it."""
    q = solve_ik(robot, model, target, start)
    if q is None and target.rotation is not None:
        cause = shortfall(robot, model, guard, PoseTarget(target.position), start)
        return cause or "the arm cannot take this orientation there, so it takes the nearest"
    if q is None:
        inside = guard.fixed_body_at(target.position)
        return f"{robot.tcp} would hit {inside}" if inside else "the target is out of reach"
    cause = obstruction(guard, q)
    if cause and target.rotation is None and _escapes(robot, model, guard, q, target.position):
        return ""
    return cause


def _escapes(
    robot: RobotConfig, model: Model, guard: CollisionLimit, q: Array, point: Array
) -> bool:
    """Whether the joints that a point leaves over can take the arm out of what it hits."""
    arm, last = robot.arm, math.inf
    for _ in range(ESCAPE_STEPS):
        error, found = point - model.pose(q).position, guard.intrusions(q)
        if not found and math.hypot(*error) < 0.003:
            return True
        rows = np.vstack((model.jacobian(q)[:3], *(row for _, _, row in found)))[:, arm]
        wanted = np.append(error, [-depth for _, depth, _ in found])
        if (size := math.hypot(*wanted)) > 0.97 * last:
            return False
        step = np.linalg.solve(rows.T @ rows + 1e-5 * np.eye(len(arm)), rows.T @ wanted)
        step /= max(np.abs(step).max() / 0.3, 1.0)
        q[arm], last = np.clip(q[arm] + step, robot.task_lower[arm], robot.task_upper[arm]), size
    return False
