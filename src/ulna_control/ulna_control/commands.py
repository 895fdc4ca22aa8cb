"""The commands that move the robot, one method a topic.

Each either takes effect whole and returns how it was clamped ("" if it was not), or raises
`CommandRefused` and leaves the last good target in force.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ulna_client import Command
from ulna_client.easing import PEAK_SLOPE
from ulna_control import targets
from ulna_control.controllers.custom import Custom
from ulna_control.controllers.goal import JointGoal
from ulna_control.controllers.task import TaskGoal
from ulna_control.controllers.torque import ForwardEffort
from ulna_control.controllers.trajectory import Trajectory, Waypoint
from ulna_control.laws.bounded_task import BoundedTaskLaw
from ulna_control.laws.scaling import fits
from ulna_control.laws.spline import Spline
from ulna_control.limiter import BadCommand
from ulna_control.manager import Manager
from ulna_core import CommandRefused, Controller, JointTarget, Target
from ulna_core.answers import not_served
from ulna_core.geometry import Array, Vector
from ulna_core.modes import Space

EFFORT_LIFE = 0.2
OVERRIDE_LIFE = 0.2
REPEAT_WITHIN = 1.5
"""s. `ros2 topic pub` sends its message again every second."""


def waypoints(command: Command) -> list[Waypoint]:
    """Return the points of a `trajectory` command."""
    times, points = (() if rows is None else rows for rows in (command.times, command.points))
    speeds = [()] * len(points) if command.velocities is None else command.velocities
    rows: Any = zip(times, points, speeds, strict=True)
    return [Waypoint(time, tuple(q), tuple(v)) for time, q, v in rows]


class Commands:
    """The targets that one manager takes."""

    def __init__(self, manager: Manager) -> None:
        self._manager, self._robot, self._motion = manager, manager.robot, manager.motion
        self._limiter = manager.drive.limiter
        self._task_law = BoundedTaskLaw(self._robot, manager.model) if self._robot.tcp else None
        self._last_trajectory: tuple[object, Trajectory | None, str] = (None, None, "")
        self._repeated_at = -math.inf

    def carry_out(self, command: Command) -> str:
        """Do any command that is the manager's, and return its answer's reason."""
        manager, names, positions = self._manager, command.names or (), command.positions or ()
        match command.op:
            case "joints" if command.joints:
                return self.target_joints(list(command.joints), list(command.joints.values()))
            case "joints":
                return self.target_joints(names, positions)
            case "tcp":
                frame = command.frame or ""
                return self.target_pose(command.position or (), command.orientation, frame)
            case "trajectory":
                return self.trajectory(names, waypoints(command))
            case "positions":
                return self.forward_positions(positions)
            case "efforts":
                return self.forward_efforts(command.efforts or ())
            case "override":
                return self.override(command.owner or "", names, positions)
            case "home" | "hold" | "stop" | "enable" | "disable":
                return str(getattr(manager, command.op)())
            case "mode":
                manager.set_mode(command.name or "")
            case "parameter":
                manager.user_code.set(command.name or "", command.value or 0.0)
            case "gains":
                if isinstance(self._motion.controller, Custom):
                    self._motion.controller.require_gains()
                given = {key: getattr(command, key) for key in vars(manager.drive.gains)}
                changes = {key: gain for key, gain in given.items() if gain is not None}
                manager.drive.set_gains(replace(manager.drive.gains, **changes))
            case _:
                raise CommandRefused(not_served(command.op))
        return ""

    def target_joints(
        self, names: Sequence[str], positions: Vector, source: str = "target_joints"
    ) -> str:
        self._manager.require_free()
        values = targets.joint_values(self._robot, self._limiter, names, positions)
        space, running = self._manager.mode.space, self._motion.controller
        gripper_alone = list(values.positions) == [self._robot.gripper_index]
        if space is Space.CUSTOM:
            self._to_custom(JointTarget(values.over(self._motion.standing_goal())))
        elif (
            gripper_alone and space in (Space.TASK, Space.JOINT) and isinstance(running, JointGoal)
        ):
            running.set_gripper(*values.positions.values())
        else:
            self._require(Space.JOINT)
            self._start(JointGoal(self._robot, values.over(self._motion.standing_goal())), source)
        return values.clamped

    def target_pose(
        self, position: Vector, quaternion: Vector | None = None, frame: str = ""
    ) -> str:
        self._manager.require_free()
        target, clamped = targets.pose_target(self._robot, position, quaternion, frame)
        if self._manager.mode.space is Space.CUSTOM:
            self._to_custom(target)
            return clamped
        self._require(Space.TASK)
        assert self._task_law is not None  # only a robot with a TCP offers task modes
        move = TaskGoal(self._robot, self._task_law, target, self._motion.standing_goal())
        self._start(move, "target_point" if quaternion is None else "target_pose")
        return clamped

    def forward_positions(self, positions: Vector) -> str:
        return self.target_joints(self._robot.names, positions, "forward_position_controller")

    def forward_efforts(self, efforts: Vector) -> str:
        self._manager.require_free()
        self._require(Space.EFFORT)
        effort = self._robot.match_all(self._robot.names, efforts)
        push = ForwardEffort(self._robot, effort)
        self._motion.start(push, "forward_effort_controller", True, EFFORT_LIFE)
        return "" if fits(effort, self._robot.max_torque) else "clamped to the torque limits"

    def trajectory(
        self, names: Sequence[str], points: Sequence[Waypoint], *, may_be_repeat: bool = True
    ) -> str:
        """Start now, from the present reference. One without points is a hold."""
        self._manager.require_free()
        self._require(Space.JOINT)
        if not points:
            self._manager.hold()
            return ""
        request = (tuple(names), tuple(points))
        if not (may_be_repeat and self._repeats(request)):
            move, clamped = self._plan(names, points)
            self._start(move, "joint_trajectory_controller")
            self._last_trajectory, self._repeated_at = (request, move, clamped), -math.inf
        return self._last_trajectory[2]

    def override(self, owner: str, names: Sequence[str], positions: Vector) -> str:
        """Take over, or carry on doing so. With no joints, release."""
        if not len(names) and not len(positions):
            self._manager.hand_back(owner)
            return ""
        self._manager.require_override(owner)
        if not owner:
            raise CommandRefused("an override must name its owner in header.frame_id")
        values = targets.joint_values(self._robot, self._limiter, names, positions)
        self._manager.take_over(owner)
        goal = JointGoal(self._robot, values.over(self._motion.standing_goal()))
        self._motion.start(goal, "override", True, OVERRIDE_LIFE)
        return values.clamped

    def _require(self, space: Space) -> None:
        if self._manager.mode.space is not space:
            raise self._manager.modes.wrong_kind(self._manager.mode, space)

    def _start(self, controller: Controller, source: str) -> None:
        self._motion.start(controller, source, self._manager.mode.compensated)

    def _to_custom(self, target: Target) -> None:
        custom = self._manager.custom()
        try:
            custom.set_target(target)
        except BadCommand as error:
            self._manager.give_way(error)
            raise CommandRefused(self._manager.last_refusal) from None
        self._start(custom, "custom")

    def _repeats(self, request: object) -> bool:
        """Whether this is the running trajectory, sent again. Restarting it would never arrive.

        Copies that began while it ran go on being ignored until they pause; a later one plays.
        """
        last, move, _ = self._last_trajectory
        now = self._manager.state.time
        if request != last or move is None or move is not self._motion.controller:
            return False
        if move.overdue > 0 and now - self._repeated_at > REPEAT_WITHIN:
            return False
        self._repeated_at = now
        return True

    def _plan(self, names: Sequence[str], points: Sequence[Waypoint]) -> tuple[Trajectory, str]:
        robot = self._robot
        times, positions, velocities, clamped = targets.waypoint_table(
            robot, self._limiter, names, points
        )
        joints = [robot.index(name) for name in names]
        start = self._limiter.reference[joints]
        if times[0] == 0:  # a first point that is due at once is reached as soon as may be
            times = times + max(
                PEAK_SLOPE * (np.abs(positions[0] - start) / robot.max_speed[joints]).max(), 1e-3
            )
        # Joining faster than three times the first piece's slope would overshoot its point.
        steepest = 3 * (positions[0] - start) / times[0]
        joining = np.clip(
            self._reference_velocity()[joints], np.minimum(steepest, 0), np.maximum(steepest, 0)
        )
        times, positions = np.append(0.0, times), np.vstack((start, positions))
        velocities = np.vstack((joining, velocities))
        spline = Spline(times, positions, velocities)
        excess = (spline.peak_speed / robot.max_speed[joints]).max()
        if excess > 1 + 1e-6:  # left to the limiter, it would cut corners
            spline = Spline(times * excess, positions, velocities / excess)
            clamped = clamped or "slowed to the speed limits"
        return Trajectory(robot, joints, spline, self._motion.standing_goal()), clamped

    def _reference_velocity(self) -> Array:
        """That of the trajectory being replaced, so that the new one joins it smoothly."""
        velocity, running = np.zeros(self._robot.dof), self._motion.controller
        if isinstance(running, Trajectory):
            velocity[running.joints] = running.spline(running.elapsed)[1]
        return np.clip(velocity, -self._robot.max_speed, self._robot.max_speed)
