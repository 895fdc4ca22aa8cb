"""A scene's success test."""

import math
import runpy
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from ulna_core.errors import one_line
from ulna_core.geometry import Array
from ulna_core.scene import SceneBox
from ulna_core.scene_file import Scene
from ulna_core.scene_settings import Above, Goal, Inside, Near
from ulna_core.schema import fail
from ulna_sim.objects import Body

RESTING_SPEED = 0.02
"""m/s"""
STACK_GAP = 0.003
"""m. How far an object's underside may be from the top on which it rests."""
ENCLOSED = 0.75
"""The share of level directions in which a mesh must have a wall, for a point to be inside it."""
_COMPASS = np.array([(math.cos(a), math.sin(a), 0.0) for a in np.arange(16) * math.tau / 16])


def is_near(goal: Near, data: mujoco.MjData) -> bool:
    """Return whether the goal's object is within its distance, in the present of `data`."""
    point = goal.at or data.body(goal.target).xpos
    return math.dist(data.body(goal.object).xpos[: len(point)], point) <= goal.distance


class SuccessTest:
    """Judges the present of `data`."""

    def __init__(
        self, scene: Scene, bodies: list[Body], model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self._scene, self._model, self._data = scene, model, data
        self._bodies = {body.name: body for body in bodies}
        self._placed = {name: data.body(name) for name in self._bodies}
        self._ids = [placed.id for placed in self._placed.values()]
        self._function = self._load(scene.success_function) if scene.success_function else None

    def verdicts(self, shapes: Sequence[SceneBox]) -> dict[str, bool]:
        """Return, for each object that the test concerns, whether it is as the test asks."""
        if self._function:
            try:
                return {"table": bool(self._function({box.name: box.record() for box in shapes}))}
            except Exception as error:
                fail(self._scene.path, "success", f"the function failed: {one_line(error)}")
        verdicts: dict[str, bool] = {}
        for goal in self._scene.goals:
            verdicts[goal.object] = verdicts.get(goal.object, True) and self._holds(goal)
        return verdicts

    def _holds(self, goal: Goal) -> bool:
        name = goal.object
        if isinstance(goal, Inside):
            return self._inside(name, goal.container)
        if isinstance(goal, Above):
            gap = self._span(name)[0] - self._span(goal.target or "table")[1]
            if goal.target and not self._over(name, goal.target):
                return False
            return gap >= goal.height if goal.height else abs(gap) < STACK_GAP and self._rests(name)
        return is_near(goal, self._data)

    def _inside(self, name: str, container: str) -> bool:
        if not self._over(name, container):
            return False
        (bottom, rim), centre = self._span(container), self._placed[name].xpos
        upright = self._placed[container].xmat[8] > 0.5
        within = bottom < centre[2] and self._span(name)[0] < rim - STACK_GAP
        if not (upright and within and self._rests(name)):
            return False
        point = np.array((*centre[:2], min(centre[2], rim - STACK_GAP)))
        return not self._bodies[container].settings.mesh or self._encloses(container, point)

    def _encloses(self, mesh: str, point: Array) -> bool:
        """A bowl's bounding box has corners, and a mug's takes in the room beside its handle."""
        model, data = self._model, self._data
        hulls = np.flatnonzero(model.geom_bodyid == self._placed[mesh].id)
        walls = sum(
            any(mujoco.mj_rayMesh(model, data, hull, point, ray) >= 0 for hull in hulls)
            for ray in _COMPASS
        )
        return walls >= ENCLOSED * len(_COMPASS)

    def _span(self, name: str) -> tuple[float, float]:
        """The heights of an object's lowest and highest points."""
        body, placed = self._bodies[name], self._placed[name]
        (x, y, z), (length, width, height) = placed.xmat[6:].tolist(), body.size.tolist()
        if body.settings.sphere:
            extent = height
        elif body.settings.cylinder:
            extent = math.hypot(x, y) * length + abs(z) * height
        else:
            extent = abs(x) * length + abs(y) * width + abs(z) * height
        centre = placed.xpos.item(2)
        return centre - extent / 2, centre + extent / 2

    def _over(self, name: str, other: str) -> bool:
        placed, body = self._placed[other], self._bodies[other]
        (x, y, _), axes = (self._placed[name].xpos - placed.xpos).tolist(), placed.xmat.tolist()
        sizes = enumerate(body.size.tolist())
        return all(abs(x * axes[i] + y * axes[3 + i]) <= size / 2 for i, size in sizes)

    def _rests(self, name: str) -> bool:
        """It is still, it lies on something, and no robot touches it."""
        index = self._placed[name].id
        address = self._model.body_dofadr[index]
        if np.linalg.norm(self._data.qvel[address : address + 3]) > RESTING_SPEED:
            return False
        pairs = self._model.geom_bodyid[self._data.contact.geom]
        touching = pairs[(pairs == index).any(axis=1)]
        return bool(len(touching) and np.isin(touching, self._ids).all())

    def _load(self, spec: str) -> Any:
        file, _, name = spec.rpartition(":")
        try:
            function = runpy.run_path(file).get(name)
        except Exception as error:
            fail(self._scene.path, "success", f"cannot load {file}: {one_line(error)}")
        if not callable(function):
            fail(self._scene.path, "success", f"{file} has no function {name}")
        return function
