"""Judging a running trajectory for whoever is waiting on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ulna_control.controllers.trajectory import Trajectory
from ulna_control.manager import Manager
from ulna_core import CommandRefused

GOAL_TOLERANCE = 0.03
"""rad, where the goal gives none."""
GOAL_TIME = 2.0
"""Seconds past the last point in which to arrive, where the goal gives none."""


class GoalOutcome(Enum):
    ARRIVED = auto()
    INTERRUPTED = auto()
    OFF_PATH = auto()
    LATE = auto()


@dataclass(frozen=True)
class GoalWatch:
    """Tolerances are by joint name, in radians."""

    manager: Manager
    move: Trajectory
    path_tolerance: Mapping[str, float]
    goal_tolerance: Mapping[str, float]
    goal_time: float = GOAL_TIME

    @property
    def running(self) -> bool:
        return self.manager.motion.controller is self.move

    def verdict(self) -> tuple[GoalOutcome, str] | None:
        """None while it is on its way. One that has failed is replaced by a hold."""
        manager, move = self.manager, self.move
        if not self.running:
            try:
                manager.require_free()
            except CommandRefused as refusal:
                return GoalOutcome.INTERRUPTED, str(refusal)
            return GoalOutcome.INTERRUPTED, f"replaced by {manager.motion.source}"
        due = move.overdue >= 0
        wanted = move.spline(move.elapsed)[0]
        for index, position in zip(move.joints, wanted, strict=True):
            name, error = manager.robot.names[index], abs(position - manager.state.position[index])
            allowed = self.goal_tolerance.get(name, GOAL_TOLERANCE)
            if not due:
                allowed = self.path_tolerance.get(name, error)
            if error <= allowed:
                continue
            if due and move.overdue <= self.goal_time:
                return None
            manager.hold()
            outcome = GoalOutcome.LATE if due else GoalOutcome.OFF_PATH
            return outcome, f"{name} is {error:.3f} rad off, and {allowed:g} is allowed"
        return (GoalOutcome.ARRIVED, "arrived") if due else None
