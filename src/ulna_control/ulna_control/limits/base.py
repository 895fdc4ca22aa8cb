"""The contract of a limit, which the built-in ones and users' own share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array

SLIDE_WITHIN = 0.004
"""m. Further from an obstacle a move is only slowed, and so keeps its path."""


class Inequalities(NamedTuple):
    """G v <= h for n rows: `G` is (n, dof), `h` is (n,), and v is in rad/s."""

    G: Array
    h: Array
    causes: Sequence[str]
    """For each row, what the status says while that row blocks a move."""
    slides: Sequence[bool]
    """For each row, whether a move is turned along it. If not, it is slowed on its own path."""

    @classmethod
    def standstill(cls, dof: int, cause: str) -> "Inequalities":
        """Return the rows that let none of `dof` joints move. A move then waits on its path."""
        every_way = np.vstack((np.eye(dof), -np.eye(dof)))
        return cls(every_way, np.zeros(2 * dof), [cause] * 2 * dof, [False] * 2 * dof)


class Limit(ABC):
    """Bounds the velocity of the reference, under every controller and mode."""

    def __init__(self, robot: RobotConfig) -> None:
        self.robot = robot

    def restart(self, position: Array) -> None:
        """Forget the past: the reference has been put at `position`, in rad."""

    @abstractmethod
    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities | None:
        """Return the rows that hold for the next 8 ms or so, or None if there are none.

        `reference` is in rad, and `stopping_time` is the seconds in which it could come to rest.
        Standing still should satisfy every row.
        """
