"""A robot and its scene in MuJoCo, driven by joint torques."""

from dataclasses import dataclass

import mujoco
import numpy as np

from ulna_core import CommandRefused, RobotConfig
from ulna_core.errors import unknown
from ulna_core.geometry import Array, Pose
from ulna_core.scene import SceneBox
from ulna_sim.scenes import add_scene, scatter
from ulna_sim.spec import TIMESTEP, compile_spec, robot_spec


@dataclass(frozen=True)
class _Push:
    force: Array
    torque: Array
    until: float


class World:
    """Range, damping, friction and the torque limit are enforced here, whatever is asked."""

    def __init__(self, robot: RobotConfig, scene: str = "empty") -> None:
        spec = robot_spec(robot)
        self.robot = robot
        self._boxes = add_scene(spec, robot, scene)
        self.model = compile_spec(spec, robot)
        self.data = mujoco.MjData(self.model)
        joints = [self.model.joint(name) for name in robot.names]
        self.position_index = np.array([joint.qposadr[0] for joint in joints])
        self.velocity_index = np.array([joint.dofadr[0] for joint in joints])
        # Looking an array up on `data` takes a tenth of a step.
        self._qpos, self._qvel, self._ctrl = self.data.qpos, self.data.qvel, self.data.ctrl
        self._applied = self.data.actuator_force
        self._pushes: dict[int, _Push] = {}
        self._steps = 0
        self.random: np.random.Generator | None = None
        """Once there is one, each reset draws the places of the loose objects."""
        self.reset()

    @property
    def time(self) -> float:
        return self._steps * TIMESTEP

    @property
    def position(self) -> Array:
        position: Array = self._qpos[self.position_index]
        return position

    @property
    def velocity(self) -> Array:
        velocity: Array = self._qvel[self.velocity_index]
        return velocity

    @property
    def effort(self) -> Array:
        """What the motors gave in the last step."""
        effort: Array = self._applied.copy()
        return effort

    def reset(self, position: Array | None = None) -> None:
        """Put the scene back, and the robot at rest at `position` or at home."""
        mujoco.mj_resetData(self.model, self.data)
        self._pushes.clear()
        self._qpos[self.position_index] = self.robot.home if position is None else position
        for follower, leader, (offset, ratio, *_) in zip(
            self.model.eq_obj1id, self.model.eq_obj2id, self.model.eq_data, strict=True
        ):
            address = self.model.jnt_qposadr
            self._qpos[address[follower]] = offset + ratio * self._qpos[address[leader]]
        if self.random is not None:
            scatter(self.model, self.data, self.random)
        mujoco.mj_forward(self.model, self.data)

    def step(self, torque: Array) -> None:
        self._ctrl[:] = torque
        if self._pushes:
            self._apply_pushes()
        mujoco.mj_step(self.model, self.data)
        self._steps += 1

    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        """Push at the origin of a link or of a loose object. It replaces that one's last push."""
        bodies = [self.model.body(index).name for index in range(1, self.model.nbody)]
        if link not in bodies:
            raise CommandRefused(unknown("link", link, bodies))
        self._pushes[self.model.body(link).id] = _Push(force, torque, self.time + duration)

    def boxes(self) -> list[SceneBox]:
        boxes = []
        for name in self._boxes:
            shape, placed = self.model.geom(name), self.data.geom(name)
            pose = Pose(placed.xpos.copy(), placed.xmat.reshape(3, 3).copy())
            size, rgba = (2 * shape.size).tolist(), shape.rgba.tolist()
            boxes.append(SceneBox(name, pose, tuple(size), tuple(rgba)))
        return boxes

    def _apply_pushes(self) -> None:
        for body, push in list(self._pushes.items()):
            if self.time >= push.until:
                self.data.xfrc_applied[body] = 0
                del self._pushes[body]
            else:  # MuJoCo applies it at the centre of mass
                lever = self.data.xpos[body] - self.data.xipos[body]
                moment = push.torque + np.cross(lever, push.force)
                self.data.xfrc_applied[body] = (*push.force, *moment)
