"""A pose, drawn from the side in a terminal."""

import itertools

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

COLUMNS, ROWS = 56, 13


def side_view(robot: RobotConfig, pose: Array) -> str:
    """Return the arm as seen from its right, with an `O` for each joint that bends it."""
    model = Model(robot)
    tip, jacobian = model.pose(pose).position, model.jacobian(pose)
    bending = [index for index in robot.arm if abs(jacobian[4, index]) > 0.7]
    joints = [(tip + np.cross(jacobian[3:, i], jacobian[:3, i]))[[0, 2]] for i in bending]
    points = np.array([np.zeros(2), *joints, tip[[0, 2]]])
    points -= points.min(axis=0)
    width, height = np.maximum(points.max(axis=0), 1e-3)
    points *= min((COLUMNS - 1) / width / 2, (ROWS - 1) / height) * np.array([2, 1])
    grid = np.full((ROWS, COLUMNS), " ")
    for start, end in itertools.pairwise(points):
        columns, rows = np.rint(np.linspace(start, end, 100)).astype(int).T
        grid[rows, columns] = "#"
    for (column, row), mark in zip(
        np.rint(points).astype(int), f"B{'O' * len(joints)}V", strict=True
    ):
        grid[row, column] = mark
    lines = [text for row in grid[::-1] if (text := "".join(row).rstrip())]
    return "\n".join([*lines, "=" * COLUMNS, "B base, O joint, V fingertips"])
