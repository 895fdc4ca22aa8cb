"""Lab 4: real servos take positions, and sag under a load that no model knows.

ulna sim controller:=examples/labs/sim_to_real.py:SimToReal viewer:=true plant:=servo payload:=0.1
ulna grade examples/labs/sim_to_real.py --lab sim_to_real
"""

import numpy as np

from ulna import JointCommand, Parameter
from ulna_core import HardwareState
from ulna_core.geometry import Array
from ulna_labs import JointController


class SimToReal(JointController):
    """Takes position servos to a goal, whatever they carry."""

    rate = Parameter(4.0, 0, 50, "1/s")
    ki = Parameter(2.0, 0, 50, "1/s")
    eased: Array | None = None

    def command(
        self, state: HardwareState, reference: Array, goal: Array, dt: float
    ) -> JointCommand:
        """Return the command for the next `dt` seconds. Arrays have one entry for each joint."""
        if self.eased is None:  # the first tick
            self.eased, self.correction = reference.copy(), np.zeros(self.robot.dof)  # rad
        # TODO: servos refuse a torque, so return a position. They overshoot a jump, so move
        # self.eased towards the goal at self.rate. Then learn self.correction from the error
        # that remains, but not while the arm is still on its way.
        return JointCommand(effort=20 * (goal - state.position) - 0.9 * state.velocity)
