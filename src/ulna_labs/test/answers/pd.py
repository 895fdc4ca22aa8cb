"""A reference answer to the lab `pd`."""

from ulna import Controller, JointCommand, Parameter
from ulna_core import CommandRefused, HardwareState, JointTarget, Target
from ulna_core.geometry import Array


class PD(Controller):
    """A spring and a damper on each joint."""

    kp = Parameter(20.0, 0, 60, "N m/rad")
    kd = Parameter(0.9, 0, 3, "N m s/rad")
    goal: Array | None = None

    def set_target(self, target: Target) -> None:
        """Take a new goal for the joints, in rad."""
        if not isinstance(target, JointTarget):
            raise CommandRefused("this controller takes joint targets")
        self.goal = target.position

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the command for the next `dt` seconds. Arrays have one entry for each joint."""
        if self.goal is None:
            self.goal = reference  # stay where the arm is, until a target comes
        return JointCommand(
            effort=self.kp * (self.goal - state.position) - self.kd * state.velocity
        )
