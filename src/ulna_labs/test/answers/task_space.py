"""A reference answer to the lab `task_space`."""

import numpy as np

from ulna import JointCommand, Parameter
from ulna_labs import TcpController


class TaskSpace(TcpController):
    gain = Parameter(4.0, 0, 20, "1/s")
    damping = Parameter(0.02, 0, 0.3, "m")

    def command(self, state, reference, goal, dt):
        wanted = self.gain * (goal - self.model.pose(reference).position)
        jacobian = self.model.jacobian(reference)[:3]
        damped = jacobian @ jacobian.T + self.damping**2 * np.eye(3)
        velocity = jacobian.T @ np.linalg.solve(damped, wanted)
        return JointCommand(position=reference + velocity * dt, velocity=velocity)
