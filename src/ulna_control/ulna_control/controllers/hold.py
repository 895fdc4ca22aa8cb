"""Braking, and then staying."""

import numpy as np

from ulna_control.controllers.goal import JointGoal
from ulna_control.drive import STILL_SPEED, Drive
from ulna_core import HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array

LONGEST_COAST = 0.4
"""s. A joint that still moves after this is being pushed, and is not followed any further."""


class Hold(JointGoal):
    """Brakes. A joint that coasts past its goal takes the goal along, and so never runs back."""

    def __init__(
        self, robot: RobotConfig, drive: Drive, state: HardwareState, compensated: bool
    ) -> None:
        super().__init__(robot, drive.brake(state, compensated))
        velocity = state.velocity
        self._drive, self._time_left = drive, LONGEST_COAST
        self._coasting = np.sign(velocity) * (np.abs(velocity) > STILL_SPEED)
        if robot.gripper_index is not None:
            self._coasting[robot.gripper_index] = 0.0

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the goal."""
        if self._time_left > 0:
            self._coasting *= self._coasting * state.velocity > 0
            self._time_left = self._time_left - dt if self._coasting.any() else 0.0
            here = self._drive.carrying(state)
            self.goal = np.where(self._coasting * (here - self.goal) > 0, here, self.goal)
        return JointCommand(self.goal)
