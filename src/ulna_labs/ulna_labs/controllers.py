"""What the labs' controllers share, so that a student's file holds only the control law."""

from abc import abstractmethod

from ulna_core import (
    CommandRefused,
    Controller,
    HardwareState,
    JointCommand,
    JointTarget,
    PoseTarget,
    RobotConfig,
    Target,
)
from ulna_core.geometry import Array
from ulna_core.model import Model


class GoalController(Controller):
    """Gives `command` the newest target as its goal. Until one comes, the goal is to stay put."""

    def __init__(self, robot: RobotConfig) -> None:
        super().__init__(robot)
        self.model = Model(robot)
        self._goal: Array | None = None

    @abstractmethod
    def command(
        self, state: HardwareState, reference: Array, goal: Array, dt: float
    ) -> JointCommand:
        """Return the command for the next `dt` seconds. The rest is as in `Controller.update`."""

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return what `command` asks for."""
        if self._goal is None:
            self._goal = self._goal_at(reference)
        return self.command(state, reference, self._goal, dt)

    @abstractmethod
    def _goal_at(self, position: Array) -> Array: ...


class JointController(GoalController):
    """Its goal is a position for each joint, (dof,) in rad."""

    def set_target(self, target: Target) -> None:
        """Take a joint target."""
        if not isinstance(target, JointTarget):
            raise CommandRefused("this controller takes joint targets")
        self._goal = target.position

    def _goal_at(self, position: Array) -> Array:
        return position.copy()


class TcpController(GoalController):
    """Its goal is a position for the TCP, (3,) in metres."""

    def set_target(self, target: Target) -> None:
        """Take a TCP target, without its orientation."""
        if not isinstance(target, PoseTarget):
            raise CommandRefused("this controller takes TCP targets")
        self._goal = target.position

    def _goal_at(self, position: Array) -> Array:
        return self.model.pose(position).position
