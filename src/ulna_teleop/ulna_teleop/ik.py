"""Decoupled inverse kinematics: joints 1 to 3 track the wrist point, the rest the orientation.

Each half takes one step a tick, with its own Jacobian J and error e:

    (J'J + λ² I + μ² S) dq = J'e + μ² S (q_home - q)
    λ² = λ_base² + λ_singular² ρ²,    ρ = max(0, 1 - w / w₀),    w = sqrt(det J'J)

S picks the elbow. The position half adds |e|² to λ², which keeps it calm out of reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from ulna_core import RobotConfig
from ulna_teleop.dls import damped_step
from ulna_teleop.kinematics import ArmKinematics
from ulna_teleop.vectors import (
    ZERO,
    Quaternion,
    Vec,
    add,
    between,
    cross,
    dot,
    inverse,
    multiply,
    norm,
    ramp,
    rotate,
    scale,
    sub,
)

# The position half's lengths are in units of upper arm plus forearm, so they suit any arm.
BASE_DAMPING: Final = 0.02
SINGULAR_DAMPING: Final = 0.2
LOW_MANIPULABILITY: Final = 0.06
SPRING: Final = 0.04
MAX_ERROR: Final = 0.2
REACH_FELT = (0.02, 0.12)
WRIST_BASE_DAMPING: Final = 0.05
WRIST_SINGULAR_DAMPING: Final = 0.4
WRIST_LOW_MANIPULABILITY: Final = 0.4
FADE = (1.0, 1.4)
"""rad of rotation that the wrist cannot make. Past a right angle the nearest pose is a flipped
one, so over this span the wrist stops following."""
LIMIT_FELT: Final = 0.1
"""rad from a joint's limit."""
_LOCKED: Final = 1e9


@dataclass(frozen=True, slots=True)
class Trouble:
    """How near the arm is to each, from 0 (clear) to 1 (there)."""

    limit: float = 0.0
    reach: float = 0.0
    singularity: float = 0.0


class DecoupledIK:
    """`q` holds the angles of `robot.arm`; `point` and `rotation` are where they put the wrist
    point and how they turn the TCP, in the base link's frame.

    A joint that starts outside its range may stay there or come back, but goes no further.
    """

    def __init__(self, robot: RobotConfig) -> None:
        self.chain = ArmKinematics(robot)
        self._joints = [robot.joints[index] for index in robot.arm]
        self._speeds = [joint.max_speed for joint in self._joints]
        self.reset(self.chain.home)

    def reset(self, q: Sequence[float]) -> None:
        """Start again from these angles of `robot.arm`, in rad."""
        self.q = [float(angle) for angle in q]
        self._lower = [joint.task_lower for joint in self._joints]
        self._upper = [joint.task_upper for joint in self._joints]
        self.point, self._columns, self._forearm = self.chain.arm(self.q)
        self._hand, self._axes = self.chain.wrist(self.q)
        self._goal = self.point
        self._arm_rho = self._wrist_rho = self._faded = 0.0

    @property
    def rotation(self) -> Quaternion:
        """The TCP's rotation in the base link's frame."""
        return multiply(self._forearm, self._hand)

    @property
    def tcp(self) -> Vec:
        """The TCP's position in the base link's frame, m."""
        return add(self.point, rotate(self.rotation, self.chain.tool_offset))

    def cap_speeds(self, arm: float, wrist: float) -> None:
        """In rad/s. No joint is let past its own `max_speed`."""
        caps = (arm, arm, arm, wrist, wrist, wrist)
        self._speeds = [min(j.max_speed, cap) for j, cap in zip(self._joints, caps, strict=False)]

    def tether(self, measured: Sequence[float], slack: float) -> None:
        """Keep each joint within `slack` rad of where it really is, as if that were its limit."""
        pairs = list(zip(self._joints, measured, strict=True))
        self._lower = [max(joint.task_lower, angle - slack) for joint, angle in pairs]
        self._upper = [min(joint.task_upper, angle + slack) for joint, angle in pairs]

    def step(self, point: Vec, rotation: Quaternion, dt: float) -> None:
        """Move towards a wrist point and a TCP rotation, as far as `dt` seconds allow."""
        self._goal = point
        self._move_arm(sub(point, self.point), dt)
        self._move_wrist(between(self._hand, multiply(inverse(self._forearm), rotation)), dt)

    def unreachable(self, turn: Vec) -> Vec:
        """The part of a rotation vector that the wrist has no joint for, or has faded out."""
        if len(self.q) == 6:
            return ZERO
        normal = rotate(self._forearm, cross(self._axes[0], self._axes[1]))
        along = scale(normal, dot(turn, normal) / (dot(normal, normal) + 1e-12))
        return add(along, scale(sub(turn, along), self._faded))

    def trouble(self) -> Trouble:
        """As of the last step."""
        margin = LIMIT_FELT
        for i, angle in enumerate(self.q):
            margin = min(margin, min(angle - self._lower[i], self._upper[i] - angle))
        missed = norm(sub(self._goal, self.point)) / self.chain.length
        return Trouble(
            ramp(margin, LIMIT_FELT, 0.0),
            max(ramp(missed, REACH_FELT[0], REACH_FELT[1]), self._faded),
            max(self._arm_rho, self._wrist_rho),
        )

    def _move_arm(self, error: Vec, dt: float) -> None:
        q, columns, length = self.q, self._columns, self.chain.length
        size = norm(error) / length
        if size > MAX_ERROR:
            error, size = scale(error, MAX_ERROR / size), MAX_ERROR
        manipulability = abs(dot(columns[0], cross(columns[1], columns[2]))) / length**3
        rho = self._arm_rho = ramp(manipulability, LOW_MANIPULABILITY, 0.0)
        damping = (BASE_DAMPING**2 + (SINGULAR_DAMPING * rho) ** 2 + size * size) * length * length
        # The spring acts only near a singularity, or it would bias tracking, and only while there
        # is an error, or each squeeze of a still hand would move the elbow a little.
        spring = (rho * min(size, SPRING) * length) ** 2
        pull = spring * (self.chain.home[2] - q[2])
        weights = [damping, damping, damping + spring]
        while True:
            step = damped_step(columns, error, (weights[0], weights[1], weights[2]), pull)
            stuck = self._stuck(step, weights)
            if stuck is None:
                break
            weights[stuck] = _LOCKED  # and the other joints do what they can without it
        self._advance(0, step, dt)
        self.point, self._columns, self._forearm = self.chain.arm(q)

    def _stuck(self, step: Vec, weights: list[float]) -> int | None:
        """A free joint that `step` pushes against its limit."""
        for i in (0, 1, 2):
            pushed = self.q[i] >= self._upper[i] if step[i] > 0.0 else self.q[i] <= self._lower[i]
            if pushed and weights[i] != _LOCKED:
                return i
        return None

    def _move_wrist(self, error: Vec, dt: float) -> None:
        """A joint at its stop is not made up for: that would swing the others round."""
        axes = self._axes
        normal = cross(axes[0], axes[1])
        if len(self.q) == 6:
            manipulability = abs(dot(normal, axes[2]))
        else:
            manipulability = norm(normal)
            missed = abs(dot(error, normal)) / (manipulability + 1e-12)
            self._faded = ramp(missed, FADE[0], FADE[1])
            error = scale(error, 1.0 - self._faded)
        rho = self._wrist_rho = ramp(manipulability, WRIST_LOW_MANIPULABILITY, 0.0)
        damping = WRIST_BASE_DAMPING**2 + (WRIST_SINGULAR_DAMPING * rho) ** 2
        self._advance(3, damped_step(axes, error, (damping, damping, damping)), dt)
        self._hand, self._axes = self.chain.wrist(self.q)

    def _advance(self, first: int, step: Vec, dt: float) -> None:
        """Move one half's joints within their ranges. All are slowed alike to fit the caps."""
        q, part, goals = self.q, 1.0, []
        for i in range(first, min(first + 3, len(q))):
            angle = q[i]
            goal = angle + step[i - first]
            if goal > self._upper[i] and goal > angle:
                goal = max(angle, self._upper[i])
            elif goal < self._lower[i] and goal < angle:
                goal = min(angle, self._lower[i])
            distance, most = abs(goal - angle), self._speeds[i] * dt
            if distance * part > most:
                part = most / distance
            goals.append(goal)
        for i, goal in enumerate(goals, first):
            q[i] = goal if part == 1.0 else q[i] + part * (goal - q[i])
