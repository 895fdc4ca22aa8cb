"""The command topics: each message becomes one `Command`."""

from functools import partial

from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from ulna_client import Command
from ulna_core.answers import TARGETS
from ulna_core.ros import moves
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.messages import nanoseconds, numbers


def trajectory(message: JointTrajectory) -> Command:
    """Return a trajectory message as a command."""
    return Command(
        "trajectory",
        names=message.joint_names,
        times=[nanoseconds(point.time_from_start) / 1e9 for point in message.points],
        points=[point.positions for point in message.points],
        velocities=[point.velocities for point in message.points],
    )


def subscribe_commands(inbox: CommandInbox, frame_prefix: str) -> None:
    """Subscribe to each command topic. A frame may be named with or without `frame_prefix`."""

    def point(message: PointStamped) -> Command:
        frame = message.header.frame_id.removeprefix(frame_prefix)
        return Command("tcp", position=numbers(message.point), frame=frame)

    def pose(message: PoseStamped) -> Command:
        position, turn = numbers(message.pose.position), numbers(message.pose.orientation)
        frame = message.header.frame_id.removeprefix(frame_prefix)
        return Command("tcp", position=position, orientation=turn, frame=frame)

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
        read = partial(moves.path_command, op, frame_prefix)
        inbox.subscribe(MultiDOFJointTrajectory, TARGETS[op], read)
    inbox.subscribe(JointTrajectory, TARGETS["poses"], moves.poses_command)
    inbox.subscribe(JointTrajectory, TARGETS["trajectory"], trajectory)
    inbox.subscribe(
        Float64MultiArray, TARGETS["positions"], lambda m: Command("positions", positions=m.data)
    )
    inbox.subscribe(
        Float64MultiArray, TARGETS["efforts"], lambda m: Command("efforts", efforts=m.data)
    )
