"""A reference answer to the lab `pd`."""

from ulna import JointCommand, Parameter
from ulna_labs import JointController


class PD(JointController):
    kp = Parameter(20.0, 0, 60, "N m/rad")
    kd = Parameter(0.9, 0, 3, "N m s/rad")

    def command(self, state, reference, goal, dt):
        return JointCommand(effort=self.kp * (goal - state.position) - self.kd * state.velocity)
