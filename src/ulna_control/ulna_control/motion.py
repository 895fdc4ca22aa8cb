"""What the robot is doing now: one controller at a time, and the hold that it falls back to."""

import math
from collections.abc import Callable

from ulna_control.controllers.custom import Custom
from ulna_control.controllers.goal import JointGoal
from ulna_control.controllers.task import TaskGoal
from ulna_control.drive import Drive
from ulna_core import Controller, HardwareState, JointTarget, PoseTarget, RobotConfig
from ulna_core.geometry import Array, Pose
from ulna_core.model import Model


class Motion:
    """`source` names what started the controller: a topic, a service, a mode or `hold`."""

    def __init__(
        self, robot: RobotConfig, model: Model, drive: Drive, state: Callable[[], HardwareState]
    ) -> None:
        self._robot, self._model, self._drive, self._state = robot, model, drive, state
        self.hold(compensated=True)

    def start(
        self, controller: Controller, source: str, compensated: bool, life: float = math.inf
    ) -> None:
        """Run a controller. After `life` seconds it gives way to a hold."""
        self.controller, self.source, self.compensated = controller, source, compensated
        self._life = life

    def hold(self, compensated: bool, source: str = "hold") -> None:
        goal = self._drive.hold_goal(self._state(), compensated)
        self.start(JointGoal(self._robot, goal), source, compensated)

    def standing_goal(self) -> Array:
        """Where each joint should go if the next command does not name it."""
        if isinstance(self.controller, JointGoal):
            return self.controller.standing_goal(self._drive.limiter.reference)
        if isinstance(self.controller, Custom) and isinstance(self.controller.target, JointTarget):
            return self.controller.target.position.copy()
        return self._drive.hold_goal(self._state(), self.compensated)

    def tcp_goal(self) -> Pose:
        """Where the TCP is being sent."""
        controller, reference = self.controller, self._drive.limiter.reference
        target = controller.target if isinstance(controller, TaskGoal | Custom) else None
        if isinstance(target, JointTarget):
            return self._model.pose(target.position)
        if not isinstance(target, PoseTarget):
            return self._model.pose(
                controller.goal if isinstance(controller, JointGoal) else reference
            )
        position, rotation = target.position, target.rotation
        return Pose(
            position, self._model.pose(reference).rotation if rotation is None else rotation
        )

    def update(self, state: HardwareState, elapsed: float, dt: float) -> None:
        """Command the next `dt` seconds. `elapsed` is the true time since the last update."""
        self._life -= elapsed
        if self._life < 0:
            self.hold(compensated=True)
        command = self.controller.update(state, self._drive.limiter.reference, dt)
        self._drive.send(state, command, self.compensated, dt)
