"""The arm behind an emulated servo bus: MuJoCo's servo plant, and things to get in its way."""

from dataclasses import replace

import numpy as np

from ulna_core import ConfigError, RobotConfig
from ulna_core.geometry import Array
from ulna_core.scene import SceneBox
from ulna_core.servo_model import ServoModel
from ulna_sim.plants import ServoPlant
from ulna_sim.spec import TIMESTEP
from ulna_sim.world import World


class ServoWorld(ServoPlant):
    """`lower` and `upper` are the hard stops, which on a real arm lie beyond the URDF's limits.

    Goals act at once here, because their delay belongs to the emulated servos.
    """

    timestep = TIMESTEP

    def __init__(
        self,
        robot: RobotConfig,
        lower: Array,
        upper: Array,
        start: Array,
        scene: str = "empty",
        seed: int | None = None,
    ) -> None:
        if robot.servo is None:
            raise ConfigError(f"emulating servos needs a `servo` section in {robot.path}")
        world = World(replace(robot, servo=robot.servo.model_copy(update={"delay": 0.0})), scene)
        self._joints = [world.model.joint(name).id for name in robot.names]
        world.model.jnt_limited[self._joints] = True
        world.model.jnt_range[self._joints] = np.column_stack((lower, upper))
        start = _clear_of_scene(world, start)
        if seed is not None:
            world.seed(seed)
        world.reset(start)
        super().__init__(world)

    @property
    def angle(self) -> Array:
        """Where the links really are, rad."""
        return self.world.position

    @property
    def shaft(self) -> Array:
        """What the servos' own loops read, rad."""
        return self._encoders()

    @property
    def velocity(self) -> Array:
        """rad/s."""
        return self.world.velocity

    @property
    def drive(self) -> Array:
        """What each position loop asks of its motor, as the torque at standstill."""
        wanted = self.stiffness * (self._loops.target - self._encoders())
        drive: Array = np.clip(wanted, -self.max_drive, self.max_drive) * self.powered
        return drive

    def boxes(self) -> list[SceneBox]:
        """Return the objects around the arm."""
        return self.world.boxes()

    def refit(self, index: int, model: ServoModel) -> None:
        """Give a joint the friction, damping and stall torque of another servo."""
        physics, dof = self.world.model, self.world.velocity_index[index]
        physics.dof_frictionloss[dof], physics.dof_damping[dof] = model.friction, model.viscous
        self.back_emf[index], self.stall_torque[index] = model.back_emf, model.stall_torque

    def hang(self, kg: float) -> None:
        """Pull the TCP down with the weight of this mass, in place of any earlier one."""
        robot = self.world.robot
        self.world.push(robot.tcp or robot.base, np.array([0, 0, -9.81 * kg]), np.zeros(3), np.inf)

    def confine(self, index: int, lower: float, upper: float) -> None:
        """Move a joint's stops. If it is outside them, it is carried along."""
        world = self.world
        world.model.jnt_range[self._joints[index]] = (lower, upper)
        if not lower <= self.angle[index] <= upper:
            world.data.qpos[world.position_index[index]] = np.clip(self.angle[index], lower, upper)
            world.data.qvel[world.velocity_index[index]] = 0.0


def _clear_of_scene(world: World, start: Array) -> Array:
    """Lift a pose towards home until it is out of the table, which would else throw the arm."""
    for share in np.linspace(0, 0.1, 21):
        lifted = start + share * (world.robot.home - start)
        world.reset(lifted)
        if (world.data.contact.dist > -0.001).all():
            return lifted
    return start
