"""Joint angles that reach a pose, to keep the task law out of dead ends."""

import math
from collections.abc import Iterator

import numpy as np
import pinocchio as pin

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
    """Angles (dof,) near enough to the target, sought from `start`, then from around home."""
    for seed in _seeds(robot, model, target, start):
        q = _descend(robot, model, target, seed)
        if q is not None:
            return q
    return None


def _seeds(robot: RobotConfig, model: Model, target: PoseTarget, start: Array) -> Iterator[Array]:
    yield start.copy()
    home, first = start.copy(), robot.arm[0]
    home[robot.arm] = robot.home[robot.arm]
    yield home.copy()
    if target.rotation is None:  # a point to the side or behind is reached by turning
        for turn in (1.5, -1.5):
            seed = home.copy()
            seed[first] += turn
            yield seed.clip(robot.task_lower, robot.task_upper)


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
        if size > 0.97 * last:
            return None
        last = size
        jacobian = weights[:, None] * model.jacobian(q)[:, arm]
        damping = (0.1 * size**2 + 1e-6) * np.eye(len(arm))
        step = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ error)
        q[arm] = (q[arm] + step / max(np.abs(step).max() / MAX_STEP, 1.0)).clip(lower, upper)
    return None
