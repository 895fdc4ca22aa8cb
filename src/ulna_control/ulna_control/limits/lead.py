"""The bound on how far the reference may run ahead of the measured joints."""

import numpy as np

from ulna_control.limits.base import Inequalities, Limit
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array

CLOSING_TIME = 0.03
"""s. The time constant with which the lead nears its bound."""
LONGEST_GAP = 0.04
"""s without state, after which the reference waits. A servo that is silent may be standing."""


class LeadLimit(Limit):
    """Keeps |reference - position| under `at_rest` + `lag` |velocity|, in rad and s.

    A joint that is held back then stores no long way to leap when it is freed. The gripper is
    exempt, since its lead is its grasp.
    """

    def __init__(self, robot: RobotConfig, at_rest: Array, lag: float) -> None:
        super().__init__(robot)
        self.at_rest, self.lag = at_rest, lag
        self._joints = [i for i in range(robot.dof) if i != robot.gripper_index]
        self._speeds = robot.max_speed.tolist()

    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities | None:
        """Return a row for each joint whose lead is near its bound, or for all if state is late."""
        if state.age > LONGEST_GAP:
            return Inequalities.standstill(len(reference), "waiting for the joints' state")
        lead, velocity = (reference - state.position).tolist(), state.velocity.tolist()
        at_rest, lag, near = self.at_rest.tolist(), self.lag + CLOSING_TIME, {}
        for i in self._joints:
            speed = (at_rest[i] + lag * abs(velocity[i]) - abs(lead[i])) / CLOSING_TIME
            if speed < self._speeds[i]:
                near[i] = max(speed, 0.0)
        if not near:
            return None
        rows = np.zeros((len(near), len(lead)))
        for row, joint in zip(rows, near, strict=True):
            row[joint] = 1.0 if lead[joint] > 0 else -1.0
        causes = [f"{self.robot.names[i]} does not follow" for i in near]
        return Inequalities(rows, np.array([*near.values()]), causes, [False] * len(near))
