"""Lab 2: gravity compensation, for an arm that is both soft and accurate.

ulna sim controller:=examples/labs/gravity.py:Gravity viewer:=true
ulna grade examples/labs/gravity.py --lab gravity
"""

from ulna import JointCommand, Parameter
from ulna_core import HardwareState
from ulna_core.geometry import Array
from ulna_labs import JointController


class Gravity(JointController):
    """A soft PD law, which should not have to carry the arm."""

    kp = Parameter(8.0, 0, 60, "N m/rad")
    kd = Parameter(0.3, 0, 3, "N m s/rad")

    def command(
        self, state: HardwareState, reference: Array, goal: Array, dt: float
    ) -> JointCommand:
        """Return the torques for the next `dt` seconds. Arrays have one entry for each joint."""
        torque = self.kp * (goal - state.position) - self.kd * state.velocity
        # TODO: add the torque that carries the arm's own weight. See self.model.gravity(q).
        return JointCommand(effort=torque)
