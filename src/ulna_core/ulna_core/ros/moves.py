"""Lines, arcs and taught poses as stock messages, and back. docs/topics.md has the layouts."""

from geometry_msgs.msg import Transform, Twist
from trajectory_msgs.msg import (
    JointTrajectory,
    JointTrajectoryPoint,
    MultiDOFJointTrajectory,
    MultiDOFJointTrajectoryPoint,
)

from ulna_client import Command
from ulna_core.ros.messages import numbers, set_xyz


def path_message(command: Command) -> MultiDOFJointTrajectory:
    """Return a `line` as one point, or an `arc` as two. The last has the speed, as `linear.x`."""
    points = []
    for position in filter(None, (command.via, command.position)):
        points.append(MultiDOFJointTrajectoryPoint(transforms=[Transform()]))
        set_xyz(points[-1].transforms[0].translation, position)
    if command.orientation:
        turn = points[-1].transforms[0].rotation
        turn.x, turn.y, turn.z, turn.w = map(float, command.orientation)
    if command.speed is not None:
        points[-1].velocities = [Twist()]
        points[-1].velocities[0].linear.x = float(command.speed)
    kind = "pose" if command.orientation else "point"
    return MultiDOFJointTrajectory(joint_names=[kind], points=points)


def path_command(op: str, frame_prefix: str, message: MultiDOFJointTrajectory) -> Command:
    """Return the `line` or `arc` of a message. One with too few or many points has no position."""
    places = [transform for point in message.points for transform in point.transforms]
    if len(places) != (2 if op == "arc" else 1):
        return Command(op)
    speeds = [twist.linear.x for twist in message.points[-1].velocities]
    return Command(
        op,
        via=numbers(places[0].translation) if op == "arc" else None,
        position=numbers(places[-1].translation),
        orientation=numbers(places[-1].rotation) if "pose" in message.joint_names else None,
        speed=speeds[0] if speeds else None,
        frame=message.header.frame_id.removeprefix(frame_prefix),
    )


def poses_message(command: Command) -> JointTrajectory:
    """Return `poses` as points without times, whose velocities are the peak speed."""
    names = command.names or ()
    peak = [] if command.speed is None else [command.speed] * len(names)
    points = [JointTrajectoryPoint(positions=q, velocities=peak) for q in command.points or ()]
    return JointTrajectory(joint_names=names, points=points)


def poses_command(message: JointTrajectory) -> Command:
    """Return the `poses` of a message."""
    speed = min(message.points[0].velocities, default=None) if message.points else None
    points = [point.positions for point in message.points]
    return Command("poses", names=message.joint_names, points=points, speed=speed)
