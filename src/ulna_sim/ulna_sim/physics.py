"""One MuJoCo model: a scene, and the robots that share it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from pydantic import ConfigDict

from ulna_core import RobotConfig
from ulna_core.cameras import camera_names
from ulna_core.geometry import Array, Pose
from ulna_core.scene import SceneBox
from ulna_core.scene_file import Scene, TableSettings
from ulna_core.schema import Text
from ulna_sim.goals import SuccessTest
from ulna_sim.objects import Body, add_objects, yaw_quaternion
from ulna_sim.spec import TIMESTEP, compile_spec, robot_spec
from ulna_sim.starts import StartSampler


class SimSettings(TableSettings):
    """A robot file's whole `sim` section, for Ulna's own simulator."""

    model_config = ConfigDict(extra="forbid")
    simulator: Text | None = None


@dataclass(frozen=True)
class _Push:
    force: Array
    torque: Array
    until: float


class Physics:
    """Poses are in the scene's frame. Each robot's names start with its entry of `prefixes`."""

    def __init__(self, robot: RobotConfig, scene: Scene) -> None:
        robot.section("sim", SimSettings)
        self.robot, self.scene = robot, scene
        self.prefixes = {name: f"{name}/" for name in scene.settings.robots} or {"": ""}
        spec = _several(robot, scene) if scene.settings.robots else robot_spec(robot)
        self._bodies = add_objects(spec, scene)
        self.model = compile_spec(spec, robot)
        self.data = mujoco.MjData(self.model)
        self.random: np.random.Generator | None = None
        """Once there is one, each reset draws the scene's start."""
        self.after_reset: list[Callable[[], None]] = []
        self.steps = 0
        self._pushes: dict[int, _Push] = {}
        self._waiting = len(self.prefixes)
        self._place_robots({})
        self._starts = StartSampler(scene, self._bodies, self.model, self.data)
        self._test = SuccessTest(scene, self._bodies, self.model, self.data)
        self._placed = {body.name: self.data.body(body.name) for body in self._bodies}
        self.reset({})
        self.shapes()  # a success function that fails must do so before anything runs

    def reset(self, positions: dict[str, Array]) -> None:
        """Put the scene back, and each robot at rest: at home, unless its prefix has a position."""
        cameras = camera_names(self.scene.with_cameras(self.robot))
        self._starts.draw_properties(self.random, cameras)
        mujoco.mj_resetData(self.model, self.data)
        self._pushes.clear()
        self._place_robots({})
        self._starts.place(self.random)  # beside robots at home, so a seed has one meaning
        self._place_robots(positions)
        mujoco.mj_forward(self.model, self.data)
        self._fixed_shapes = {b.name: self._shapes_of(b) for b in self._bodies if b.settings.fixed}
        for callback in self.after_reset:
            callback()

    def step(self) -> None:
        """Called by each robot once its torques are set. The last call advances the time."""
        self._waiting -= 1
        if self._waiting:
            return
        self._waiting = len(self.prefixes)
        if self._pushes:
            self._apply_pushes()
        mujoco.mj_step(self.model, self.data)
        self.steps += 1

    def push(self, body: int, force: Array, torque: Array, duration: float) -> None:
        """Push at a body's origin, in N and N m, in place of that body's last push."""
        self._pushes[body] = _Push(force, torque, self.steps * TIMESTEP + duration)

    def shapes(self) -> list[SceneBox]:
        """Return what there is to draw, with the success test's verdicts."""
        shapes = [
            shape
            for body in self._bodies
            for shape in self._fixed_shapes.get(body.name) or self._shapes_of(body)
        ]
        verdicts = self._test.verdicts(shapes)
        judged = [replace(s, at_goal=verdicts[s.name]) if s.name in verdicts else s for s in shapes]
        return judged + self._starts.frames

    def _shapes_of(self, body: Body) -> list[SceneBox]:
        placed, shapes = self._placed[body.name], []
        rotation, (red, green, blue) = (
            placed.xmat.reshape(3, 3).copy(),
            self._starts.colors[body.name],
        )
        moves = body.settings.drawn or not body.settings.fixed
        for part in body.parts:
            pose = Pose(placed.xpos + rotation @ part.offset, rotation)
            looks = part.size, (red, green, blue, 1.0), part.shape, part.mesh
            shapes.append(SceneBox(part.name, pose, *looks, moves and part.name == body.name))
        return shapes

    def _place_robots(self, positions: dict[str, Array]) -> None:
        for prefix in self.prefixes.values():
            addresses = [self.model.joint(prefix + name).qposadr[0] for name in self.robot.names]
            self.data.qpos[addresses] = positions.get(prefix, self.robot.home)
        place_mimics(self.model, self.data.qpos)

    def _apply_pushes(self) -> None:
        for body, push in list(self._pushes.items()):
            if self.steps * TIMESTEP >= push.until:
                self.data.xfrc_applied[body] = 0
                del self._pushes[body]
            else:  # MuJoCo applies it at the centre of mass
                lever = self.data.xpos[body] - self.data.xipos[body]
                moment = push.torque + np.cross(lever, push.force)
                self.data.xfrc_applied[body] = (*push.force, *moment)


def place_mimics(model: mujoco.MjModel, qpos: Array) -> None:
    """Put each joint that an equality couples to another where its leader says."""
    coupled = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id >= 0)
    for index in np.flatnonzero(coupled):
        follower, leader = model.jnt_qposadr[[model.eq_obj1id[index], model.eq_obj2id[index]]]
        qpos[follower] = np.polynomial.polynomial.polyval(qpos[leader], model.eq_data[index, :5])


def _several(robot: RobotConfig, scene: Scene) -> mujoco.MjSpec:
    """Each robot's links meet the other robots', but not each other."""
    spec, places = mujoco.MjSpec(), scene.settings.robots
    spec.option = robot_spec(robot).option
    for index, (name, place) in enumerate(places.items()):
        child = robot_spec(robot)
        for geom in child.geoms:
            if geom.contype:
                geom.contype, geom.conaffinity = 1 << index, (1 << len(places)) - 1 - (1 << index)
        frame = spec.worldbody.add_frame(pos=place.pose.position, quat=yaw_quaternion(place.yaw))
        spec.attach(child, prefix=f"{name}/", frame=frame)
    return spec
