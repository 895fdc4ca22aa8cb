"""A reference answer to the lab `sim_to_real`."""

import numpy as np

from ulna import JointCommand, Parameter
from ulna_labs import JointController


class SimToReal(JointController):
    rate = Parameter(4.0, 0, 50, "1/s")
    ki = Parameter(2.0, 0, 50, "1/s")
    eased = None

    def command(self, state, reference, goal, dt):
        if self.eased is None:
            self.eased, self.correction = reference.copy(), np.zeros(self.robot.dof)
        self.eased += self.rate * (goal - self.eased) * dt
        arrived = np.abs(goal - self.eased) < 0.02
        self.correction += self.ki * arrived * (goal - state.position) * dt
        return JointCommand(position=self.eased + self.correction)
