"""A robot and its scene in MuJoCo, driven by joint torques."""

from dataclasses import replace

import numpy as np

from ulna_core import CommandRefused, ConfigError, RobotConfig
from ulna_core.errors import unknown
from ulna_core.geometry import Array, Vector
from ulna_core.scene import SceneBox
from ulna_core.scene_file import load_scene
from ulna_sim.physics import Physics
from ulna_sim.spec import TIMESTEP


class World:
    """One robot's view of a `Physics`, in its base link's frame.

    Range, damping, friction and the torque limit are enforced here, whatever is asked.
    """

    def __init__(self, robot: RobotConfig, scene: str | Physics = "empty", place: str = "") -> None:
        """`place` is the robot's name under the scene's `robots`, if it has those."""
        self.robot = robot
        shared = isinstance(scene, Physics)
        self.physics = (
            scene if isinstance(scene, Physics) else Physics(robot, load_scene(scene, robot))
        )
        places = self.physics.scene.settings.robots
        if places and not (shared and place in places):
            raise ConfigError(
                f"the scene {self.physics.scene.name} is for the robots {', '.join(places)} "
                "together, which only `ulna sim` and `ulna.simulate` run"
            )
        self._prefix, self._base = (
            self.physics.prefixes[place],
            places[place].pose if place else None,
        )
        self.model, self.data = self.physics.model, self.physics.data
        joints = [self.model.joint(self._prefix + name) for name in robot.names]
        self.position_index = np.array([joint.qposadr[0] for joint in joints])
        self.velocity_index = np.array([joint.dofadr[0] for joint in joints])
        first = self.model.actuator(self._prefix + robot.names[0]).id
        motors = slice(first, first + robot.dof)
        # Looking an array up on `data` takes a tenth of a step.
        self._qpos, self._qvel = self.data.qpos, self.data.qvel
        self._ctrl, self._applied = self.data.ctrl[motors], self.data.actuator_force[motors]

    @property
    def time(self) -> float:
        """Simulated seconds. A reset does not put it back."""
        return self.physics.steps * TIMESTEP

    @property
    def position(self) -> Array:
        """The joints' true positions in rad, (dof,)."""
        position: Array = self._qpos[self.position_index]
        return position

    @property
    def velocity(self) -> Array:
        """The joints' true velocities in rad/s, (dof,)."""
        velocity: Array = self._qvel[self.velocity_index]
        return velocity

    @property
    def effort(self) -> Array:
        """What the motors gave in the last step."""
        effort: Array = self._applied.copy()
        return effort

    def seed(self, seed: int) -> None:
        """Have the resets to come draw the scene's start."""
        self.physics.random = np.random.default_rng(seed)

    def reset(self, position: Array | None = None) -> None:
        """Put the scene back, and the robot at rest at `position` or at home."""
        self.physics.reset({} if position is None else {self._prefix: position})

    def step(self, torque: Vector) -> None:
        """Advance by `TIMESTEP` under joint torques in N m, once every robot has given its own."""
        self._ctrl[:] = torque
        self.physics.step()

    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        """Push at the origin of a link or of a loose object. It replaces that one's last push."""
        bodies = {}
        for index in range(1, self.model.nbody):
            body = self.model.body(index)
            if body.mocapid[0] < 0:
                bodies[body.name.removeprefix(self._prefix)] = index
        if link not in bodies:
            raise CommandRefused(unknown("link", link, bodies))
        if self._base:
            force, torque = self._base.rotation @ force, self._base.rotation @ torque
        self.physics.push(bodies[link], force, torque, duration)

    def boxes(self) -> list[SceneBox]:
        """Return the shapes around the robot."""
        shapes = self.physics.shapes()
        if self._base is None:
            return shapes
        seen = self._base.inverse()
        return [s if s.shape == "frame" else replace(s, pose=seen @ s.pose) for s in shapes]
