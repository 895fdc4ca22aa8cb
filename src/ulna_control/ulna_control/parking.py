"""The way to the rest pose, and whether a robot can be released where it is."""

import numpy as np

from ulna_control.controllers.trajectory import Trajectory
from ulna_control.drive import STILL_SPEED
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array

PARK_SPEED = 1.0
"""rad/s at the peak."""
PARKED_WITHIN = 0.15
"""rad from the rest pose. A real arm may touch the table a little early."""
PARK_GRACE = 2.0
"""Seconds after the move's end in which the arm must have come to rest."""


def parking_move(robot: RobotConfig, rest: Array, start: Array, standing_goal: Array) -> Trajectory:
    """The gripper keeps its goal, and so whatever it holds."""
    goal = rest.copy()
    if robot.gripper_index is not None:
        goal[robot.gripper_index] = standing_goal[robot.gripper_index]
    return Trajectory.ease(robot, start, goal, PARK_SPEED)


def is_parked(robot: RobotConfig, rest: Array, state: HardwareState) -> bool:
    near = np.abs(state.position - rest) < PARKED_WITHIN
    resting = near & (np.abs(state.velocity) < STILL_SPEED)
    if robot.gripper_index is not None:
        resting[robot.gripper_index] = True
    return bool(resting.all())
