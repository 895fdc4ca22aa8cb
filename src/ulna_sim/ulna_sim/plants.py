"""The two kinds of simulated joint: one that takes torque, and a position servo."""

import math
from collections import deque

import numpy as np

from ulna_core import ConfigError
from ulna_core.geometry import Array
from ulna_sim.spec import TIMESTEP
from ulna_sim.world import World

_BRAKE_FREQUENCY = 40.0  # rad/s


class TorquePlant:
    """Gives the torque that it was last sent."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._inertia = world.model.dof_M0[world.velocity_index]
        self._torque = np.zeros(world.robot.dof)
        self._braked_at: Array | None = None

    def position(self) -> Array:
        return self.world.position

    def command(self, torque: Array) -> None:
        self._torque, self._braked_at = torque, None

    def hold(self) -> None:
        """Stay here until the next command, as a drive's own brake would."""
        self._braked_at = self.world.position

    def release(self) -> None:
        self.command(np.zeros(self.world.robot.dof))

    def step(self) -> None:
        world = self.world
        if self._braked_at is not None:
            spring = _BRAKE_FREQUENCY * (self._braked_at - world.position) - 2 * world.velocity
            weight = world.data.qfrc_bias[world.velocity_index]
            self._torque = weight + self._inertia * _BRAKE_FREQUENCY * spring
        world.step(self._torque)


class ServoPlant:
    """A proportional position loop around a DC motor, as in the STS3215.

        torque = clip(clip(stiffness (target - encoder), max_drive) - back_emf v, stall_torque)

    The goal arrives after a delay, the target follows it at a limited speed, and the encoder
    has steps. `stiffness`, `max_drive`, `slew` and `powered` are (dof,), and may be changed.
    """

    def __init__(self, world: World) -> None:
        robot = world.robot
        if robot.servo is None:
            raise ConfigError(f"plant:=servo needs a `servo` section in {robot.path}")
        self.world, self._servo = world, robot.servo
        self.stiffness = np.full(robot.dof, robot.servo.stiffness)
        self.max_drive = robot.max_torque.copy()
        self.slew = np.full(robot.dof, robot.servo.slew)
        self.powered = np.zeros(robot.dof, dtype=bool)
        # Back-EMF acts only while the motor is driven, so it moves out of the joint.
        self._back_emf = np.minimum(robot.servo.back_emf, robot.per_joint("damping"))
        world.model.dof_damping[world.velocity_index] -= self._back_emf
        self._resolution = 2 * math.pi / robot.servo.steps_per_turn
        self._delay = round(robot.servo.delay / TIMESTEP)
        self._target: Array
        self._on_the_way: deque[Array]
        self._start_here()

    def position(self) -> Array:
        steps: Array = np.rint(self.world.position / self._resolution)
        return steps * self._resolution

    def command(self, goal: Array) -> None:
        self._goal = goal

    def hold(self) -> None:
        """Switch on where the joints are, with the goals that carry their weight."""
        weight = self.world.data.qfrc_bias[self.world.velocity_index]
        self._start_here(weight / self.stiffness)
        self.powered[:] = True

    def release(self) -> None:
        self.powered[:] = False

    def step(self) -> None:
        self._on_the_way.append(self._goal)
        position = self.position()
        move = _clip(self._on_the_way.popleft() - self._target, self.slew * TIMESTEP)
        self._target = np.where(self.powered, self._target + move, position)
        drive = _clip(self.stiffness * (self._target - position), self.max_drive)
        torque = _clip(drive - self._back_emf * self.world.velocity, self._servo.stall_torque)
        self.world.step(torque * self.powered)

    def _start_here(self, offset: Array | float = 0.0) -> None:
        self._goal = self._target = self.position() + offset
        self._on_the_way = deque([self._goal] * self._delay)


def _clip(values: Array, bound: Array | float) -> Array:
    return np.minimum(np.maximum(values, -bound), bound)
