"""A controller of your own: the arm sways, about wherever you send it.

    ulna sim controller:=examples/wave_controller.py:Wave

It asks for positions, so it runs unchanged on the torque simulation and on real servos.
"""

import math

from ulna_core import (
    CommandRefused,
    Controller,
    HardwareState,
    JointCommand,
    JointTarget,
    RobotConfig,
    Target,
)
from ulna_core.geometry import Array

AMPLITUDE = 0.4  # rad
FREQUENCY = 0.4  # Hz


class Wave(Controller):
    """Swings the first joint about its target."""

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.centre: Array | None = None
        self.time = 0.0

    def set_target(self, target: Target) -> None:
        """Take the joint positions to sway about, in rad."""
        if not isinstance(target, JointTarget):
            raise CommandRefused("Wave takes joint targets")
        self.centre = target.position

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the positions for the next `dt` seconds."""
        if self.centre is None:
            self.centre = reference  # start from where the arm is
        self.time += dt
        position = self.centre.copy()
        position[0] += AMPLITUDE * math.sin(2 * math.pi * FREQUENCY * self.time)
        return JointCommand(position=position)
