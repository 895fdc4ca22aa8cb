"""The MuJoCo simulation behind the hardware contract."""

from weakref import WeakValueDictionary

import numpy as np

from ulna_core import ConfigError, HardwareState, RobotConfig, Simulator
from ulna_core.errors import unknown
from ulna_core.geometry import Array, Pose
from ulna_core.scene import SceneBox
from ulna_core.scene_file import load_scene
from ulna_core.servo_model import AUTO, with_servo
from ulna_sim.physics import Physics
from ulna_sim.plants import ServoPlant, TorquePlant
from ulna_sim.spec import TIMESTEP
from ulna_sim.world import World

PLANTS: dict[str, type[TorquePlant | ServoPlant]] = {"torque": TorquePlant, "servo": ServoPlant}
SERVO_BUS_PERIOD = 0.005
"""s between the goals that the servo plant is sent, as over a real arm's bus."""
_SHARED: WeakValueDictionary[str, Physics] = WeakValueDictionary()
"""By `world`, for as long as one of its simulators lives."""


class MujocoSimulator(Simulator):
    """`payload` is kilograms at the TCP that the plant carries and `robot` does not know of.

    Simulators of one process that name the same `world` share it, each at its `place` among the
    scene's `robots`. They must all be stepped in turn, and a reset of one resets them all.
    """

    period = TIMESTEP

    def __init__(
        self,
        robot: RobotConfig,
        plant: str = "torque",
        scene: str = "empty",
        payload: float = 0.0,
        world: str = "",
        place: str = "",
        servo: str = AUTO,
        imperfect: bool = False,
    ) -> None:
        if imperfect and plant != "servo":
            raise ConfigError("imperfect:=true needs plant:=servo")
        robot = with_servo(robot, servo, imperfect)
        super().__init__(robot)
        if plant not in PLANTS:
            raise ConfigError(unknown("plant", plant, PLANTS))
        loaded = robot.with_payload(payload) if payload else robot
        physics = _SHARED.get(world) or Physics(loaded, load_scene(scene, robot))
        if world:
            _SHARED[world] = physics
        self.world, self._place = World(loaded, physics, place), place
        self.plant = PLANTS[plant](self.world)
        if isinstance(self.plant, ServoPlant):
            self.command_interface, self.stiffness = "position", self.plant.stiffness.copy()
            self.steps_a_tick = round(SERVO_BUS_PERIOD / TIMESTEP)
        else:
            self.command_interface = "effort"
        self._active = False
        self._resets = 0
        drawn = ("stiffness", "max_drive", "slew") if isinstance(self.plant, ServoPlant) else ()
        self._nominal = {name: getattr(self.plant, name).copy() for name in drawn}
        physics.after_reset.append(self._restart)

    def activate(self) -> None:
        """Power the joints where they are."""
        self._active = True
        self.plant.hold()

    def read(self) -> HardwareState:
        """Return the joints as the plant's sensors give them."""
        world = self.world
        return HardwareState(
            self.plant.position(), world.velocity, world.effort, world.time, resets=self._resets
        )

    def write(self, command: Array) -> None:
        """Send efforts in N m, or a servo plant's goals in rad."""
        self.plant.command(command)

    def deactivate(self) -> None:
        """Release the joints."""
        self._active = False
        self.plant.release()

    def step(self) -> None:
        """Advance by `TIMESTEP`."""
        self.plant.step()

    def reset(self, position: Array | None = None) -> None:
        """Put the scene back, and the robot at rest at `position` in rad, or at home."""
        self.world.reset(position)

    def seed(self, seed: int) -> None:
        """Have the resets to come draw the scene's start."""
        self.world.seed(seed)

    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        """Push a link or a loose object, in N and N m, for `duration` seconds."""
        self.world.push(link, force, torque, duration)

    def locate(self, other: Simulator) -> tuple[str, Pose] | None:
        """Return the name and base, in this one's base frame, of a robot in the same world."""
        physics = self.world.physics
        if not isinstance(other, MujocoSimulator) or other.world.physics is not physics:
            return None
        places = physics.scene.settings.robots
        return other._place, places[self._place].pose.inverse() @ places[other._place].pose

    def scene(self) -> list[SceneBox]:
        """Return the shapes around the robot."""
        return self.world.boxes()

    def _restart(self) -> None:
        physics, plant = self.world.physics, self.plant
        spread = physics.scene.settings.spread.servo
        widths = np.array([[spread.stiffness], [spread.torque], [spread.speed]])
        if physics.random and widths.any() and self._nominal:
            scale = 1 + widths * physics.random.uniform(-1, 1, (3, self.robot.dof))
            for name, factors in zip(self._nominal, scale, strict=True):
                getattr(plant, name)[:] = self._nominal[name] * factors
        self._resets += 1
        if self._active:
            plant.hold()
