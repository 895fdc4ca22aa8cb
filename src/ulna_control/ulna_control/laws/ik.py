"""Joint angles that reach a pose, to keep the task law out of dead ends."""

import math

import numpy as np
import pinocchio as pin

from ulna_control.laws.scaling import clip
from ulna_core import PoseTarget, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

LEVER = 0.1
"""Metres of position error that weigh as much as a radian."""
NEAR_ENOUGH = 0.003
"""m. The law finishes the job, and a pose typed for five joints is never exactly reachable."""
MAX_ITERATIONS = 30
MAX_STEP = 0.5


def solve_ik(robot: RobotConfig, model: Model, target: PoseTarget, start: Array) -> Array | None:
    """Angles (dof,) near enough to the target, sought from `start` and then from home."""
    for seed in (start, robot.home):
        q = _descend(robot, model, target, seed.copy())
        if q is not None:
            return q
    return None


def _descend(robot: RobotConfig, model: Model, target: PoseTarget, q: Array) -> Array | None:
    """Levenberg-Marquardt, until it arrives or stops gaining."""
    arm = robot.arm
    lower, upper = robot.task_lower[arm], robot.task_upper[arm]
    weights = np.repeat((1.0, 0.0 if target.rotation is None else LEVER), 3)
    last = math.inf
    for _ in range(MAX_ITERATIONS):
        pose = model.pose(q)
        turn = (
            np.zeros(3) if target.rotation is None else pin.log3(target.rotation @ pose.rotation.T)
        )
        error = weights * np.concatenate((target.position - pose.position, turn))
        size = math.sqrt(error @ error)
        if size < NEAR_ENOUGH:
            return q
        if size > 0.99 * last:
            return None
        last = size
        jacobian = weights[:, None] * model.jacobian(q)[:, arm]
        damping = (0.1 * size**2 + 1e-6) * np.eye(len(arm))
        step = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ error)
        q[arm] = clip(q[arm] + step / max(np.abs(step).max() / MAX_STEP, 1.0), lower, upper)
    return None
