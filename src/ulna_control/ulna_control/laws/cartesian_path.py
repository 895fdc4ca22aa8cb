"""Lines and arcs of the TCP, as splines of the joints."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ulna_control.laws.spline import Spline
from ulna_core import CommandRefused, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

SPACING, TURN_SPACING, MAX_SAMPLES = 0.01, 0.1, 60
"""m and rad between the points at which the joints are solved, and how many there may be."""
ON_PATH = 1e-4
"""m."""
MAX_JOINT_STEP = 0.35
"""rad between two points. More means a singularity, where the path would not be kept."""
TCP_ACCELERATION, TURN_SPEED = 1.0, 1.5
"""m/s² and rad/s."""


class Curve(NamedTuple):
    """`at` gives the point at a share, from 0 to 1, of its `length` in metres."""

    at: Callable[[float], Array]
    length: float
    bend: float = 0.0
    """The rad through which its direction turns."""


def line(start: Array, end: Array) -> Curve:
    """Return the straight line between two points."""
    return Curve(lambda share: start + share * (end - start), math.dist(start, end))


def arc(start: Array, via: Array, end: Array) -> Curve:
    """Return the circular arc through three points. Raises `CommandRefused` if there is none."""
    a, b = via - start, end - start
    normal = np.cross(a, b)
    if math.hypot(*normal) <= 1e-4 * max(math.hypot(*a), math.hypot(*b), 1e-3):
        raise CommandRefused("the TCP, `via` and the end lie on one line, so they give no arc")
    centre = start + np.cross((a @ a) * b - (b @ b) * a, normal) / (2 * normal @ normal)
    x = start - centre
    y = np.cross(normal / np.linalg.norm(normal), x)
    angle = math.atan2(y @ (end - centre), x @ (end - centre)) % math.tau

    def at(share: float) -> Array:
        return centre + x * math.cos(share * angle) + y * math.sin(share * angle)

    return Curve(at, angle * math.hypot(*x), angle)


class CartesianPath:
    """The joint angles along a curve, from `start`. Raises `CommandRefused` if it is out of reach.

    The TCP turns evenly to `rotation`, as far as the joints that position leaves over allow.
    Without one, the joints move as little as they can.
    """

    def __init__(
        self, robot: RobotConfig, model: Model, start: Array, curve: Curve, rotation: Array | None
    ) -> None:
        self._robot, self._model, self._curve = robot, model, curve
        self._lower = np.minimum(robot.task_lower, start)[robot.arm]
        self._upper = np.maximum(robot.task_upper, start)[robot.arm]
        first = model.pose(start).rotation
        turn = np.zeros(3) if rotation is None else pin.log3(rotation @ first.T)
        self._turn = math.hypot(*turn)
        pieces = max(curve.length / SPACING, max(self._turn, curve.bend) / TURN_SPACING, 4)
        self._shares = np.linspace(0, 1, min(math.ceil(pieces), MAX_SAMPLES) + 1)
        poses = [start]
        for share in self._shares[1:]:
            wanted = None if rotation is None else pin.exp3(share * turn) @ first
            poses.append(self._solve(poses[-1], curve.at(share), wanted))
        self.poses = np.array(poses)
        """(n, dof), rad."""

    def timed(self, speed: float) -> tuple[Spline, bool]:
        """Return the arm's spline at `speed` m/s, and whether the joints' limits slow it."""
        robot, step, length = self._robot, self._shares[1], max(self._curve.length, 1e-6)
        poses = self.poses[:, robot.arm]
        tangents = np.gradient(poses, step, axis=0, edge_order=2)
        steep, curved = np.abs(tangents) + 1e-9, np.abs(np.gradient(tangents, step, axis=0)) + 1e-9
        half = robot.max_acceleration[robot.arm] * 0.4  # for the path's bends, and for its speed
        asked = min(speed / length, TURN_SPEED / max(self._turn, 1e-6))
        rates = np.minimum(0.95 * robot.max_speed[robot.arm] / steep, np.sqrt(half / curved)).min(1)
        slowed = bool(rates.min() < 0.99 * asked)
        gains = 2 * step * np.minimum((half / steep).min(1), TCP_ACCELERATION / length)
        squares = np.minimum(rates, asked) ** 2
        squares[[0, -1]] = 0.0
        for i in range(1, len(squares)):
            squares[i] = min(squares[i], squares[i - 1] + gains[i])
        for i in reversed(range(len(squares) - 1)):
            squares[i] = min(squares[i], squares[i + 1] + gains[i])
        rates = np.sqrt(squares)
        times = np.append(0.0, np.cumsum(2 * step / (rates[:-1] + rates[1:])))
        return Spline(times, poses, tangents * rates[:, None]), slowed

    def _solve(self, near: Array, point: Array, rotation: Array | None) -> Array:
        """Newton's method. Position outweighs orientation, and a joint at its stop is left out."""
        arm, q, free = self._robot.arm, near.copy(), np.ones(len(self._robot.arm))
        for attempt in range(12):
            pose = self._model.pose(q)
            error = point - pose.position
            if attempt and error @ error < (ON_PATH / 4) ** 2:
                break
            jacobian = self._model.jacobian(q)[:, arm] * free
            cost, pull = 1e4 * jacobian[:3].T @ jacobian[:3], 1e4 * jacobian[:3].T @ error
            if rotation is not None:
                cost += 1e-2 * jacobian[3:].T @ jacobian[3:]
                if not attempt:
                    pull += 1e-2 * jacobian[3:].T @ pin.log3(rotation @ pose.rotation.T)
            moved = q[arm] + np.linalg.solve(cost + 1e-4 * np.eye(len(arm)), pull)
            q[arm] = np.clip(moved, self._lower, self._upper)
            free *= q[arm] == moved
        if error @ error > ON_PATH**2 or np.abs(q - near).max() > MAX_JOINT_STEP:
            where = ", ".join(f"{value:.3f}" for value in point)
            raise CommandRefused(f"the arm cannot follow this path beyond ({where})")
        return q
