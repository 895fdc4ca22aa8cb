"""The geometry of a grasp from above, for a hand like the SO-101's.

Its TCP lies on the face of the fixed finger, with z along the fingers and x away from the jaw.
A hand's `yaw` is the direction of that x in the base link's frame.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from ulna_client import Box
from ulna_core import RobotConfig
from ulna_core.geometry import Array, rotation_from_quaternion, rotation_from_rpy
from ulna_core.model import Model

JAW_LENGTH = 0.075
"""m. The fingertips part by about this much for each radian."""
FINGERTIP = 0.0065
"""m from the TCP to the ends of the fingers."""
FINGER_THICKNESS = 0.012
MAX_WIDTH = 0.06
CLEARANCE = 0.007
"""m between the fixed finger and the object as the hand comes down. The jaw gets twice that."""
TILT_WEIGHT = 0.01
"""m/rad. It is small, so at the edge of its reach the hand tilts rather than misses."""


@dataclass(frozen=True, eq=False)
class Grasp:
    """The TCP's `position` in metres and the hand's `yaw` in rad, round an object of `width`."""

    position: Array
    yaw: float
    width: float


class HandKinematics:
    """Inverse kinematics with the fingers pointing down, or as nearly as the arm allows."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot, self.model = robot, Model(robot)

    def solve(self, position: Array, yaw: float, start: Array) -> Array:
        """Return the joints (dof,) that come nearest, by damped least squares from `start`."""
        arm, q = self._robot.arm, start.copy()
        lower, upper = self._robot.task_lower[arm] + 0.02, self._robot.task_upper[arm] - 0.02
        wanted, weights = rotation_from_rpy((math.pi, 0, yaw)), np.repeat((1.0, TILT_WEIGHT), 3)
        for _ in range(60):
            pose = self.model.pose(q)
            error = np.concatenate((position - pose.position, pin.log3(wanted @ pose.rotation.T)))
            jacobian = weights[:, None] * self.model.jacobian(q)[:, arm]
            step = _damped_step(jacobian, weights * error)
            blocked = ((q[arm] <= lower) & (step < 0)) | ((q[arm] >= upper) & (step > 0))
            if blocked.any():
                step = _damped_step(jacobian * ~blocked, weights * error)
            q[arm] = np.clip(q[arm] + step / max(np.abs(step).max() / 0.3, 1), lower, upper)
            if np.abs(step).max() < 1e-4:
                break
        return q

    def reaches(self, position: Array, yaw: float) -> bool:
        """Return whether the hand gets within 3 mm and about 20 degrees of the pose."""
        pose = self.model.pose(self.solve(position, yaw, self._robot.home))
        heading = pose.rotation[:2, 0] @ (math.cos(yaw), math.sin(yaw))
        return bool(
            math.dist(pose.position, position) < 0.003 and min(heading, -pose.rotation[2, 2]) > 0.94
        )


def grasps(target: Box, scene: Iterable[Box]) -> list[Grasp]:
    """Return the ways to take an object, the best first: clear of others, with the least turn."""
    bottom, top = span(target)
    height = max(bottom + FINGERTIP + 0.0035, top - 0.018)
    obstacles = [box for box in scene if box is not target and span(box)[1] > height - FINGERTIP]
    inwards = towards_base(target.position)
    round_ = target.shape == "sphere" or (target.shape == "cylinder" and _axes(target)[2, 2] > 0.9)
    yaws = inwards + np.arange(8) * math.pi / 4 if round_ else square_to(target)
    ranked = []
    for yaw in yaws:
        if (width := target.size[0] if round_ else extent(target, direction(yaw))) > MAX_WIDTH:
            continue
        centre, out = np.array((*target.position[:2], height)), direction(yaw)
        fingers = [
            centre + out * side * (width / 2 + gap + depth)
            for side, gap in ((1, CLEARANCE), (-1, 2 * CLEARANCE))
            for depth in (0, FINGER_THICKNESS)
        ]
        room = min((gap_to(box, at) for box in obstacles for at in fingers), default=1.0)
        cost = abs(turn(inwards, yaw)) + 40 * width + 500 * max(0.01 - room, 0)
        ranked.append((cost, Grasp(centre + out * (width / 2 + CLEARANCE), yaw, width)))
    return [grasp for _, grasp in sorted(ranked, key=lambda entry: entry[0])]


def direction(yaw: float) -> Array:
    """Return the level unit vector at `yaw` rad from x."""
    return np.array((math.cos(yaw), math.sin(yaw), 0.0))


def turn(start: float, end: float) -> float:
    """Return the shortest turn from one yaw to another, in rad."""
    return math.remainder(end - start, math.tau)


def towards_base(position: Iterable[float]) -> float:
    """Return the hand's yaw over a place when its wrist is not rolled."""
    x, y, *_ = position
    return math.atan2(-y, -x)


def square_to(box: Box) -> list[float]:
    """Return the four yaws at which the fingers lie flat on a box's sides."""
    x, y, _ = min(_axes(box).T, key=lambda axis: round(abs(axis[2]), 1))
    return [math.atan2(y, x) + quarter * math.pi / 2 for quarter in range(4)]


def extent(box: Box, along: Array) -> float:
    """Return a shape's size in metres along a unit vector."""
    shares = np.abs(along @ _axes(box))
    if box.shape == "cylinder":
        return float(math.hypot(*shares[:2]) * box.size[0] + shares[2] * box.size[2])
    return box.size[0] if box.shape == "sphere" else float(shares @ box.size)


def span(box: Box) -> tuple[float, float]:
    """Return the heights of a shape's lowest and highest points, in metres."""
    half = extent(box, np.array((0.0, 0.0, 1.0))) / 2
    return box.position[2] - half, box.position[2] + half


def gap_to(box: Box, point: Array) -> float:
    """Return the level distance in metres from a point to a shape's bounding box."""
    offset = (point - box.position) * (1, 1, 0) @ _axes(box)
    return float(np.linalg.norm(np.maximum(np.abs(offset) - np.array(box.size) / 2, 0)))


def _axes(box: Box) -> Array:
    return rotation_from_quaternion(box.quaternion)


def _damped_step(jacobian: Array, error: Array) -> Array:
    damping = (0.1 * error @ error + 1e-6) * np.eye(jacobian.shape[1])
    return np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ error).astype(np.float64)
