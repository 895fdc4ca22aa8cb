"""The way to the rest pose, and whether a robot can be released where it is."""

import math

import numpy as np

from ulna_control.controllers.trajectory import Trajectory
from ulna_control.drive import STILL_SPEED
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array

PARK_SPEED = 1.0
"""rad/s at the peak."""
PARKED_WITHIN = 0.15
"""rad from the rest pose. A real arm may touch the table a little early."""
LEAST_GAIN, PATIENCE = 0.002, 2.0
"""Parking goes on for as long as the arm comes so many rad nearer in so many seconds."""


class Parking:
    """One move to the rest pose. The gripper keeps its goal, and so whatever it holds."""

    def __init__(self, robot: RobotConfig, rest: Array, start: Array, standing_goal: Array) -> None:
        self._parked = np.arange(robot.dof) != robot.gripper_index
        self.goal = np.where(self._parked, rest, standing_goal)
        self.move = Trajectory.ease(robot, start, self.goal, PARK_SPEED)
        self._nearest, self._gained_at = math.inf, 0.0

    def gains(self, state: HardwareState) -> bool:
        """Return whether the arm has lately come nearer to the rest pose."""
        distance = np.abs(state.position - self.goal)[self._parked].sum()
        now = self.move.overdue  # unlike the state's time, it leaves out a stall of the loop
        if distance < self._nearest - LEAST_GAIN:
            self._nearest, self._gained_at = distance, now
        return now - self._gained_at < PATIENCE


def is_parked(robot: RobotConfig, rest: Array, state: HardwareState) -> bool:
    """Return whether the arm is still, and near enough to `rest` to be released."""
    near = np.abs(state.position - rest) < PARKED_WITHIN
    resting = near & (np.abs(state.velocity) < STILL_SPEED)
    if robot.gripper_index is not None:
        resting[robot.gripper_index] = True
    return bool(resting.all())
