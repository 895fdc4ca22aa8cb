"""`expert`: a scripted pick and place, which reads the scene's goals and its objects' poses."""

import math
from collections.abc import Iterator
from os import PathLike

import numpy as np

from ulna_client import Box
from ulna_client.policy import Observation, Policy, PolicyError
from ulna_core import load_robot
from ulna_core.geometry import Array, Pose
from ulna_core.scene_file import load_scene
from ulna_core.scene_settings import Goal
from ulna_learn import grasping
from ulna_learn.grasping import CLEARANCE, FINGERTIP, JAW_LENGTH, Grasp, direction, span, turn
from ulna_learn.placing import Destination, destination

JOINT_SPEED, LINE_SPEED = 1.4, 0.09
"""On average, in rad/s and m/s."""
SHORTEST_MOVE = 0.4
"""s"""
SQUEEZE = 0.012
"""m by which the jaw is sent past the object's side: about 15 N on an SO-101."""
HEADROOM = 0.02
"""m between what is carried and the tallest thing on the table."""


class Expert(Policy):
    """Takes each goal's object from above and puts it in its place, and tries again if it slips.

    Of several arms, one that cannot reach the place puts the object down between them.
    """

    action_kind = "reference"

    def __init__(
        self, scene: str | PathLike[str] = "cube", robot: str | PathLike[str] = "so101"
    ) -> None:
        self._robot = config = load_robot(str(robot))
        self._scene = load_scene(scene, config)
        if not self._scene.goals:
            raise PolicyError("expert needs a scene whose success is inside, above or near")
        if config.tcp is None or config.gripper_index is None:
            raise PolicyError(
                f"expert needs a robot with a TCP and a gripper, unlike {config.name}"
            )
        self._hand, self._gripper = grasping.HandKinematics(config), config.gripper_index
        self._reached: dict[tuple[float, ...], bool] = {}

    def reset(self, observation: Observation) -> None:
        """Start afresh from wherever the arm and the objects are."""
        self._seen = observation
        if missing := {goal.object for goal in self._scene.goals} - self._boxes.keys():
            raise PolicyError(f"there is no {min(missing)} to be seen; give expert scene=NAME")
        self._q = np.array(observation.state.reference or observation.state.q)
        place = self._scene.settings.robots.get(observation.robot.namespace)
        self._base = place.pose if place else Pose()
        self._lying_since = math.inf
        self._script = self._work()

    def act(self, observation: Observation) -> list[float] | None:
        """Return the next joint positions in rad, or None once every goal holds."""
        self._seen = observation
        q = next(self._script, None)
        return None if q is None else q.tolist()

    @property
    def _boxes(self) -> dict[str, Box]:
        return {box.name: box for box in self._seen.scene if box.shape != "frame"}

    def _work(self) -> Iterator[Array]:
        while goal := self._next_goal():
            place = destination(goal, self._boxes, self._scene, self._base)
            if relayed := len(self._scene.settings.robots) > 1 and not self._ours(place.position):
                place = self._relay()
            if len(self._scene.settings.robots) > 1 and not self._our_turn(goal, place, relayed):
                yield self._q
                continue
            if not self._holding(goal.object):
                yield from self._pick(goal.object)
            if self._holding(goal.object):
                yield from self._place(goal.object, place)
            if relayed:
                yield from self._swing(self._robot.home)

    def _next_goal(self) -> Goal | None:
        """A tower is built from the bottom."""
        waiting = [goal for goal in self._scene.goals if not self._boxes[goal.object].at_goal]
        moving = {goal.object for goal in waiting}
        return min(waiting, key=lambda g: getattr(g, "target", None) in moving, default=None)

    def _pick(self, name: str) -> Iterator[Array]:
        options = grasping.grasps(self._boxes[name], self._boxes.values())
        grasp = next((g for g in options if self._hand.reaches(g.position, g.yaw)), None)
        if grasp is None:
            why = "is out of reach" if options else f"is wider than {grasping.MAX_WIDTH} m"
            raise PolicyError(f"{name} {why}")
        over = np.array((*grasp.position[:2], self._skyline() + FINGERTIP + HEADROOM))
        ready = self._hand.solve(over, grasp.yaw, self._robot.home)
        ready[self._gripper] = self._jaw(grasp.width + 3 * CLEARANCE + 0.004)
        yield from self._swing(ready)
        yield from self._line(grasp.position, grasp.yaw)
        yield from self._set_jaw(grasp.width - SQUEEZE)
        over[2] = (
            self._skyline(but=name) + HEADROOM + grasp.position[2] - span(self._boxes[name])[0]
        )
        yield from self._line(np.maximum(over, grasp.position + np.array((0, 0, 0.03))), grasp.yaw)

    def _place(self, name: str, place: Destination) -> Iterator[Array]:
        release = self._release(self._boxes[name], place)
        height = max(self._tcp().position[2], release.position[2] + (0.015 if place.let_go else 0))
        over = np.array((*release.position[:2], height))
        yield from self._swing(self._hand.solve(over, release.yaw, self._q))
        yield from self._line(release.position, release.yaw)
        if place.let_go:
            yield from self._set_jaw(release.width + 0.01)
            clear = over + direction(release.yaw) * 0.003
            clear[2] = max(height, span(self._boxes[name])[1] + FINGERTIP + 0.01)
            yield from self._line(clear, release.yaw)
        yield from self._path([self._q], SHORTEST_MOVE)

    def _release(self, held: Box, place: Destination) -> Grasp:
        """The hand's pose that puts the object on its place, as it really lies in the fingers."""
        hand = self._tcp()
        now = math.atan2(hand.rotation[1, 0], hand.rotation[0, 0])
        width = grasping.extent(held, direction(now))
        length = grasping.extent(held, direction(now + math.pi / 2))
        inwards, container = grasping.towards_base(place.position), place.container

        def room(yaw: float) -> float:
            """How much the container has to spare, round the object and the opening fingers."""
            if container is None:
                return math.inf
            along, across = (
                grasping.extent(container, direction(yaw + a)) for a in (0, math.pi / 2)
            )
            return min(along - width - 0.05, across - length - 0.015)

        yaws = grasping.square_to(container) if container else [inwards]
        yaw = min(yaws, key=lambda yaw: abs(turn(inwards, yaw)) - 200 * min(room(yaw), 0))
        x, y, _ = hand.position - held.position
        lever = complex(x, y) * np.exp(1j * (yaw - now))
        above = hand.position[2] - span(held)[0] + 0.002
        position = place.position + np.array((lever.real, lever.imag, above))
        position[2] = max(
            position[2], place.rim + (-0.012 if room(yaw) >= 0 else FINGERTIP + 0.002)
        )
        return Grasp(position, yaw, width)

    def _holding(self, name: str) -> bool:
        box, hand = self._boxes[name], self._tcp()
        x, y, _ = (box.position - hand.position) @ hand.rotation
        squeezing = self._seen.state.q[self._gripper] - self._q[self._gripper] > 0.04
        within = span(box)[0] - FINGERTIP < hand.position[2] < span(box)[1] + FINGERTIP
        return bool(squeezing and within and math.hypot(x, y) < max(box.size[:2]))

    def _relay(self) -> Destination:
        """A place on the table in front of the arms, halfway between them."""
        fronts = [
            (self._base.inverse() @ place.pose @ Pose(np.array((0.17, 0, 0)))).position
            for place in self._scene.settings.robots.values()
        ]
        return Destination(np.array((*np.mean(fronts, axis=0)[:2], span(self._boxes["table"])[1])))

    def _ours(self, position: Array) -> bool:
        """Whether this arm reaches a place. A waiting arm asks at every step, so it remembers."""
        if (key := tuple(position.round(2))) not in self._reached:
            over = position + np.array((0, 0, 0.02))
            self._reached[key] = self._hand.reaches(over, grasping.towards_base(position))
        return self._reached[key]

    def _our_turn(self, goal: Goal, place: Destination, relayed: bool) -> bool:
        """The object is within reach and still to be moved, and the other arm has left it."""
        box = self._boxes[goal.object]
        underside = np.array((*box.position[:2], span(box)[0]))
        lying = underside[2] < span(self._boxes["table"])[1] + 0.001
        if not (lying and self._ours(underside)):
            self._lying_since = math.inf
            return False
        if relayed:
            return math.dist(underside, place.position) > 0.03
        self._lying_since = min(self._lying_since, self._seen.time)
        return self._seen.time - self._lying_since > 2.5

    def _tcp(self) -> Pose:
        return self._hand.model.pose(np.array(self._seen.state.q))

    def _skyline(self, but: str = "") -> float:
        return max(span(box)[1] for name, box in self._boxes.items() if name != but)

    def _jaw(self, gap: float) -> float:
        lower, upper = self._robot.lower[self._gripper], self._robot.upper[self._gripper]
        return float(np.clip(lower + (gap - 0.003) / JAW_LENGTH, lower, upper))

    def _set_jaw(self, gap: float) -> Iterator[Array]:
        end = self._q.copy()
        end[self._gripper] = self._jaw(gap)
        yield from self._path([end], SHORTEST_MOVE + 0.1)

    def _swing(self, end: Array) -> Iterator[Array]:
        yield from self._path([end], SHORTEST_MOVE + np.abs(end - self._q).max() / JOINT_SPEED)

    def _line(self, position: Array, yaw: float) -> Iterator[Array]:
        start, points = self._hand.model.pose(self._q).position, [self._q]
        for point in np.linspace(start, position, 5)[1:]:
            points.append(self._hand.solve(point, yaw, points[-1]))
        yield from self._path(
            points[1:], SHORTEST_MOVE / 2 + math.dist(start, position) / LINE_SPEED
        )

    def _path(self, points: list[Array], duration: float) -> Iterator[Array]:
        """Pass through evenly spaced joint positions, starting and ending at rest."""
        knots, began, share = np.array([self._q, *points]), self._seen.time, 0.0
        while share < 1:
            share = min((self._seen.time - began) / duration, 1.0)
            along = (1 - math.cos(math.pi * share)) / 2 * len(points)
            self._q = np.array([np.interp(along, range(len(knots)), joint) for joint in knots.T])
            yield self._q
