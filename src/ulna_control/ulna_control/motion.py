"""What the robot is doing now: one controller at a time, and the hold that it falls back to."""

import math
from collections.abc import Callable

import numpy as np

from ulna_control.controllers.custom import Custom
from ulna_control.controllers.goal import JointGoal
from ulna_control.controllers.hold import Hold
from ulna_control.controllers.task import TaskGoal
from ulna_control.controllers.trajectory import Trajectory
from ulna_control.drive import Drive
from ulna_core import Controller, HardwareState, JointCommand, JointTarget, PoseTarget, RobotConfig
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
        self._last_position: Array | None = None

    def hold(self, compensated: bool, source: str = "hold") -> None:
        """Brake, and stay."""
        self.start(Hold(self._robot, self._drive, self._state(), compensated), source, compensated)

    def runs(self, move: Trajectory) -> bool:
        """Return whether a trajectory still steers any joint."""
        running = self.controller
        return isinstance(running, Trajectory) and (move is running or move in running.others)

    @property
    def blocked(self) -> str:
        """What keeps the robot from its target, if anything."""
        limiter, stuck = self._drive.limiter, self._drive.stuck.name
        if isinstance(self.controller, Hold):
            return ""
        pressing = self.controller.pressing if isinstance(self.controller, TaskGoal) else ""
        return limiter.blocked or pressing or (stuck and f"{stuck} does not follow")

    def standing_goal(self) -> Array:
        """Where each joint should go if the next command does not name it."""
        if isinstance(self.controller, JointGoal):
            return self.controller.standing_goal(self._drive.limiter.stopping_point())
        if isinstance(self.controller, Custom) and isinstance(self.controller.target, JointTarget):
            return self.controller.target.position.copy()
        return self._drive.grasp()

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
        controller, drive, limiter = self.controller, self._drive, self._drive.limiter
        command = controller.update(state, limiter.reference, dt)
        if limiter.ramp.smooths and not isinstance(controller, JointGoal):
            command = self._with_velocity(command, dt)
        drive.send(state, command, self.compensated, dt)
        if isinstance(controller, Trajectory):
            # While it slides, only going on can bring it clear again.
            shortfall = (limiter.goal - limiter.reference) * (not limiter.sliding)
            controller.keep_pace(shortfall, bool(drive.stuck.name))

    def _with_velocity(self, command: JointCommand, dt: float) -> JointCommand:
        """Positions that a controller streams are a motion, not goals to brake for one by one."""
        last, self._last_position = self._last_position, command.position
        if last is None or command.position is None or command.velocity is not None:
            return command
        velocity = (command.position - last) / dt
        continuous = (np.abs(velocity) <= 1.01 * self._robot.max_speed).all()
        return JointCommand(command.position, velocity if continuous else None)
