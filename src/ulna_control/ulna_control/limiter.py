"""The limits that hold under every controller: finiteness, range, speed, torque and floor."""

import math

import numpy as np

from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import clip, fits, scale_into
from ulna_core import HardwareState, RobotConfig, UlnaError
from ulna_core.geometry import Array
from ulna_core.model import Model


class BadCommand(UlnaError):
    """A controller failed, or asked for something that must not reach hardware."""


class Limiter:
    """Keeps the position reference, and lets it move only within the limits.

    Real arms rest outside their URDF ranges. So a joint's range widens to include its reference,
    and closes again as the reference comes back.
    """

    def __init__(self, robot: RobotConfig, model: Model, start: Array) -> None:
        self._robot, self._model = robot, model
        self._damping = robot.per_joint("damping")
        self._least_torque = -robot.max_torque
        self._at_rest = np.zeros(robot.dof)
        self.restart(start)

    def restart(self, position: Array) -> None:
        """Take up from a measured position."""
        self.reference = position
        self._widen()

    def into_range(self, position: Array) -> Array:
        return clip(position, self.lower, self.upper)

    def advance(self, goal: Array, dt: float) -> Array:
        """Move the reference towards `goal` as far as `dt` seconds allow. Returns its velocity."""
        robot = self._robot
        if goal.tolist() == self.reference.tolist():
            return self._at_rest
        _require_finite(goal, "position")
        velocity = self._towards(goal, dt)
        if robot.floor_height is not None:
            velocity = self._above_floor(velocity, dt, robot.floor_height)
        self.reference = self.reference + velocity * dt
        if self._widened:
            self._widen()
        return velocity

    def guard(self, state: HardwareState, effort: Array, gains: Gains) -> Array:
        """Brake a free torque where it would carry a joint past its speed or range limits.

        The joint law's own velocity loop gives the bounds on acceleration, so they are as
        stable as that law is. Torque that keeps within them passes unchanged.
        """
        _require_finite(effort, "effort")
        robot, model, q, v = self._robot, self._model, state.position, state.velocity
        rate, drag = gains.kp / gains.kd, self._damping * v
        slowest = clip(rate * (robot.lower - q), -robot.max_speed, 0.0)
        fastest = clip(rate * (robot.upper - q), 0.0, robot.max_speed)
        asked = model.forward_dynamics(q, v, self.torque(effort) - drag).copy()
        allowed = clip(asked, gains.kd * (slowest - v), gains.kd * (fastest - v))
        if robot.floor_height is not None:
            up = model.jacobian(q)[2]
            clearance = max(model.pose(q).position[2] - robot.floor_height, 0.0)
            shortfall = -gains.kd * (rate * clearance + up @ v) - up @ allowed
            if shortfall > 0:
                allowed = allowed + up * shortfall / (up @ up + 1e-9)
        if (allowed == asked).all():
            return effort
        return model.inverse_dynamics(q, v, allowed) + drag

    def torque(self, effort: Array) -> Array:
        _require_finite(effort, "effort")
        if fits(effort, self._robot.max_torque):
            return effort
        return clip(effort, self._least_torque, self._robot.max_torque)

    def _widen(self) -> None:
        robot = self._robot
        self.lower = np.minimum(robot.lower, self.reference)
        self.upper = np.maximum(robot.upper, self.reference)
        self._widened = bool((self.lower < robot.lower).any() or (self.upper > robot.upper).any())

    def _towards(self, goal: Array, dt: float) -> Array:
        wanted = (self.into_range(goal) - self.reference) / dt
        return scale_into(wanted, self._robot.max_speed, self._robot.gripper_index)

    def _above_floor(self, velocity: Array, dt: float, floor: float) -> Array:
        """Slide along the floor, or stop on it. A TCP that is below it may stay there or rise."""
        lowest = min(floor, self._model.pose(self.reference).position[2])
        for _ in range(3):
            candidate = self.reference + velocity * dt
            depth = lowest - self._model.pose(candidate).position[2]
            if depth <= 0:
                return velocity
            up = self._model.jacobian(candidate)[2]
            velocity = self._towards(candidate + up * (depth + 1e-6) / (up @ up + 1e-9), dt)
        velocity[self._robot.arm] = 0.0
        return velocity


def _require_finite(values: Array, what: str) -> None:
    if not math.isfinite(sum(values.tolist())):
        raise BadCommand(f"its {what} is not finite: {values.tolist()}")
