"""The command topics: each message becomes one call on `Commands`."""

from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from ulna_control.commands import Commands
from ulna_control.controllers.trajectory import Waypoint
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.messages import nanoseconds, xyz


def waypoints(message: JointTrajectory) -> list[Waypoint]:
    return [
        Waypoint(nanoseconds(p.time_from_start) / 1e9, tuple(p.positions), tuple(p.velocities))
        for p in message.points
    ]


def subscribe_commands(inbox: CommandInbox, commands: Commands, frame_prefix: str) -> None:
    def frame(message: PointStamped | PoseStamped) -> str:
        return str(message.header.frame_id).removeprefix(frame_prefix)

    def target_pose(message: PoseStamped) -> str:
        turn = message.pose.orientation
        quaternion = (turn.x, turn.y, turn.z, turn.w)
        return commands.target_pose(xyz(message.pose.position), quaternion, frame(message))

    inbox.subscribe(
        JointState, "target_joints", lambda m: commands.target_joints(m.name, m.position)
    )
    inbox.subscribe(
        PointStamped, "target_point", lambda m: commands.target_pose(xyz(m.point), None, frame(m))
    )
    inbox.subscribe(PoseStamped, "target_pose", target_pose)
    inbox.subscribe(
        JointState,
        "override_joints",
        lambda m: commands.override(m.header.frame_id, m.name, m.position),
    )
    inbox.subscribe(
        JointTrajectory,
        "joint_trajectory_controller/joint_trajectory",
        lambda m: commands.trajectory(m.joint_names, waypoints(m)),
    )
    inbox.subscribe(
        Float64MultiArray,
        "forward_position_controller/commands",
        lambda m: commands.forward_positions(m.data),
    )
    inbox.subscribe(
        Float64MultiArray,
        "forward_effort_controller/commands",
        lambda m: commands.forward_efforts(m.data),
    )
