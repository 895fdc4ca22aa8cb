"""Damped least squares for an arm of any shape: position first, then orientation, then posture.

    dq = Jp⁺ ep + (Jr Np)⁺ (er - Jr Jp⁺ ep) + N k (q_home - q),    A⁺ = A'(A A' + λ² I)⁻¹

Np projects on the motions that leave the position alone, and N on those that leave the pose alone.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ulna_core import ConfigError, RobotConfig
from ulna_core.geometry import Array, Quaternion
from ulna_core.model import Model
from ulna_teleop.ik import LIMIT_FELT, MAX_ERROR, REACH_FELT, DecoupledIK, Trouble
from ulna_teleop.vectors import Vec, add, between, ramp, rotate, vec

# Lengths are in units of the arm's own, so they suit any arm.
BASE_DAMPING, SINGULAR_DAMPING, LOW_SINGULAR_VALUE = 0.02, 0.1, 0.05
ROTATION_DAMPING = 0.1
MAX_TURN = 0.3
"""rad of the orientation's error that one step takes on."""
POSTURE_GAIN = 1.5
"""The part of the way home that the posture goes, for each radian that the other tasks move."""
_RANK_TOLERANCE = 1e-3


class SerialChain:
    """The joints of `robot.arm`, and the point that they steer: the `wrist`, or else the TCP."""

    def __init__(self, robot: RobotConfig) -> None:
        if len(robot.arm) < 3:
            raise ConfigError(
                f"teleoperation needs an arm: three joints or more before a `tcp` in {robot.path}"
            )
        self._model, self._arm, self._q = Model(robot), robot.arm, robot.home.copy()
        self.home = robot.home[robot.arm]
        tool, wrist = self._model.pose(robot.home), robot.wrist
        self.tool_offset: Vec = (0.0, 0.0, 0.0)
        """From the steered point to the TCP, in the TCP's axes."""
        if wrist is not None:
            carrier = self._model.pose(robot.home, wrist.link)
            point = carrier.position + carrier.rotation @ wrist.offset
            self.tool_offset = vec(tool.rotation.T @ (tool.position - point))
        links = [joint.child for joint in robot.urdf.chain(robot.tcp or "") if joint.driven]
        origins = [self._model.pose(robot.home, link).position for link in links]
        steps = np.diff([*origins, tool.position], axis=0)
        self.length = max(float(np.linalg.norm(steps, axis=1).sum()), 0.1)

    def __call__(self, q: Sequence[float]) -> tuple[Vec, Quaternion, Array]:
        """Return the point, the TCP's rotation, and their (6, n) Jacobian."""
        self._q[self._arm] = q
        tool, jacobian = self._model.pose(self._q), self._model.jacobian(self._q)[:, self._arm]
        lever = -tool.rotation @ self.tool_offset
        jacobian[:3] += np.cross(jacobian[3:].T, lever).T
        return vec(tool.position + lever), tool.quaternion, jacobian


class DampedIK:
    """Does for any arm what `DecoupledIK` does for one of three joints and a wrist."""

    def __init__(self, robot: RobotConfig) -> None:
        self.chain = SerialChain(robot)
        self._range = robot.task_lower[robot.arm], robot.task_upper[robot.arm]
        self._speeds = self._max_speed = robot.max_speed[robot.arm]
        self.reset(self.chain.home.tolist())

    def reset(self, q: Sequence[float]) -> None:
        """Start again from these angles of `robot.arm`, in rad."""
        self.q = [float(angle) for angle in q]
        self._lower, self._upper = self._range
        self.point, self.rotation, self._jacobian = self.chain(self.q)
        self._goal, self._singular = self.point, 0.0

    @property
    def tcp(self) -> Vec:
        """The TCP's position in the base link's frame, m."""
        return add(self.point, rotate(self.rotation, self.chain.tool_offset))

    def cap_speeds(self, arm: float, wrist: float) -> None:
        """Cap the first three joints and the rest, in rad/s, within their own `max_speed`."""
        self._speeds = np.minimum(self._max_speed, [arm] * 3 + [wrist] * (len(self.q) - 3))

    def tether(self, measured: Sequence[float], slack: float) -> None:
        """Keep each joint within `slack` rad of where it really is, as if that were its limit."""
        self._lower = np.maximum(self._range[0], np.subtract(measured, slack))
        self._upper = np.minimum(self._range[1], np.add(measured, slack))

    def step(self, point: Vec, rotation: Quaternion, dt: float) -> None:
        """Move towards a point and a TCP rotation, as far as `dt` seconds allow."""
        q, free, self._goal = np.array(self.q), np.ones(len(self.q), bool), point
        shift = _capped(np.subtract(point, self.point) / self.chain.length, MAX_ERROR)
        turn = _capped(np.array(between(self.rotation, rotation)), MAX_TURN)
        while True:
            step = self._solve(shift, turn, self.chain.home - q, free)
            stuck = free & np.where(step > 0, q >= self._upper, (step < 0) & (q <= self._lower))
            if not stuck.any():
                break
            free &= ~stuck  # and the other joints do what they can without them
        step /= max(1.0, float(np.max(np.abs(step) / np.maximum(self._speeds * dt, 1e-12))))
        self.q = np.clip(q + step, np.minimum(q, self._lower), np.maximum(q, self._upper)).tolist()
        self.point, self.rotation, self._jacobian = self.chain(self.q)

    def unreachable(self, turn: Vec) -> Vec:
        """Return the part of a rotation vector that the arm has no joint to spare for."""
        spare = self._jacobian[3:] @ _null_space(self._jacobian[:3] / self.chain.length)
        return vec(_null_space(spare.T) @ turn)

    def trouble(self) -> Trouble:
        """Return how near the last step came to a limit, the edge of reach and a singularity."""
        margin = float(np.minimum(self.q - self._lower, self._upper - self.q).min())
        missed = float(np.linalg.norm(np.subtract(self._goal, self.point))) / self.chain.length
        return Trouble(ramp(margin, LIMIT_FELT, 0.0), ramp(missed, *REACH_FELT), self._singular)

    def _solve(self, shift: Array, turn: Array, homeward: Array, free: Array) -> Array:
        linear, angular = self._jacobian[:3] * free / self.chain.length, self._jacobian[3:] * free
        least = float(np.linalg.svd(linear, compute_uv=False)[-1])
        singular, size = ramp(least, LOW_SINGULAR_VALUE, 0.0), math.hypot(*shift)
        if free.all():
            self._singular = singular
        # Damping by the error's size keeps a stretched arm from swinging through straight.
        step = _damped(linear, shift, BASE_DAMPING**2 + (SINGULAR_DAMPING * singular) ** 2 + size)
        spare = angular @ _null_space(linear)
        # Stretched towards a point out of reach, the arm has no motion to spare.
        heed = (1 - singular * ramp(size, 0.0, REACH_FELT[0])) ** 2
        step += heed * _damped(
            spare, turn - angular @ step, ROTATION_DAMPING**2 + math.hypot(*turn)
        )
        # In step with the other tasks, so that the elbow is still while the hand is.
        pull = POSTURE_GAIN * min(float(np.linalg.norm(step)), 0.1) * homeward * free
        return (step + _null_space(np.vstack((linear, angular))) @ pull) * free


ArmIK: TypeAlias = DecoupledIK | DampedIK


def ik_for(robot: RobotConfig) -> ArmIK:
    """Return the decoupled solver for an arm that has its shape, and else the damped one."""
    turning = not any(robot.joints[index].sliding for index in robot.arm)
    fits = robot.wrist is not None and len(robot.arm) in (5, 6) and turning
    return DecoupledIK(robot) if fits else DampedIK(robot)


def _damped(jacobian: Array, error: Array, damping: float) -> Array:
    step: Array = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + damping * np.eye(3), error)
    return step


def _null_space(matrix: Array) -> Array:
    """The projector on what `matrix` takes to zero."""
    _, values, rows = np.linalg.svd(matrix, full_matrices=False)
    seen = rows[values > _RANK_TOLERANCE]
    projector: Array = np.eye(matrix.shape[1]) - seen.T @ seen
    return projector


def _capped(error: Array, most: float) -> Array:
    return error * (most / max(float(np.linalg.norm(error)), most))
