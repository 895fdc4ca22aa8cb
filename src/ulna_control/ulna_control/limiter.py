"""The position reference, and the limits under which every controller moves it."""

import math
from collections.abc import Sequence
from itertools import chain

import daqp
import numpy as np

from ulna_control.laws.gains import Gains
from ulna_control.laws.inequalities import slowed, worst_row
from ulna_control.laws.ramp import Ramp
from ulna_control.laws.scaling import Floats, clip, fits, largest, scale_into, scale_on_top
from ulna_control.limits import Inequalities, Limit
from ulna_control.limits.floor import FloorLimit
from ulna_core import HardwareState, RobotConfig, UlnaError
from ulna_core.errors import one_line
from ulna_core.geometry import Array
from ulna_core.model import Model

LIMIT_PERIOD = 0.008
"""s for which the rows of the limits stand."""
SLIDING_SHARE = 0.3
"""Of the speed limits, what a move keeps while it slides, so that the arm cuts no corners."""
BLOCKED_BELOW = 0.05
"""The share of the wanted speed under which a move counts as blocked."""


class BadCommand(UlnaError):
    """A controller failed, or asked for something that must not reach hardware."""


class Limiter:
    """Moves the reference within range, speed and acceleration, and the rows of `limits`."""

    def __init__(
        self, robot: RobotConfig, model: Model, start: Array, limits: Sequence[Limit] = ()
    ) -> None:
        self._robot, self._model, self.limits = robot, model, list(limits)
        if robot.floor_height is not None:
            self.limits.append(FloorLimit(robot, model, robot.floor_height))
        self._damping, self._gripper = robot.per_joint("damping"), robot.gripper_index
        self._torques = (-robot.max_torque).tolist(), robot.max_torque.tolist()
        self._sliding_speed = (SLIDING_SHARE * robot.max_speed).tolist()
        bounds = robot.lower, robot.upper, robot.max_speed, robot.max_acceleration
        lower, upper, speed, acceleration = (bound.tolist() for bound in bounds)
        self.ramp = Ramp(lower, upper, speed, acceleration, self._gripper)
        self.restart(start)

    @property
    def velocity(self) -> Array:
        """The reference's, in rad/s."""
        return np.array(self.ramp.velocity)

    @property
    def lower(self) -> Array:
        """The joints' lower limits in rad, widened to include the reference."""
        return np.array(self.ramp.lower)

    @property
    def upper(self) -> Array:
        """The joints' upper limits in rad, widened to include the reference."""
        return np.array(self.ramp.upper)

    def restart(self, position: Array, velocity: Array | None = None) -> None:
        """Take up from a measured position in rad, at rest unless a velocity is given."""
        self.reference, self.goal = position, position.tolist()
        self.ramp.restart(
            self.goal, [0.0] * len(position) if velocity is None else velocity.tolist()
        )
        self.blocked, self.sliding = "", False
        """What stops the reference, if anything, and whether it is being turned along a limit."""
        self.rows: Inequalities | None = None
        self._rows_age = math.inf
        for limit in self.limits:
            limit.restart(position)

    def into_range(self, position: Array) -> Array:
        """Return `position` clipped to the range, as it is widened now."""
        return np.array(self.ramp.into_range(position.tolist()))

    def stopping_point(self) -> Array:
        """Return where the reference comes to rest if it brakes now, in rad."""
        return np.array(self.ramp.stopping_point())

    def advance(
        self, goal: Array, dt: float, state: HardwareState, velocity: Array | None = None
    ) -> None:
        """Move the reference for `dt` seconds towards `goal`, which itself moves at `velocity`."""
        ramp, asked = self.ramp, goal.tolist()
        if ramp.resting and asked == ramp.position:
            self.blocked, self._rows_age, self.goal = "", math.inf, asked
            return
        _require_finite(asked, "position")
        moving = None if velocity is None else velocity.tolist()
        if moving:
            _require_finite(moving, "velocity")
        self.goal = ramp.into_range(asked)
        wanted = ramp.towards(self.goal, moving, dt)
        if rows := self._current_rows(state, dt):
            wanted = self._within(rows, wanted)
        position = ramp.next_position(wanted, dt)
        if self._robot.floor_height is not None:
            position = self._above_floor(np.array(position), self._robot.floor_height).tolist()
        ramp.move(position, self.goal, dt)
        self.reference = np.array(ramp.position)

    def guard(self, state: HardwareState, effort: Array, gains: Gains, dt: float) -> Array:
        """Brake a free torque where it would carry the arm past a limit, and follow the arm.

        The joint law's own velocity loop gives the bounds on acceleration, so they are as
        stable as that law is. Torque that keeps within them passes unchanged.
        """
        limited = self.torque(effort.tolist())
        robot, model, q, v = self._robot, self._model, state.position, state.velocity
        self.reference = q
        self.ramp.restart(q.tolist(), v.tolist())
        rate, drag = gains.kp / gains.kd, self._damping * v
        slowest = gains.kd * ((rate * (robot.lower - q)).clip(-robot.max_speed, 0.0) - v)
        fastest = gains.kd * ((rate * (robot.upper - q)).clip(0.0, robot.max_speed) - v)
        asked = model.forward_dynamics(q, v, limited - drag).copy()
        allowed = asked.clip(slowest, fastest)
        if rows := self._current_rows(state, dt):
            most = gains.kd * (rows.h - rows.G @ v)
            if (rows.G @ allowed > most).any():  # the least push that does it, as a wall's would be
                inertia = model.mass_matrix(q)
                braked = _nearest(asked, inertia, slowest, fastest, rows.G, most)
                allowed = -gains.kd * v if braked is None else braked
        if (allowed == asked).all():
            return limited
        carried = model.bias(q, v) + drag
        needed = model.inverse_dynamics(q, v, allowed) + drag
        torques = carried.tolist(), needed.tolist(), self._torques[1]
        return self.torque(scale_on_top(*torques, self._gripper))

    def torque(self, effort: Floats) -> Array:
        """Return `effort` clipped to the torque limits, in N m."""
        _require_finite(effort, "effort")
        return np.array(effort if fits(effort, self._torques[1]) else clip(effort, *self._torques))

    def _current_rows(self, state: HardwareState, dt: float) -> Inequalities | None:
        if self._rows_age > LIMIT_PERIOD - 1e-9:
            self._rows_age, self.blocked, self.sliding = 0.0, "", False
            stopping_time = self.ramp.stopping_time()
            found = [_rows_of(limit, self.reference, state, stopping_time) for limit in self.limits]
            self.rows = rows = _stacked([rows for rows in found if rows is not None])
            if rows:
                self._bounds = rows.h.tolist(), [*map(bool, rows.slides)]
                self._jaw = rows.G[:, self._gripper or 0].tolist()
        self._rows_age += dt
        return self.rows

    def _within(self, rows: Inequalities, wanted: Floats) -> Floats:
        """Turn a velocity along the rows that slide, then slow it to suit the others."""
        closing, (h, slides) = rows.G.dot(wanted).tolist(), self._bounds
        if (cause := worst_row(closing, h, slides, False)) < 0:
            return wanted
        allowed = wanted
        if (wall := worst_row(closing, h, slides, True)) >= 0:
            self.sliding, cause = True, wall
            wanted = scale_into(wanted, self._sliding_speed, self._gripper)
            turned = self._slide(np.array(wanted), rows.G[slides], rows.h[slides])
            allowed, closing = turned.tolist(), rows.G.dot(turned).tolist()
        allowed, binding = slowed(allowed, closing, h, slides, self._gripper, self._jaw)
        cause = cause if self.sliding or binding < 0 else binding
        most = largest(wanted)
        stopped = largest(allowed) < BLOCKED_BELOW * min(most, 1.0) and most > 0.01
        self.blocked = rows.causes[cause] if stopped else ""
        return allowed

    def _slide(self, wanted: Array, rows: Array, bounds: Array) -> Array:
        """No limit loosens a grasp. A jaw that opens yields to the arm; one that shuts lifts it."""
        high, gripper = self._robot.max_speed.copy(), self._gripper
        low, weights = -high, np.ones(len(wanted))
        if gripper is not None:
            low[gripper], high[gripper] = sorted((0.0, wanted[gripper]))
            weights[gripper] = 1e-3 if wanted[gripper] > 0 else 1.0
        # No way out leads past a joint's stop.
        low = np.maximum(low, (self.lower - self.reference) / LIMIT_PERIOD)
        high = np.minimum(high, (self.upper - self.reference) / LIMIT_PERIOD)
        turned = _nearest(wanted, np.diag(weights), low, high, rows, bounds)
        return np.zeros_like(wanted) if turned is None else turned

    def _above_floor(self, candidate: Array, floor: float) -> Array:
        """Rows hold to first order, and `floor_height` is exact. This lifts what they let by."""
        lowest = min(floor, self._model.pose(self.reference).position[2])
        depth = lowest - self._model.pose(candidate).position[2]
        if depth <= 0:
            return candidate
        up = self._model.jacobian(candidate)[2]
        lifted = self.into_range(candidate + up * (depth + 1e-6) / (up @ up + 1e-9))
        slight = np.abs(lifted - candidate).max() < np.abs(candidate - self.reference).max() / 2
        if slight and self._model.pose(lifted).position[2] >= lowest:
            return lifted
        candidate[self._robot.arm] = self.reference[self._robot.arm]
        return candidate


def _nearest(
    wanted: Array, metric: Array, low: Array, high: Array, rows: Array, bounds: Array
) -> Array | None:
    """The x nearest to `wanted` with low <= x <= high and rows x <= bounds, if there is one."""
    upper, lower = np.concatenate((high, bounds)), np.concatenate((low, [-1e30] * len(bounds)))
    solution, _, outcome, _ = daqp.solve(metric, -metric @ wanted, rows, upper, lower)
    return solution if outcome > 0 else None


def _rows_of(
    limit: Limit, reference: Array, state: HardwareState, stopping_time: float
) -> Inequalities | None:
    """A limit that fails lets nothing move, and the status says why."""
    dof = len(reference)
    try:
        rows = limit.inequalities(reference, state, stopping_time)
        if rows is None or not len(rows.h):
            return None
        if rows.G.shape != (len(rows.h), dof) or not len(rows.h) == len(rows.slides):
            raise ValueError(f"G must be (n, {dof}), with n of h, causes and slides")
        if len(rows.causes) != len(rows.h) or math.isnan(rows.h.dot(rows.G.dot(reference))):
            raise ValueError("each row needs a cause, and finite numbers")
    except Exception as error:  # it may be a user's
        return Inequalities.standstill(dof, f"{type(limit).__name__} failed: {one_line(error)}")
    return rows


def _stacked(parts: list[Inequalities]) -> Inequalities | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    rows, bounds, causes, slides = zip(*parts, strict=True)
    return Inequalities(
        np.concatenate(rows), np.concatenate(bounds), [*chain(*causes)], [*chain(*slides)]
    )


def _require_finite(values: Floats, what: str) -> None:
    if not math.isfinite(sum(values)):
        raise BadCommand(f"its {what} is not finite: {values}")
