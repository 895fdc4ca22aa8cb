"""The guard: keeps the arm from hitting itself, the table and keep-out boxes."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ulna_client import Contact
from ulna_control.limits.base import SLIDE_WITHIN, Inequalities, Limit, approach_speed
from ulna_control.limits.bodies import Body, BodyPair, Skeleton, Witness, box, half_space
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array, Pose, Vector
from ulna_core.schema import fail

REPORT_WITHIN = 0.01
"""m. Bodies this near are a near contact."""
TOLERANCE = 0.0005
"""m by which a pose may cut into a margin, and still count as free."""
PARKING_SPEED = 0.03
"""m/s at which bodies that touch in the rest pose may meet."""
DEEPEST_REST = 0.02
"""m. A rest pose that lies deeper in an obstacle is a mistake, and is guarded like any other."""


class CollisionLimit(Limit):
    """Bounds the speed at which each pair of bodies closes, by the gap that is left.

    A pair is measured again only when the joints could have used up half of its gap. Until then
    its row stands, and its gap is extrapolated. Bodies that start within their margin may stay
    there or part, but come no nearer.

    `table` is a height in metres in the base link's frame, or None.
    """

    def __init__(self, robot: RobotConfig, table: float | None, self_collision: bool) -> None:
        super().__init__(robot)
        self._skeleton, settings = Skeleton(robot), robot.settings.guard
        self._margin, self._bodies = settings.margin, list(self._skeleton.bodies)
        self._ignored = {frozenset(names) for names in settings.ignore}
        if settings.tool:
            tcp = robot.tcp or fail(robot.path, "guard.tool", "needs a `tcp` to hold it")
            tool = box(settings.tool.size, settings.tool.pose.pose)
            self._bodies.append(self._skeleton.attach("tool", tcp, [tool]))
        self._pairs: list[BodyPair] = []
        self._reference = robot.home
        self._resting: Array | None = None
        self._add(self._own_pairs() if self_collision else ())
        if table is not None:
            self._add(self._table_pairs(Body("table", 0, [half_space(table)])))
        for name, keep_out in settings.keep_out.items():
            self.add_obstacle(name, keep_out.size, keep_out.pose.pose)

    def add_obstacle(self, name: str, size: Vector, pose: Pose) -> None:
        """Keep the arm out of a box, in metres in the base link's frame. It replaces a namesake."""
        obstacle = Body(name, 0, [box(size, pose)])
        self._pairs = [p for p in self._pairs if (p.bodies[1].name, p.bodies[1].joint) != (name, 0)]
        moving = [body for body in self._bodies if body.joint]
        self._add(BodyPair(self._skeleton, body, obstacle, self._margin) for body in moving)

    def restart(self, position: Array) -> None:
        """Measure every pair afresh, and accept whatever contact there is at `position`."""
        self._reference = position
        self._allowed[:] = self._trusted_for[:] = -np.inf
        self._update(position)

    def permit(self, rest: Array | None) -> None:
        """Let the bodies that touch in the pose `rest` meet slowly; with None, no longer."""
        if rest is None:
            if self._resting is not None:
                self._resting = None
                self.restart(self._reference)
            return
        self._skeleton.move(rest)
        depths = np.array([pair.nearest().distance for pair in self._pairs]) - 2 * TOLERANCE
        own = np.array([pair.bodies[1] in self._bodies for pair in self._pairs], bool)
        self._resting = np.where(own | (depths > -DEEPEST_REST), depths, np.inf)

    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities | None:
        """Return a row for each pair of bodies, and more where several of their shapes are near."""
        if not self._pairs:
            return None
        rows, offsets, owners = self._update(reference)
        distance = offsets - rows @ reference
        gap = distance - self._allowed[owners]
        # An arm that sags or lags may be nearer than its reference. That stops it, but never
        # pushes it away.
        gap = np.minimum(gap, np.maximum(gap + rows @ (reference - state.position), 0.0))
        speed = approach_speed(gap, stopping_time)
        if self._resting is not None:
            creep = approach_speed(distance - self._resting[owners], stopping_time)
            speed = np.maximum(speed, np.minimum(creep, PARKING_SPEED))
            gap = np.maximum(gap, distance - self._resting[owners])
        return Inequalities(rows, speed, self._row_causes, (gap < SLIDE_WITHIN).tolist())

    def contact(self, q: Array) -> Contact | None:
        """Return the nearest two bodies where the arm now is, at `q`, if within 10 mm."""
        self._update(q)
        near = [(w[0].distance, index) for index, w in enumerate(self._witnesses)]
        distance, index = min(near, default=(np.inf, 0))
        if distance > REPORT_WITHIN:
            return None
        return _contact(self._pairs[index], self._witnesses[index][0])

    def fixed_body_at(self, point: Array) -> str:
        """Return the name of the base's link or the obstacle that holds a point, or ""."""
        fixed = {body: None for pair in self._pairs for body in pair.bodies if not body.joint}
        return next((body.name for body in fixed if body.holds(point)), "")

    def intrusions(self, q: Array) -> list[tuple[Contact, float, Array]]:
        """Return what would stop the arm short of `q`, the deepest first.

        With each contact come the metres by which it is too near, and its row of G.
        """
        self._skeleton.move(q)
        doubtful = (self._levers * np.abs(q - self._measured_at)).sum(1) > self._gaps
        found = []
        for index in np.flatnonzero(doubtful):
            pair = self._pairs[index]
            witness = pair.nearest()
            if (depth := self._allowed[index] - witness.distance) > TOLERANCE:
                row = self._skeleton.closing_rate(pair.path, witness)
                found.append((_contact(pair, witness), depth, row))
        return sorted(found, key=lambda entry: -entry[1])

    def _update(self, q: Array) -> tuple[Array, Array, NDArray[np.intp]]:
        """Measure the pairs that are due. Row i is at distance offsets[i] - rows[i] q."""
        self._reference = q
        travelled = (self._levers * np.abs(q - self._measured_at)).sum(1)
        due = (travelled > self._trusted_for).nonzero()[0].tolist()
        if due:
            self._skeleton.move(q)
            for index in due:
                self._measure(index, q)
            self._stack()
        return self._stacked

    def _measure(self, index: int, q: Array) -> None:
        pair = self._pairs[index]
        nearest = pair.nearest()
        allowed = min(pair.margin, max(self._allowed[index], nearest.distance))
        gap = nearest.distance - allowed
        self._allowed[index], self._gaps[index], self._measured_at[index] = allowed, gap, q
        self._trusted_for[index] = max(gap / 2, TOLERANCE)
        self._witnesses[index] = witnesses = [nearest]
        if gap < SLIDE_WITHIN and nearest.distance < REPORT_WITHIN + TOLERANCE:
            witnesses += pair.others(allowed + 2 * SLIDE_WITHIN)
        rates = [self._skeleton.closing_rate(pair.path, witness) for witness in witnesses]
        offsets = [w.distance + float(rate @ q) for w, rate in zip(witnesses, rates, strict=True)]
        self._rows[index], self._offsets[index] = rates[0], offsets[0]
        self._further.pop(index, None)
        if len(rates) > 2:  # `others` includes the nearest
            self._further[index] = rates[1:], offsets[1:]

    def _stack(self) -> None:
        self._stacked, self._row_causes = (self._rows, self._offsets, self._order), self._causes
        if self._further:
            owners = [index for index, (rates, _) in self._further.items() for _ in rates]
            rates, offsets = zip(*self._further.values(), strict=True)
            self._stacked = (
                np.vstack((self._rows, *rates)),
                np.concatenate((self._offsets, *offsets)),
                np.append(self._order, owners),
            )
            self._row_causes = self._causes + [self._causes[index] for index in owners]

    def _add(self, pairs: Iterable[BodyPair]) -> None:
        self._pairs += [pair for pair in pairs if frozenset(_names(pair)) not in self._ignored]
        count, dof = len(self._pairs), self.robot.dof
        self._causes = ["{} is against {}".format(*_names(pair)) for pair in self._pairs]
        levers = [self._skeleton.levers(*pair.bodies) for pair in self._pairs]
        self._levers, self._order = np.reshape(levers, (count, dof)), np.arange(count)
        self._rows, self._measured_at = np.zeros((2, count, dof))
        self._offsets, self._gaps, self._allowed, self._trusted_for = np.zeros((4, count))
        self._witnesses: list[list[Witness]] = [[] for _ in self._pairs]
        self._further: dict[int, tuple[list[Array], list[float]]] = {}
        self._resting = None
        self._stack()
        self.restart(self._reference)

    def _own_pairs(self) -> Iterable[BodyPair]:
        """Not neighbours, nor two fingers, nor those that overlap at home: all touch by design."""
        self._skeleton.move(self.robot.home)
        for a, b in combinations(self._bodies, 2):
            if np.count_nonzero(self._skeleton.levers(a, b)) > 1:
                pair = BodyPair(self._skeleton, b, a, self._margin)
                if (apart := pair.nearest().distance) > 0:
                    pair.margin = min(pair.margin, apart / 2)  # some are built close together
                    yield pair

    def _table_pairs(self, table: Body) -> Iterable[BodyPair]:
        """The hand may touch the table. What stands on it, or only turns over it, is left out."""
        last = self.robot.arm[-1] if self.robot.arm else None
        for body in self._bodies:
            levers = self._skeleton.levers(body, table)
            in_hand = last is not None and levers[last] > 0
            pair = BodyPair(self._skeleton, body, table, 0.0 if in_hand else self._margin)
            self._skeleton.move(self.robot.home)
            if np.abs(self._skeleton.closing_rate(pair.path, pair.nearest())).max() > 1e-4 or (
                np.count_nonzero(levers) > 1
            ):
                yield pair


def _names(pair: BodyPair) -> tuple[str, str]:
    return pair.bodies[0].name, pair.bodies[1].name


def _contact(pair: BodyPair, witness: Witness) -> Contact:
    here, there = (tuple(point.round(4).tolist()) for point in (witness.point_1, witness.point_2))
    return Contact(_names(pair), round(witness.distance, 4), (here, there))
