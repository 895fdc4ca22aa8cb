"""Lab 2: gravity compensation, for an arm that is both soft and accurate.

ulna sim controller:=examples/labs/gravity.py:Gravity viewer:=true
ulna grade examples/labs/gravity.py --lab gravity
"""

from ulna import Controller, JointCommand, Parameter
from ulna_core import CommandRefused, HardwareState, JointTarget, RobotConfig, Target
from ulna_core.geometry import Array
from ulna_core.model import Model


class Gravity(Controller):
    """A soft PD law, which should not have to carry the arm."""

    kp = Parameter(8.0, 0, 60, "N m/rad")
    kd = Parameter(0.3, 0, 3, "N m s/rad")
    goal: Array | None = None

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.model = Model(robot)

    def set_target(self, target: Target) -> None:
        """Take a new goal for the joints, in rad."""
        if not isinstance(target, JointTarget):
            raise CommandRefused("this controller takes joint targets")
        self.goal = target.position

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the command for the next `dt` seconds. Arrays have one entry for each joint."""
        if self.goal is None:
            self.goal = reference  # stay where the arm is, until a target comes
        torque = self.kp * (self.goal - state.position) - self.kd * state.velocity
        # TODO: add the torque that carries the arm's own weight. See self.model.gravity(q).
        return JointCommand(effort=torque)
