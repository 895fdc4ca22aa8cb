"""The command topics: each message becomes one `Command`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.clock import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from ulna_client import Command
from ulna_control.manager import Manager
from ulna_core.answers import TARGETS
from ulna_core.ros import moves
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.messages import nanoseconds, numbers
from ulna_core.ros.node import UlnaNode
from ulna_core.ros.trajectories import TrajectoryArrays


def trajectory(message: TrajectoryArrays) -> Command:
    """Return a trajectory message as a command."""
    return Command(
        "trajectory",
        names=message.joint_names,
        times=message.times,
        points=message.positions,
        velocities=message.velocities,
        accelerations=message.accelerations,
    )


def timed_trajectory(message: TrajectoryArrays, clock: Clock) -> Command:
    """As `trajectory`, but it starts at its stamp if that lies in the future."""
    delay = (nanoseconds(message.header.stamp) - clock.now().nanoseconds) / 1e9
    return replace(trajectory(message), delay=max(delay, 0.0))


def subscribe_targets(inbox: CommandInbox, node: UlnaNode, manager: Manager) -> None:
    """Subscribe to each command topic, with what TF and the node's parameters add."""
    timed = node.setting("trajectory_start_stamps", False, "a trajectory starts at its stamp")
    at_stamp = partial(timed_trajectory, clock=node.get_clock())
    read = at_stamp if timed else trajectory
    frames = None
    if find_spec("tf2_ros"):
        from ulna_control.ros.tf_frames import TfFrames

        frames = TfFrames(node, manager.robot.base)

    def in_base(command: Command) -> Command:
        known = (command.frame or "") in ("", "world", manager.robot.base)
        return command if known or frames is None else frames.to_base(command)

    _subscribe(inbox, node.frame_prefix, read, in_base)


def _subscribe(
    inbox: CommandInbox,
    frame_prefix: str,
    read_trajectory: Callable[[TrajectoryArrays], Command],
    in_base: Callable[[Command], Command],
) -> None:
    """A frame may be named with or without `frame_prefix`."""

    def point(message: PointStamped) -> Command:
        frame = message.header.frame_id.removeprefix(frame_prefix)
        return in_base(Command("tcp", position=numbers(message.point), frame=frame))

    def pose(message: PoseStamped) -> Command:
        position, turn = numbers(message.pose.position), numbers(message.pose.orientation)
        frame = message.header.frame_id.removeprefix(frame_prefix)
        return in_base(Command("tcp", position=position, orientation=turn, frame=frame))

    def path(op: str, message: MultiDOFJointTrajectory) -> Command:
        return in_base(moves.path_command(op, frame_prefix, message))

    def joints(message: JointState) -> Command:
        return Command("joints", names=message.name, positions=message.position)

    def override(message: JointState) -> Command:
        owner = message.header.frame_id
        return Command("override", owner=owner, names=message.name, positions=message.position)

    inbox.subscribe(JointState, TARGETS["joints"], joints)
    inbox.subscribe(PointStamped, TARGETS["tcp"], point)
    inbox.subscribe(PoseStamped, "target_pose", pose)
    inbox.subscribe(JointState, TARGETS["override"], override)
    for op in ("line", "arc"):
        inbox.subscribe(MultiDOFJointTrajectory, TARGETS[op], partial(path, op))
    inbox.subscribe(JointTrajectory, TARGETS["poses"], moves.poses_command)
    inbox.subscribe(
        JointTrajectory, TARGETS["trajectory"], read_trajectory, TrajectoryArrays.decode
    )
    inbox.subscribe(
        Float64MultiArray, TARGETS["positions"], lambda m: Command("positions", positions=m.data)
    )
    inbox.subscribe(
        Float64MultiArray, TARGETS["efforts"], lambda m: Command("efforts", efforts=m.data)
    )
