"""The position reference, and the limits under which every controller moves it."""

import math
from collections.abc import Sequence
from itertools import chain

import daqp
import numpy as np

from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import clip, fits, scale_into, scale_on_top
from ulna_control.limits import Inequalities, Limit
from ulna_control.limits.floor import FloorLimit
from ulna_core import HardwareState, RobotConfig, UlnaError
from ulna_core.errors import one_line
from ulna_core.geometry import Array
from ulna_core.model import Model

LIMIT_PERIOD = 0.008
"""s for which the rows of the limits stand."""
BRAKING_SHARE = 0.9
"""Of the acceleration limit, what braking is planned with. The rest absorbs whole ticks."""
SLIDING_SHARE = 0.3
"""Of the speed limits, what a move keeps while it slides, so that the arm cuts no corners."""
BLOCKED_BELOW = 0.05
"""The share of the wanted speed under which a move counts as blocked."""


class BadCommand(UlnaError):
    """A controller failed, or asked for something that must not reach hardware."""


class Limiter:
    """Moves the reference within range, speed and acceleration, and the rows of `limits`.

    Real arms rest outside their URDF ranges. So a joint's range widens to include its reference,
    and closes again as the reference comes back.
    """

    def __init__(
        self, robot: RobotConfig, model: Model, start: Array, limits: Sequence[Limit] = ()
    ) -> None:
        self._robot, self._model, self.limits = robot, model, list(limits)
        if robot.floor_height is not None:
            self.limits.append(FloorLimit(robot, model, robot.floor_height))
        self._damping = robot.per_joint("damping")
        self._least_torque = -robot.max_torque
        self._at_rest = np.zeros(robot.dof)
        self._per_braking = 1 / (BRAKING_SHARE * robot.max_acceleration)
        self.smooths = bool(self._per_braking.any())
        """Whether any joint has an acceleration limit."""
        self.restart(start)

    def restart(self, position: Array, velocity: Array | None = None) -> None:
        """Take up from a measured position in rad, at rest unless a velocity is given."""
        self.reference = position
        self.velocity = self._at_rest if velocity is None else velocity
        self.blocked, self.sliding = "", False
        """What stops the reference, if anything, and whether it is being turned along a limit."""
        self.rows: Inequalities | None = None
        self._rows_age, self.goal = math.inf, position
        self._widen()
        for limit in self.limits:
            limit.restart(position)

    def into_range(self, position: Array) -> Array:
        """Return `position` clipped to the range, as it is widened now."""
        return clip(position, self.lower, self.upper)

    def stopping_point(self) -> Array:
        """Return where the reference comes to rest if it brakes now, in rad."""
        times, gripper = np.abs(self.velocity) * self._per_braking, self._robot.gripper_index
        together = np.full_like(
            times, np.delete(times, [] if gripper is None else gripper).max(initial=0.0)
        )
        if gripper is not None:
            together[gripper] = times[gripper]
        return self.into_range(self.reference + self.velocity * together / 2)

    def advance(
        self, goal: Array, dt: float, state: HardwareState, velocity: Array | None = None
    ) -> Array:
        """Move the reference for `dt` seconds towards `goal`, which itself moves at `velocity`.

        Returns the reference's velocity, in rad/s.
        """
        robot = self._robot
        if self.velocity is self._at_rest and goal.tolist() == self.reference.tolist():
            self.blocked, self._rows_age, self.goal = "", math.inf, goal
            return self._at_rest
        _require_finite(goal, "position")
        self.goal = goal = self.into_range(goal)
        wanted = self._towards(goal - self.reference, velocity, dt)
        if rows := self._current_rows(state, dt):
            wanted = self._within(rows, wanted)
        if self.smooths:
            change = wanted - self.velocity
            allowed = scale_into(change, robot.max_acceleration * dt, robot.gripper_index)
            wanted = wanted if allowed is change else self.velocity + allowed
        reference = self.into_range(self.reference + wanted * dt)
        if robot.floor_height is not None:
            reference = self._above_floor(reference, robot.floor_height)
        self.velocity = (reference - self.reference) / dt
        self.reference = reference
        if max(map(abs, self.velocity.tolist())) < 1e-9:
            self.velocity = self._at_rest
            if np.abs(goal - reference).max() < 1e-9:
                self.reference = goal.copy()
        if self._widened:
            self._widen()
        return self.velocity

    def guard(self, state: HardwareState, effort: Array, gains: Gains, dt: float) -> Array:
        """Brake a free torque where it would carry the arm past a limit, and follow the arm.

        The joint law's own velocity loop gives the bounds on acceleration, so they are as
        stable as that law is. Torque that keeps within them passes unchanged.
        """
        _require_finite(effort, "effort")
        robot, model, q, v = self._robot, self._model, state.position, state.velocity
        self.reference, self.velocity = q, v
        self._widen()
        rate, drag = gains.kp / gains.kd, self._damping * v
        slowest = gains.kd * (clip(rate * (robot.lower - q), -robot.max_speed, 0.0) - v)
        fastest = gains.kd * (clip(rate * (robot.upper - q), 0.0, robot.max_speed) - v)
        asked = model.forward_dynamics(q, v, self.torque(effort) - drag).copy()
        allowed = clip(asked, slowest, fastest)
        if rows := self._current_rows(state, dt):
            most = gains.kd * (rows.h - rows.G @ v)
            if (rows.G @ allowed > most).any():  # the least push that does it, as a wall's would be
                inertia = model.mass_matrix(q)
                braked = _nearest(asked, inertia, slowest, fastest, rows.G, most)
                allowed = -gains.kd * v if braked is None else braked
        if (allowed == asked).all():
            return effort
        carried = model.bias(q, v) + drag
        needed = model.inverse_dynamics(q, v, allowed) + drag
        return scale_on_top(carried, needed - carried, robot.max_torque, robot.gripper_index)

    def torque(self, effort: Array) -> Array:
        """Return `effort` clipped to the torque limits, in N m."""
        _require_finite(effort, "effort")
        if fits(effort, self._robot.max_torque):
            return effort
        return clip(effort, self._least_torque, self._robot.max_torque)

    def _widen(self) -> None:
        robot = self._robot
        self.lower = np.minimum(robot.lower, self.reference)
        self.upper = np.maximum(robot.upper, self.reference)
        self._widened = bool((self.lower < robot.lower).any() or (self.upper > robot.upper).any())

    def _towards(self, way: Array, velocity: Array | None, dt: float) -> Array:
        """The fastest velocity along `way` from which the reference can still stop at its end."""
        robot, gripper = self._robot, self._robot.gripper_index
        if not self.smooths:
            return scale_into(way / dt, robot.max_speed, gripper)
        if velocity is not None:
            way = way - velocity * dt
        spans = (np.abs(way) * self._per_braking).tolist()
        if gripper is None:
            wanted = way * _closing_rate(max(spans), dt)
        else:
            own, spans[gripper] = spans[gripper], 0.0
            wanted = way * _closing_rate(max(spans), dt)
            wanted[gripper] = way[gripper] * _closing_rate(own, dt)
        if velocity is not None:
            wanted += velocity
        return scale_into(wanted, robot.max_speed, gripper)

    def _current_rows(self, state: HardwareState, dt: float) -> Inequalities | None:
        if self._rows_age > LIMIT_PERIOD - 1e-9:
            self._rows_age, self.blocked, self.sliding = 0.0, "", False
            stopping_time = max(map(abs, (self.velocity * self._per_braking).tolist()))
            found = [_rows_of(limit, self.reference, state, stopping_time) for limit in self.limits]
            self.rows = _stacked([rows for rows in found if rows is not None])
        self._rows_age += dt
        return self.rows

    def _within(self, rows: Inequalities, wanted: Array) -> Array:
        """Turn a velocity along the rows that slide, then slow it to suit the others."""
        excess = rows.G @ wanted - rows.h
        if max(excess.tolist()) <= 0:
            return wanted
        gripper, slides = self._robot.gripper_index, np.array(rows.slides)
        allowed, cause = wanted, int(excess.argmax())
        if (excess[slides] > 0).any():
            self.sliding, cause = True, int(np.where(slides, excess, 0.0).argmax())
            wanted = scale_into(wanted, SLIDING_SHARE * self._robot.max_speed, gripper)
            allowed = self._slide(wanted, rows.G[slides], rows.h[slides])
        closing = rows.G @ allowed
        excess = np.where(slides, 0.0, closing / np.maximum(rows.h, 1e-9))
        if (worst := excess.max()) > 1:
            slowed = allowed / worst
            if gripper is not None:
                own = excess[rows.G[:, gripper] * allowed[gripper] > 0].max(initial=1.0)
                slowed[gripper] = allowed[gripper] / own
            allowed, cause = slowed, cause if self.sliding else int(excess.argmax())
        most = np.abs(wanted).max()
        stopped = np.abs(allowed).max() < BLOCKED_BELOW * min(most, 1.0) and most > 0.01
        self.blocked = rows.causes[cause] if stopped else ""
        return allowed

    def _slide(self, wanted: Array, rows: Array, bounds: Array) -> Array:
        """No limit loosens a grasp. A jaw that opens yields to the arm; one that shuts lifts it."""
        high, gripper = self._robot.max_speed.copy(), self._robot.gripper_index
        low, weights = -high, np.ones(len(wanted))
        if gripper is not None:
            low[gripper], high[gripper] = sorted((0.0, wanted[gripper]))
            weights[gripper] = 1e-3 if wanted[gripper] > 0 else 1.0
        low = np.maximum(
            low, (self.lower - self.reference) / LIMIT_PERIOD
        )  # no way out past a stop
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


def _closing_rate(span: float, dt: float) -> float:
    """1/s. `span` is the way over the braking acceleration; v² / 2a + v dt / 2 must fit in it."""
    return 1 / dt if span <= dt * dt else (math.sqrt(dt * dt / 4 + 2 * span) - dt / 2) / span


def _nearest(
    wanted: Array, metric: Array, low: Array, high: Array, rows: Array, bounds: Array
) -> Array | None:
    """The x nearest to `wanted` with low <= x <= high and rows x <= bounds, if there is one."""
    upper, lower = np.append(high, bounds), np.append(low, np.full(len(bounds), -1e30))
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
        causes = [f"{type(limit).__name__} failed: {one_line(error)}"] * 2 * dof
        every_way = np.vstack((np.eye(dof), -np.eye(dof)))
        return Inequalities(every_way, np.zeros(2 * dof), causes, [True] * 2 * dof)
    return rows


def _stacked(parts: list[Inequalities]) -> Inequalities | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    rows, bounds, causes, slides = zip(*parts, strict=True)
    return Inequalities(
        np.concatenate(rows), np.concatenate(bounds), [*chain(*causes)], [*chain(*slides)]
    )


def _require_finite(values: Array, what: str) -> None:
    if not math.isfinite(sum(values.tolist())):
        raise BadCommand(f"its {what} is not finite: {values.tolist()}")
