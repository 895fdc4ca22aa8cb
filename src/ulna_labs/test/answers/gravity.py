"""A reference answer to the lab `gravity`."""

from ulna import JointCommand, Parameter
from ulna_labs import JointController


class Gravity(JointController):
    kp = Parameter(8.0, 0, 60, "N m/rad")
    kd = Parameter(0.3, 0, 3, "N m s/rad")

    def command(self, state, reference, goal, dt):
        torque = self.kp * (goal - state.position) - self.kd * state.velocity
        return JointCommand(effort=torque + self.model.gravity(state.position))
