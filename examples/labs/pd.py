"""Lab 1: a PD law in joint space.

ulna sim controller:=examples/labs/pd.py:PD viewer:=true
ulna grade examples/labs/pd.py --lab pd
"""

from ulna import JointCommand, Parameter
from ulna_core import HardwareState
from ulna_core.geometry import Array
from ulna_labs import JointController


class PD(JointController):
    """A spring and a damper on each joint."""

    kp = Parameter(2.0, 0, 60, "N m/rad")
    kd = Parameter(0.0, 0, 3, "N m s/rad")

    def command(
        self, state: HardwareState, reference: Array, goal: Array, dt: float
    ) -> JointCommand:
        """Return the torques for the next `dt` seconds. Arrays have one entry for each joint."""
        # TODO: add the derivative term, from state.velocity. Then tune kp and kd.
        return JointCommand(effort=self.kp * (goal - state.position))
