"""Lab 4: real servos take positions, and sag under a load that no model knows.

ulna sim controller:=examples/labs/sim_to_real.py:SimToReal viewer:=true plant:=servo payload:=0.1
ulna grade examples/labs/sim_to_real.py --lab sim_to_real
"""

import numpy as np

from ulna import Controller, JointCommand, Parameter
from ulna_core import CommandRefused, HardwareState, JointTarget, RobotConfig, Target
from ulna_core.geometry import Array


class SimToReal(Controller):
    """Takes position servos to a goal, whatever they carry."""

    rate = Parameter(4.0, 0, 50, "1/s")
    ki = Parameter(2.0, 0, 50, "1/s")
    goal: Array | None = None
    eased: Array | None = None

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.correction = np.zeros(robot.dof)  # rad

    def set_target(self, target: Target) -> None:
        """Take a new goal for the joints, in rad."""
        if not isinstance(target, JointTarget):
            raise CommandRefused("this controller takes joint targets")
        self.goal = target.position

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the command for the next `dt` seconds. Arrays have one entry for each joint."""
        if self.goal is None:
            self.goal = reference  # stay where the arm is, until a target comes
        if self.eased is None:
            self.eased = reference
        # TODO: servos refuse a torque, so return a position. They overshoot a jump, so move
        # self.eased towards the goal at self.rate. Then learn self.correction from the error
        # that remains, but not while the arm is still on its way.
        return JointCommand(effort=20 * (self.goal - state.position) - 0.9 * state.velocity)
