"""Drawing a scene's start: places that never overlap, and the other spreads."""

from itertools import combinations

import mujoco
import numpy as np

from ulna_core.geometry import Array, Pose, rotation_from_rpy
from ulna_core.scene import SceneBox
from ulna_core.scene_file import Scene
from ulna_core.scene_settings import Near
from ulna_core.schema import fail
from ulna_sim.goals import is_near
from ulna_sim.objects import Body, yaw_quaternion

CLEARANCE = 0.025
"""m. A draw leaves this between objects, for a finger, unless the file puts them closer."""
TOUCHING = -2e-4
"""m. A signed distance under this is an overlap."""
MAX_DRAWS = 1000


class StartSampler:
    """Puts a scene's objects at their start. It refuses a scene in which they must overlap."""

    def __init__(
        self, scene: Scene, bodies: list[Body], model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        """`data` must hold the robots at home."""
        self._scene, self._model, self._data = scene, model, data
        self._bodies = bodies[1:]
        self.colors = {body.name: body.settings.color for body in bodies}
        self.frames: list[SceneBox] = []
        """The lamp's and the cameras' draws, for whoever renders the scene."""
        ids = {body.name: model.body(body.name).id for body in bodies}
        self._geoms = {name: np.flatnonzero(model.geom_bodyid == i) for name, i in ids.items()}
        self._geoms["the robot"] = np.flatnonzero(~np.isin(model.geom_bodyid, list(ids.values())))
        self._inertia = model.body_inertia.copy()
        self._gaps: dict[tuple[str, str], float] = {}
        self._overlaps_undrawn = False
        mujoco.mj_kinematics(model, data)
        for body in self._bodies:
            self._require_on_table(body)
        for first, second in combinations(self._bodies, 2):
            self._plan_gap(first, second)
        for body in self._bodies:
            if not body.settings.fixed:
                self._plan_gap(body, None)
        self.place(np.random.default_rng(0))

    def draw_properties(self, random: np.random.Generator | None, cameras: list[str]) -> None:
        """Draw masses, frictions, colours, the light and the cameras' poses. It spoils `data`."""
        if random is None:
            return
        model, spread = self._model, self._scene.settings.spread
        for body in self._bodies:
            given, index = body.settings, model.body(body.name).id
            if given.spread.mass and not given.fixed:
                model.body_mass[index] = mass = given.mass + _draw(random, given.spread.mass)
                model.body_inertia[index] = self._inertia[index] * mass / given.mass
                mujoco.mj_setConst(model, self._data)
            if given.spread.friction:
                friction = given.friction + _draw(random, given.spread.friction)
                model.geom_friction[self._geoms[body.name], 0] = friction
                model.geom_priority[self._geoms[body.name]] = 2
            if given.spread.color:
                color = np.clip(given.color + _draw(random, (given.spread.color,) * 3), 0, 1)
                self.colors[body.name] = tuple(color.tolist())
        self.frames = []
        if spread.light:
            level = float(1 + _draw(random, spread.light)) / 2
            turn = rotation_from_rpy(_draw(random, (spread.light,) * 3))
            self.frames.append(_frame("light", Pose(rotation=turn), level))
        for name in cameras if any(spread.camera.xyz + spread.camera.rpy) else ():
            turn = rotation_from_rpy(_draw(random, spread.camera.rpy))
            self.frames.append(
                _frame(f"camera/{name}", Pose(_draw(random, spread.camera.xyz), turn))
            )

    def place(self, random: np.random.Generator | None) -> None:
        """Move the objects from where the file has them, unless there is no `random`."""
        if random is None and self._overlaps_undrawn:
            random = np.random.default_rng(0)
        if random is None:
            return
        for _ in range(MAX_DRAWS):
            for body in self._bodies:
                if body.settings.drawn:
                    spread = body.settings.spread
                    x, y, yaw = _draw(random, (*spread.xy, spread.yaw))
                    self._put(body, body.start + np.array((x, y, 0)), body.settings.yaw + yaw)
            mujoco.mj_kinematics(self._model, self._data)
            close = (pair for pair, gap in self._gaps.items() if self._distance(*pair) < gap)
            if (pair := next(close, None)) is None and not self._drawn_to_the_goal():
                return
        if pair is None:
            fail(self._scene.path, "success", "holds at every start, so there is nothing to do")
        problem = f"{MAX_DRAWS} draws left it no room beside {pair[1]}: move them apart"
        fail(self._scene.path, ("objects", pair[0], "spread"), problem)

    def _drawn_to_the_goal(self) -> bool:
        """Whether chance has done the task. No other goal can be met by a draw along the table."""
        goals = self._scene.goals
        drawn = goals and any(body.settings.drawn for body in self._bodies)
        return bool(drawn) and all(isinstance(g, Near) and is_near(g, self._data) for g in goals)

    def _put(self, body: Body, position: Array, yaw: float) -> None:
        compiled, data = self._model.body(body.name), self._data
        if body.settings.fixed:
            data.mocap_pos[compiled.mocapid] = position
            data.mocap_quat[compiled.mocapid] = yaw_quaternion(yaw)
        else:
            address = self._model.jnt_qposadr[compiled.jntadr[0]]
            data.qpos[address : address + 7] = (*position, *yaw_quaternion(yaw))

    def _require_on_table(self, body: Body) -> None:
        table, given = self._scene.settings.table, body.settings
        reach = np.abs(body.start[:2] - table.at) + given.spread.xy
        if not given.fixed and (reach > np.array(table.size) / 2).any():
            problem = "is off the table, or its spread is; `table` sets the table's size"
            fail(self._scene.path, ("objects", body.name, "at"), problem)
        if not given.fixed and self._distance(body.name, "table") < TOUCHING:
            problem = "is in the table: z is the object's centre, and [x, y] stands it on the top"
            fail(self._scene.path, ("objects", body.name, "at"), problem)

    def _plan_gap(self, first: Body, second: Body | None) -> None:
        other = second.name if second else "the robot"
        distance = self._distance(first.name, other)
        if first.settings.drawn or (second and second.settings.drawn):
            wanted = CLEARANCE if second else 0.0
            apart = distance >= TOUCHING
            self._gaps[first.name, other] = (min(wanted, distance) if apart else wanted) + TOUCHING
            self._overlaps_undrawn |= not apart
        elif distance < TOUCHING and not (
            second and first.settings.fixed and second.settings.fixed
        ):
            fail(self._scene.path, ("objects", first.name, "at"), f"overlaps {other}")

    def _distance(self, first: str, second: str) -> float:
        """The signed distance in metres, or `CLEARANCE` if it is more."""
        distances = (
            mujoco.mj_geomDistance(self._model, self._data, a, b, CLEARANCE, None)
            for a in self._geoms[first]
            for b in self._geoms[second]
        )
        return float(min(distances, default=CLEARANCE))


def _draw(random: np.random.Generator, half_widths: float | tuple[float, ...]) -> Array:
    return random.uniform(-1, 1, np.shape(half_widths)) * np.array(half_widths)


def _frame(name: str, pose: Pose, level: float = 0.0) -> SceneBox:
    return SceneBox(name, pose, (0.001, 0.001, 0.001), (level, level, level, 0.0), "frame")
