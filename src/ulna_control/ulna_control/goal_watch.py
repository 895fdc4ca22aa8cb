"""Judging a running trajectory, or a gripper's move, for whoever is waiting on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from ulna_control.controllers.trajectory import Trajectory
from ulna_control.manager import Manager
from ulna_core import CommandRefused

GOAL_TOLERANCE = 0.03
"""rad, where the goal gives none."""
GOAL_TIME = 2.0
"""Seconds past the last point in which to arrive, where the goal gives none."""
GRIPPER_TOLERANCE = 0.015
"""The part of its range within which a gripper has arrived."""
STALL_TIME = 0.5
"""Seconds in which a gripper that is not stalled moves a fifth of that tolerance."""


class GoalOutcome(Enum):
    """How a goal ended."""

    ARRIVED = auto()
    INTERRUPTED = auto()
    OFF_PATH = auto()
    LATE = auto()
    STALLED = auto()


@dataclass(frozen=True)
class GoalWatch:
    """Tolerances are by joint name, in rad and rad/s."""

    manager: Manager
    move: Trajectory
    path_tolerance: Mapping[str, float]
    goal_tolerance: Mapping[str, float]
    goal_time: float = GOAL_TIME
    path_velocity_tolerance: Mapping[str, float] = field(default_factory=dict)
    goal_velocity_tolerance: Mapping[str, float] = field(default_factory=dict)

    @property
    def running(self) -> bool:
        """Whether the trajectory still drives the robot."""
        return self.manager.motion.runs(self.move)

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
        if not (breach := self._breach(due)):
            return (GoalOutcome.ARRIVED, "arrived") if due else None
        if due and move.overdue <= self.goal_time:
            return None
        manager.hold()
        return GoalOutcome.LATE if due else GoalOutcome.OFF_PATH, breach

    def _breach(self, due: bool) -> str:
        """The first tolerance that is exceeded now, in words."""
        state, move = self.manager.state, self.move
        positions, velocities = move.spline(math.inf if due else move.elapsed)[:2]
        near = self.goal_tolerance if due else self.path_tolerance
        steady = self.goal_velocity_tolerance if due else self.path_velocity_tolerance
        for index, position, velocity in zip(move.joints, positions, velocities, strict=True):
            name, usual = self.manager.robot.names[index], GOAL_TOLERANCE if due else math.inf
            slip = state.velocity[index] - (0.0 if due else velocity)
            for error, allowed, unit in (
                (state.position[index] - position, near.get(name, usual), "rad"),
                (slip, steady.get(name, math.inf), "rad/s"),
            ):
                if abs(error) > allowed:
                    return f"{name} is {abs(error):.3f} {unit} off, and {allowed:g} is allowed"
        return ""


class GripperWatch:
    """Follows the joint `index` to the target that it has just been given."""

    def __init__(self, manager: Manager, index: int) -> None:
        self._manager, self._index = manager, index
        self._target = manager.motion.standing_goal()[index]
        joint = manager.robot.joints[index]
        self._tolerance = GRIPPER_TOLERANCE * min(joint.upper - joint.lower, math.tau)
        self._moved_at, self._moved_to = manager.state.time, manager.state.position[index]

    def verdict(self) -> GoalOutcome | None:
        """Return None while it is on its way. Raises `CommandRefused` if the robot has stopped."""
        manager = self._manager
        manager.require_free()
        now, position = manager.state.time, manager.state.position[self._index]
        if manager.motion.standing_goal()[self._index] != self._target:
            return GoalOutcome.INTERRUPTED
        if abs(position - self._target) <= self._tolerance:
            return GoalOutcome.ARRIVED
        if abs(position - self._moved_to) > self._tolerance / 5:
            self._moved_at, self._moved_to = now, position
        return GoalOutcome.STALLED if now - self._moved_at > STALL_TIME else None
