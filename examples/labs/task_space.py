"""Lab 3: moving the TCP along a line, with the Jacobian.

ulna sim controller:=examples/labs/task_space.py:TaskSpace viewer:=true
ulna grade examples/labs/task_space.py --lab task_space
"""

import numpy as np

from ulna import JointCommand, Parameter
from ulna_core import HardwareState
from ulna_core.geometry import Array
from ulna_labs import TcpController


class TaskSpace(TcpController):
    """Integrates the joint velocity that takes the TCP towards its goal."""

    gain = Parameter(4.0, 0, 20, "1/s")
    damping = Parameter(0.02, 0, 0.3, "m")

    def command(
        self, state: HardwareState, reference: Array, goal: Array, dt: float
    ) -> JointCommand:
        """Return the joints' positions `dt` seconds on from `reference`, their last command."""
        wanted = self.gain * (goal - self.model.pose(reference).position)  # m/s, (3,)
        jacobian = self.model.jacobian(reference)[:3]  # m/rad, (3, dof)
        # TODO: the transpose only points roughly the right way. Solve for the joint velocity
        # that gives `wanted`, by damped least squares. np.linalg.solve and np.eye will do.
        velocity = np.transpose(jacobian) @ wanted
        return JointCommand(position=reference + velocity * dt, velocity=velocity)
