"""Players as controllers: `ulna sim robot:=ouro controller:=ulna_ouro.controllers:Roll`."""

import numpy as np

from ulna_core import Controller, HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array
from ulna_ouro.observation import Readings
from ulna_ouro.players import Player, find_player


class Playing(Controller):
    """A controller that takes its goals from a `Player`."""

    def __init__(self, robot: RobotConfig, player: Player) -> None:
        super().__init__(robot)
        self.player, self._time = player, 0.0

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the player's next goal, within each joint's reach in `dt` seconds."""
        goal = self.player.goal(self._time, Readings.from_readings(state.sensors))
        self._time += dt
        # The limiter would slow all joints to keep a move straight. Servos slew each on its own,
        # and policies learn that, so ask of each joint only what the limiter will let through.
        reach = self.robot.max_speed * dt
        return JointCommand(reference + np.clip(goal - reference, -reach, reach))


class Named(Playing):
    """Plays `motion`, which is any name or file that `ulna ouro run` takes, at `gain`."""

    motion: str
    gain = 1.0

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot, find_player(self.motion, self.gain))


class Wave(Named):
    """Crawls with the wave gait."""

    motion = "wave"


class Cobra(Named):
    """Raises the head and nods."""

    motion = "cobra"


class Bite(Named):
    """Catches the tail with the shipped policy."""

    motion = "bite"


class Roll(Named):
    """Bites, then rolls with the shipped policy."""

    motion = "roll"
