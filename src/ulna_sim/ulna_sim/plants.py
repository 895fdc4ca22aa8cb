"""The two kinds of simulated joint: one that takes torque, and a position servo."""

import math
from collections import deque

import numpy as np

from ulna_core import ConfigError
from ulna_core.geometry import Array
from ulna_sim.spec import TIMESTEP
from ulna_sim.world import World

_BRAKE_FREQUENCY = 40.0  # rad/s
_FULL_DRIVE_ERROR = 0.33  # rad, at which a servo's duty saturates
NO_RAMP = 1e6
"""rad/s², at which a servo's inner target has its speed within one step."""


class TorquePlant:
    """Gives the torque that it was last sent."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._inertia = world.model.dof_M0[world.velocity_index]
        self._torque = np.zeros(world.robot.dof)
        self._braked_at: Array | None = None

    def position(self) -> Array:
        """Return the joints' angles, in rad."""
        return self.world.position

    def command(self, torque: Array) -> None:
        """Set the torques, in N m."""
        self._torque, self._braked_at = torque, None

    def hold(self) -> None:
        """Stay here until the next command, as a drive's own brake would."""
        self._braked_at = self.world.position

    def release(self) -> None:
        """Give no torque."""
        self.command(np.zeros(self.world.robot.dof))

    def step(self) -> None:
        """Advance by one time step."""
        world = self.world
        if self._braked_at is not None:
            spring = _BRAKE_FREQUENCY * (self._braked_at - world.position) - 2 * world.velocity
            weight = world.data.qfrc_bias[world.velocity_index]
            self._torque = weight + self._inertia * _BRAKE_FREQUENCY * spring
        world.step(self._torque)


class ServoPlant:
    """A proportional position loop around a DC motor, as in the STS3215.

        torque = clip(clip(stiffness (target - encoder), max_drive) - back_emf v, stall_torque)

    The goal arrives after a delay, the target follows it at a limited speed and acceleration, and
    the encoder has steps. With backlash, the shaft takes up the play before it moves the link.
    The public arrays are (dof,), and may be changed.
    """

    def __init__(self, world: World) -> None:
        robot, servo = world.robot, world.robot.servo
        if servo is None:
            raise ConfigError(f"plant:=servo needs a `servo` section in {robot.path}")
        self.world, self._noise, self._random = world, servo.noise, np.random.default_rng(0)
        self.stiffness = np.array([servo.stiffness_of(name) for name in robot.names])
        self.max_drive = robot.max_torque.copy()
        self.stall_torque = np.full(robot.dof, servo.stall_torque)
        self.slew = np.full(robot.dof, servo.slew)
        self.acceleration = np.full(robot.dof, min(servo.acceleration, NO_RAMP))
        self.powered = np.zeros(robot.dof, dtype=bool)
        self.backlash = servo.backlash
        # Back-EMF acts only while the motor is driven, so it moves out of the joint.
        self.back_emf = np.minimum(servo.back_emf, robot.per_joint("damping"))
        world.model.dof_damping[world.velocity_index] -= self.back_emf
        if servo.model:  # a stronger motor has more drive than the URDF's limit on torque
            full = self.stiffness * _FULL_DRIVE_ERROR
            self.max_drive[robot.arm] = np.maximum(self.max_drive, full)[robot.arm]
        self._resolution = 2 * math.pi / servo.steps_per_turn
        self._delay = round(servo.delay / TIMESTEP)
        self._target: Array
        self._speed: Array
        self._on_the_way: deque[Array]
        self._start_here()

    def position(self) -> Array:
        """Return what the servos report, in rad."""
        if not self._noise:
            return self._encoder()
        return self._encoder(self._random.normal(0, self._noise, self._target.shape))

    def command(self, goal: Array) -> None:
        """Send the servos their goals, in rad."""
        self._goal = goal

    def hold(self) -> None:
        """Switch on where the joints are, with the goals that carry their weight."""
        weight = self.world.data.qfrc_bias[self.world.velocity_index]
        self._start_here(weight / self.stiffness)
        self.powered[:] = True

    def release(self) -> None:
        """Switch every servo off."""
        self.powered[:] = False

    def step(self) -> None:
        """Advance by one time step."""
        self._on_the_way.append(self._goal)
        position = self._encoder()
        self._ramp(self._on_the_way.popleft() - self._target)
        self._target = np.where(self.powered, self._target + self._speed * TIMESTEP, position)
        drive = _clip(self.stiffness * (self._target - position), self.max_drive)
        torque = _clip(drive - self.back_emf * self.world.velocity, self.stall_torque)
        self.world.step(torque * self.powered)

    def _ramp(self, gap: Array) -> None:
        """Bring the target's speed towards the highest from which it can still stop at the goal."""
        change, distance = self.acceleration * TIMESTEP, np.abs(gap)
        stoppable = np.sqrt(2 * self.acceleration * distance + change * change / 4) - change / 2
        wanted = np.copysign(np.minimum(np.minimum(stoppable, distance / TIMESTEP), self.slew), gap)
        self._speed = (self._speed + _clip(wanted - self._speed, change)) * self.powered

    def _encoder(self, noise: Array | float = 0.0) -> Array:
        shaft = self.world.position
        if self.backlash:
            shaft = shaft + _clip(self._target - shaft, self.backlash / 2) * self.powered
        steps: Array = np.rint((shaft + noise) / self._resolution)
        return steps * self._resolution

    def _start_here(self, offset: Array | float = 0.0) -> None:
        steps = np.rint(self.world.position / self._resolution)
        self._goal = self._target = steps * self._resolution + offset
        self._speed = np.zeros_like(steps)
        self._on_the_way = deque([self._goal] * self._delay)


def _clip(values: Array, bound: Array | float) -> Array:
    return np.minimum(np.maximum(values, -bound), bound)
