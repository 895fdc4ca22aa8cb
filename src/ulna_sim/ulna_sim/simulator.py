"""The MuJoCo simulation behind the hardware contract."""

import numpy as np

from ulna_core import ConfigError, HardwareState, RobotConfig, Simulator
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_core.scene import SceneBox
from ulna_sim.plants import ServoPlant, TorquePlant
from ulna_sim.spec import TIMESTEP
from ulna_sim.world import World

PLANTS: dict[str, type[TorquePlant | ServoPlant]] = {"torque": TorquePlant, "servo": ServoPlant}


class MujocoSimulator(Simulator):
    """`payload` is kilograms at the TCP that the plant carries and `robot` does not know of."""

    period = TIMESTEP

    def __init__(
        self, robot: RobotConfig, plant: str = "torque", scene: str = "empty", payload: float = 0.0
    ) -> None:
        super().__init__(robot)
        if plant not in PLANTS:
            raise ConfigError(unknown("plant", plant, PLANTS))
        self.world = World(robot.with_payload(payload) if payload else robot, scene)
        self.plant = PLANTS[plant](self.world)
        if isinstance(self.plant, ServoPlant):
            self.command_interface, self.stiffness = "position", self.plant.stiffness.copy()
        else:
            self.command_interface = "effort"
        self._active = False
        self._resets = 0

    def activate(self) -> None:
        self._active = True
        self.plant.hold()

    def read(self) -> HardwareState:
        world = self.world
        return HardwareState(
            self.plant.position(), world.velocity, world.effort, world.time, resets=self._resets
        )

    def write(self, command: Array) -> None:
        self.plant.command(command)

    def deactivate(self) -> None:
        self._active = False
        self.plant.release()

    def step(self) -> None:
        self.plant.step()

    def reset(self, position: Array | None = None) -> None:
        self.world.reset(position)
        self._resets += 1
        if self._active:
            self.plant.hold()

    def seed(self, seed: int) -> None:
        """Have the resets to come draw the loose objects' places."""
        self.world.random = np.random.default_rng(seed)

    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        self.world.push(link, force, torque, duration)

    def scene(self) -> list[SceneBox]:
        return self.world.boxes()
