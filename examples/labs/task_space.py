"""Lab 3: moving the TCP along a line, with the Jacobian.

ulna sim controller:=examples/labs/task_space.py:TaskSpace viewer:=true
ulna grade examples/labs/task_space.py --lab task_space
"""

import numpy as np

from ulna import Controller, JointCommand, Parameter
from ulna_core import CommandRefused, HardwareState, PoseTarget, RobotConfig, Target
from ulna_core.geometry import Array
from ulna_core.model import Model


class TaskSpace(Controller):
    """Integrates the joint velocity that takes the TCP towards its goal."""

    gain = Parameter(4.0, 0, 20, "1/s")
    damping = Parameter(0.02, 0, 0.3, "m")
    goal: Array | None = None

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.model = Model(robot)

    def set_target(self, target: Target) -> None:
        """Take a new goal for the TCP, in metres."""
        if not isinstance(target, PoseTarget):
            raise CommandRefused("this controller takes TCP targets")
        self.goal = target.position

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the command for the next `dt` seconds. Arrays have one entry for each joint."""
        if self.goal is None:
            return JointCommand(position=reference)
        wanted = self.gain * (self.goal - self.model.pose(reference).position)  # m/s, (3,)
        jacobian = self.model.jacobian(reference)[:3]  # m/rad, (3, dof)
        # TODO: the transpose only points roughly the right way. Solve for the joint velocity
        # that gives `wanted`, by damped least squares. np.linalg.solve and np.eye will do.
        velocity = np.transpose(jacobian) @ wanted
        return JointCommand(position=reference + velocity * dt, velocity=velocity)
