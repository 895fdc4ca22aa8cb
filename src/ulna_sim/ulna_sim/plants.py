"""The two kinds of simulated joint: one that takes torque, and a position servo."""

import math
from collections import deque

import numpy as np

from ulna_core import ConfigError
from ulna_core.geometry import Array
from ulna_sim.servo_loop import ServoLoops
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
    """Position servos, each with the loop of `ServoLoops`. A goal reaches it after a delay.

    The public arrays are (dof,), and may be changed in place.
    """

    def __init__(self, world: World) -> None:
        robot, servo = world.robot, world.robot.servo
        if servo is None:
            raise ConfigError(f"plant:=servo needs a `servo` section in {robot.path}")
        self.world, self._noise, self._random = world, servo.noise, np.random.default_rng(0)
        self._parameters = np.zeros((6, robot.dof))
        self.stiffness, self.max_drive, self.back_emf = self._parameters[:3]
        self.stall_torque, self.slew, self.acceleration = self._parameters[3:]
        self.stiffness[:] = [servo.stiffness_of(name) for name in robot.names]
        self.max_drive[:], self.stall_torque[:] = robot.max_torque, servo.stall_torque
        self.slew[:], self.acceleration[:] = servo.slew, min(servo.acceleration, NO_RAMP)
        self.powered = np.zeros(robot.dof, dtype=bool)
        self.backlash = servo.backlash
        # Back-EMF acts only while the motor is driven, so it moves out of the joint.
        self.back_emf[:] = np.minimum(servo.back_emf, robot.per_joint("damping"))
        world.model.dof_damping[world.velocity_index] -= self.back_emf
        if servo.model:  # a stronger motor has more drive than the URDF's limit on torque
            full = self.stiffness * _FULL_DRIVE_ERROR
            self.max_drive[robot.arm] = np.maximum(self.max_drive, full)[robot.arm]
        self._resolution = 2 * math.pi / servo.steps_per_turn
        self._delay = round(servo.delay / TIMESTEP)
        self._start_here()

    def position(self) -> Array:
        """Return what the servos report, in rad."""
        dof = len(self._goal)
        return self._encoders(self._random.normal(0, self._noise, dof) if self._noise else None)

    def command(self, goal: Array) -> None:
        """Send the servos their goals, in rad."""
        self._goal: list[float] = goal.tolist()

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
        world = self.world
        self._on_the_way.append(self._goal)
        torque = self._loops.step(
            self._on_the_way.popleft(),
            world.position.tolist(),
            world.velocity.tolist(),
            self.powered.tolist(),
            self.backlash,
            self._parameters.tolist(),
        )
        world.step(torque)

    def _encoders(self, noise: Array | None = None) -> Array:
        links, powered = self.world.position.tolist(), self.powered.tolist()
        errors = [0.0] * len(links) if noise is None else noise.tolist()
        return np.array(self._loops.encoders(links, powered, self.backlash, errors))

    def _start_here(self, offset: Array | float = 0.0) -> None:
        self.command(np.rint(self.world.position / self._resolution) * self._resolution + offset)
        self._loops = ServoLoops(self._goal.copy(), self._resolution, TIMESTEP)
        self._on_the_way = deque([self._goal] * self._delay)
