"""The guard: keeps the arm from hitting itself, the table, keep-out boxes and other arms."""

import math
from collections.abc import Callable, Iterable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ulna_client import Contact
from ulna_control.laws.inequalities import Gaps, approach_speed, approach_speeds, nearer_gaps
from ulna_control.limits.base import SLIDE_WITHIN, Inequalities, Limit
from ulna_control.limits.bodies import Body, BodyPair, Skeleton, Witness, box, half_space
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array, Pose, Vector
from ulna_core.schema import fail

REPORT_WITHIN = 0.01
"""m. Bodies this near are a near contact."""
TOLERANCE = 0.0005
"""m by which a pose may cut into a margin, and still count as free."""
MOST_UNDONE = 0.002
"""m by which the guard draws bodies apart. Any deeper they have fallen, and may stay."""
PARKING_SPEED = 0.03
"""m/s at which bodies that touch in the rest pose may meet."""
DEEPEST_REST = 0.02
"""m. A rest pose that lies deeper in an obstacle is a mistake, and is guarded like any other."""


class Posture(NamedTuple):
    """Where an arm is being sent at this moment, and where it is, in rad."""

    reference: Array
    position: Array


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
        self._neighbours: list[Callable[[], Posture]] = []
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

    def add_neighbour(
        self, name: str, other: "CollisionLimit", base: Pose, posture: Callable[[], Posture]
    ) -> None:
        """Keep off the arm that `other` guards, whose base is at `base` in this one's frame."""
        theirs = self._skeleton.append(Skeleton(other.robot), other._bodies, f"{name}/", base)
        self._neighbours.append(posture)
        for pair in self._pairs:
            pair.path = self._skeleton.path(*pair.bodies)
        moving = [body for body in self._bodies if body.joint]
        self._add(BodyPair(self._skeleton, a, b, self._margin) for a, b in product(moving, theirs))

    def restart(self, position: Array) -> None:
        """Measure every pair afresh, and accept whatever contact there is at `position`."""
        self._reference, self._allowed = position, [-math.inf] * len(self._pairs)
        self._measure(range(len(self._pairs)), self._with_neighbours(position))

    def permit(self, rest: Array | None) -> None:
        """Let the bodies that touch in the pose `rest` meet slowly; with None, no longer."""
        if rest is None:
            if self._resting is not None:
                self._resting = None
                self.restart(self._reference)
            return
        self._skeleton.move(self._with_neighbours(rest))
        depths = np.array([pair.nearest().distance for pair in self._pairs]) - 2 * TOLERANCE
        own = np.array([pair.bodies[1] in self._bodies for pair in self._pairs], bool)
        self._resting = np.where(own | (depths > -DEEPEST_REST), depths, np.inf)

    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities | None:
        """Return a row for each pair of bodies, and more where several of their shapes are near."""
        if not self._pairs:
            return None
        self.follow(reference)
        rows, offsets = self._G, self._offsets
        at_reference = rows.dot(self._with_neighbours(reference)).tolist()
        at_arm = rows.dot(self._with_neighbours(state.position, measured=True)).tolist()
        gaps = nearer_gaps(offsets, at_reference, at_arm)
        speeds = approach_speeds(gaps, stopping_time)
        if self._resting is not None:
            for row, pair in enumerate(self._owners):
                to_rest = (
                    offsets[row] - at_reference[row] + self._allowed[pair] - self._resting[pair]
                )
                creep = min(approach_speed(to_rest, stopping_time), PARKING_SPEED)
                speeds[row], gaps[row] = max(speeds[row], creep), max(gaps[row], to_rest)
        bounds, slides = np.array(speeds), [gap < SLIDE_WITHIN for gap in gaps]
        if self._neighbours:  # a gap that two arms can close is half each one's
            rows, theirs = np.hsplit(rows, [len(reference)])
            bounds[theirs.any(axis=1)] /= 2
        return Inequalities(rows, bounds, self._row_causes, slides)

    def follow(self, q: Array) -> None:
        """Measure the pairs that the way to `q`, in rad, may have brought much nearer."""
        self._reference, q = q, self._with_neighbours(q)
        if due := self._gaps.used_up(q.tolist(), 0.5, TOLERANCE):
            self._measure(due, q)

    def contact(self) -> Contact | None:
        """Return the nearest two bodies as last measured, if they are within 10 mm."""
        near = [(witness.distance, index) for index, witness in self._nearest.items()]
        distance, index = min(near, default=(math.inf, 0))
        return (
            None if distance > REPORT_WITHIN else _contact(self._pairs[index], self._nearest[index])
        )

    def fixed_body_at(self, point: Array) -> str:
        """Return the name of the base's link or the obstacle that holds a point, or ""."""
        fixed = {body: None for pair in self._pairs for body in pair.bodies if not body.joint}
        return next((body.name for body in fixed if body.holds(point)), "")

    def intrusions(self, q: Array) -> list[tuple[Contact, float, Array]]:
        """Return what would stop the arm short of `q`, the deepest first.

        With each contact come the metres by which it is too near, and its row of G.
        """
        found, q = [], self._with_neighbours(q)
        if doubtful := self._gaps.used_up(q.tolist(), 1.0, -math.inf):
            self._skeleton.move(q)
        for index in doubtful:
            pair = self._pairs[index]
            witness = pair.nearest()
            if (depth := self._allowed[index] - witness.distance) > TOLERANCE:
                row = self._skeleton.closing_rate(pair.path, witness)
                found.append((_contact(pair, witness), depth, row[: self.robot.dof]))
        return sorted(found, key=lambda entry: -entry[1])

    def _with_neighbours(self, q: Array, measured: bool = False) -> Array:
        if not self._neighbours:
            return q
        postures = [posture() for posture in self._neighbours]
        return np.concatenate((q, *(p.position if measured else p.reference for p in postures)))

    def _measure(self, pairs: Iterable[int], q: Array) -> None:
        """Make the rows of these pairs. A row's gap is then its offset, less the row times q."""
        self._skeleton.move(q)
        angles, restack = q.tolist(), bool(self._further)
        for index in pairs:
            pair = self._pairs[index]
            self._nearest[index] = nearest = pair.nearest()
            allowed = min(max(self._allowed[index], nearest.distance), pair.margin)
            self._allowed[index] = allowed = min(allowed, nearest.distance + MOST_UNDONE)
            self._gaps.note(index, angles, gap := nearest.distance - allowed)
            self._rows[index], self._row_offsets[index] = self._row(index, nearest, q)
            self._further.pop(index, None)
            touching = gap < SLIDE_WITHIN and nearest.distance < REPORT_WITHIN + TOLERANCE
            if touching and len(near := pair.others(allowed + 2 * SLIDE_WITHIN)) > 1:
                self._further[index], restack = [self._row(index, w, q) for w in near], True
        if restack:
            self._stack()

    def _row(self, index: int, witness: Witness, q: Array) -> tuple[Array, float]:
        rate = self._skeleton.closing_rate(self._pairs[index].path, witness)
        return rate, witness.distance - self._allowed[index] + float(rate.dot(q))

    def _stack(self) -> None:
        """Put the further rows of bodies that lie flat on each other under those of all pairs."""
        self._G, self._offsets = self._rows, self._row_offsets
        self._owners = [*range(len(self._pairs))]
        if further := [(i, *row) for i, rows in self._further.items() for row in rows]:
            owners, rates, offsets = zip(*further, strict=True)
            self._G, self._offsets = np.concatenate((self._G, rates)), [*self._offsets, *offsets]
            self._owners += owners
        self._row_causes = [self._causes[index] for index in self._owners]

    def _add(self, pairs: Iterable[BodyPair]) -> None:
        self._pairs += [pair for pair in pairs if frozenset(_names(pair)) not in self._ignored]
        self._causes = ["{} is against {}".format(*_names(pair)) for pair in self._pairs]
        self._gaps = Gaps([self._skeleton.levers(*pair.bodies).tolist() for pair in self._pairs])
        self._rows = np.zeros((len(self._pairs), len(self._with_neighbours(self._reference))))
        self._row_offsets = [0.0] * len(self._pairs)
        self._nearest: dict[int, Witness] = {}
        self._further: dict[int, list[tuple[Array, float]]] = {}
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
