"""The commands that move the robot, one method a topic.

Each either takes effect whole and returns how it was clamped ("" if it was not), or raises
`CommandRefused` and leaves the last good target in force.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ulna_client import Command
from ulna_control import planning, reach, targets
from ulna_control.controllers.custom import Custom
from ulna_control.controllers.goal import JointGoal
from ulna_control.controllers.task import TaskGoal
from ulna_control.controllers.torque import ForwardEffort
from ulna_control.controllers.trajectory import Trajectory, Waypoint
from ulna_control.laws.bounded_task import BoundedTaskLaw
from ulna_control.limiter import BadCommand
from ulna_control.manager import Manager
from ulna_control.targets import Rows
from ulna_core import CommandRefused, Controller, JointTarget, Target
from ulna_core.answers import not_served
from ulna_core.geometry import Array, Vector
from ulna_core.modes import Space

EFFORT_LIFE = 0.2
OVERRIDE_LIFE = 0.2
REPEAT_WITHIN = 1.5
"""s. `ros2 topic pub` sends its message again every second."""


@dataclass(eq=False)
class _Sent:
    """A trajectory as it was asked for, and what became of it."""

    request: tuple[Array, ...]
    move: Trajectory
    clamped: str
    repeated_at: float = -math.inf


class Commands:
    """The targets that one manager takes."""

    def __init__(self, manager: Manager) -> None:
        self._manager, self._robot, self._motion = manager, manager.robot, manager.motion
        self._limiter = manager.drive.limiter
        self._task_law = BoundedTaskLaw(self._robot, manager.model) if self._robot.tcp else None
        self._sent: list[_Sent] = []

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
                rows = command.times, command.points, command.velocities, command.accelerations
                return self.follow(names, *rows, delay=command.delay or 0.0)
            case "line" | "arc":
                via = (command.via or ()) if command.op == "arc" else None
                position, frame = command.position or (), command.frame or ""
                return self.move_along(position, via, command.orientation, command.speed, frame)
            case "poses":
                return self.move_through(names, command.points or (), command.speed)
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
        """Send the named joints to `positions`, in rad."""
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
        return self._obstructed(values.over(self._motion.standing_goal()), values.clamped)

    def target_pose(
        self, position: Vector, quaternion: Vector | None = None, frame: str = ""
    ) -> str:
        """Send the TCP to a position in metres and, if it is given, an orientation."""
        self._manager.require_free()
        target, clamped = targets.pose_target(self._robot, position, quaternion, frame)
        if self._manager.mode.space is Space.CUSTOM:
            self._to_custom(target)
            return clamped
        self._require(Space.TASK)
        assert self._task_law is not None  # only a robot with a TCP offers task modes
        goal, manager = self._motion.standing_goal(), self._manager
        cause = reach.shortfall(self._robot, manager.model, manager.guard, target, goal)
        move = TaskGoal(self._robot, self._task_law, self._limiter, target, goal)
        self._start(move, "target_point" if quaternion is None else "target_pose")
        return _joined(clamped, cause and f"clamped: {cause}")

    def forward_positions(self, positions: Vector) -> str:
        """Send every joint to its position, in rad."""
        return self.target_joints(self._robot.names, positions, "forward_position_controller")

    def forward_efforts(self, efforts: Vector) -> str:
        """Apply a torque in N m to every joint, for the next 0.2 s."""
        self._manager.require_free()
        self._require(Space.EFFORT)
        effort = self._robot.match_all(self._robot.names, efforts)
        push = ForwardEffort(self._robot, effort)
        self._motion.start(push, "forward_effort_controller", True, EFFORT_LIFE)
        within = (np.abs(effort) <= self._robot.max_torque).all()
        return "" if within else "clamped to the torque limits"

    def trajectory(
        self, names: Sequence[str], points: Sequence[Waypoint], *, may_be_repeat: bool = True
    ) -> str:
        """As `follow`, from a list of points."""
        times, positions = [p.time for p in points], [p.positions for p in points]
        rates = [p.velocities for p in points], [p.accelerations for p in points]
        return self.follow(names, times, positions, *rates, may_be_repeat=may_be_repeat)

    def follow(
        self,
        names: Sequence[str],
        times: Vector | None,
        points: Rows | None,
        velocities: Rows | None = None,
        accelerations: Rows | None = None,
        *,
        delay: float = 0.0,
        may_be_repeat: bool = True,
    ) -> str:
        """Start a trajectory from the present reference, `delay` s from now. No points is a hold.

        Joints that it does not name keep to the trajectory that they are on.
        """
        self._manager.require_free()
        self._require(Space.JOINT)
        if points is None or times is None or not len(points):
            self._manager.hold()
            return ""
        robot, running = self._robot, self._motion.controller
        joints, positions, clamped = targets.waypoint_table(robot, self._limiter, names, points)
        seconds = targets.waypoint_times(times, len(points))
        speeds, changes = (
            targets.waypoint_velocities(robot, names, rates, len(points))
            for rates in (velocities, accelerations)
        )
        request = (
            np.array(joints, float),
            np.array(points[0]),
            seconds,
            positions - positions[0],
            speeds,
            changes,
        )
        if may_be_repeat and not delay and (sent := self._repeated(request)):
            return sent.clamped
        spline, slowed = planning.joined_spline(
            robot, self._limiter, joints, seconds, positions, speeds, changes, delay
        )
        move = Trajectory(robot, joints, spline, self._motion.standing_goal())
        if isinstance(running, Trajectory):
            move.keep_running(running)
        self._start(move, "joint_trajectory_controller")
        clamped = self._obstructed(move.goal, clamped or slowed)
        self._sent = [s for s in self._sent if s.move in move.others] + [
            _Sent(request, move, clamped)
        ]
        return clamped

    def move_along(
        self,
        position: Vector,
        via: Vector | None = None,
        quaternion: Vector | None = None,
        speed: float | None = None,
        frame: str = "",
    ) -> str:
        """Move the TCP on a line, or on an arc through `via`, at `speed` m/s, in any mode."""
        self._manager.require_free()
        robot, standing = self._robot, self._motion.standing_goal()
        if robot.tcp is None:
            raise CommandRefused(f"{robot.name} has no TCP")
        end, clamped = targets.pose_target(robot, position, quaternion, frame)
        middle = None if via is None else targets.pose_target(robot, via, None, frame)[0].position
        spline, slowed = planning.tcp_spline(self._manager, standing, end, middle, speed)
        move = Trajectory(robot, robot.arm, spline, standing)
        self._start(move, "target_line" if via is None else "target_arc")
        return _joined(clamped, slowed)

    def move_through(self, names: Sequence[str], poses: Rows, speed: float | None = None) -> str:
        """Ease to each of `poses` in turn, at up to `speed` rad/s, in any mode."""
        self._manager.require_free()
        standing = self._motion.standing_goal()
        move, clamped = planning.tour(self._manager, standing, names, poses, speed)
        self._start(move, "target_joint_poses")
        return clamped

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
        return self._obstructed(goal.goal, values.clamped)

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

    def _obstructed(self, goal: Array, clamped: str) -> str:
        cause = reach.obstruction(self._manager.guard, goal)
        return _joined(clamped, cause and f"clamped: {cause}")

    def _repeated(self, request: tuple[Array, ...]) -> _Sent | None:
        """The running trajectory of which this is a copy. Restarting it would never arrive.

        Copies that began while it ran go on being ignored until they pause; a later one plays.
        """
        now = self._manager.state.time
        for sent in self._sent:
            fresh = not sent.move.finished or now - sent.repeated_at <= REPEAT_WITHIN
            same = (a.tobytes() == b.tobytes() for a, b in zip(request, sent.request, strict=True))
            if fresh and self._motion.runs(sent.move) and all(same):
                sent.repeated_at = now
                return sent
        return None


def _joined(*reasons: str) -> str:
    return "; ".join(filter(None, reasons))
