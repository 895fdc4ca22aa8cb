"""The commands that are topics, and their answers on `command_results`."""

import time
from collections.abc import Collection, Generator, Sequence
from typing import Any

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint, MultiDOFJointTrajectory

from ulna_client import Answer, Command
from ulna_core.answers import topic_of
from ulna_core.ros import messages, moves, qos
from ulna_core.ros.inbox import Inbox

ANSWER_TIMEOUT = 0.5
PLANNING_TIME = 5e-4
"""Seconds more for each point of a trajectory, which the manager checks before it answers."""
_TOPICS = {
    "joints": {"target_joints": JointState},
    "tcp": {"target_point": PointStamped, "target_pose": PoseStamped},
    "trajectory": {"joint_trajectory_controller/joint_trajectory": JointTrajectory},
    "line": {"target_line": MultiDOFJointTrajectory},
    "arc": {"target_arc": MultiDOFJointTrajectory},
    "poses": {"target_joint_poses": JointTrajectory},
    "push": {"sim/wrench": WrenchStamped},
}


class TargetPublishers:
    """The publishers that `ops` need."""

    def __init__(self, node: Node, prefix: str, ops: Collection[str]) -> None:
        self._node, self._results = node, f"{prefix}command_results"
        self._publishers = {
            topic: node.create_publisher(kind, prefix + topic, qos.COMMANDS)
            for op in ops
            for topic, kind in _TOPICS.get(op, {}).items()
        }
        self._inbox, self._answered = Inbox(node), bool(self._publishers)
        if self._answered:
            self._inbox.subscribe(DiagnosticStatus, self._results, self._hear)
        if "override" in ops:
            overrides = node.create_publisher(JointState, f"{prefix}override_joints", qos.STREAM)
            self._publishers["override_joints"] = overrides
        self._answers: dict[tuple[str, str], Answer | None] = {}
        self._stamp = 0

    def matched(self) -> bool:
        """Return whether DDS has found the manager's ends of the topics."""
        needed = [p for topic, p in self._publishers.items() if topic != "sim/wrench"]
        heard = not self._answered or self._node.count_publishers(self._results)
        return bool(heard) and all(publisher.get_subscription_count() for publisher in needed)

    def poll(self) -> None:
        """Take the answers that have come."""
        self._inbox.deliver()

    def send(self, command: Command) -> Generator[None, None, Answer]:
        """Publish a command. Advance the result after each `poll`, until it returns the answer."""
        message, topic = _message(command), topic_of(command)
        # The stamp is the command's name, so it must rise even while simulated time stands still.
        self._stamp = max(self._stamp + 1, self._node.get_clock().now().nanoseconds + 1)
        stamp = message.header.stamp = messages.stamp(self._stamp)
        key = (topic, f"{stamp.sec}.{stamp.nanosec:09d}")
        timeout = ANSWER_TIMEOUT + PLANNING_TIME * len(command.points or ())
        self._answers[key], deadline = None, time.monotonic() + timeout
        self._publishers[topic].publish(message)
        yield
        while self._answers[key] is None and time.monotonic() < deadline:
            yield
        silence = f"no answer within {timeout:.1f} s; the command may have been carried out"
        return self._answers.pop(key) or Answer("unknown", silence)

    def override(
        self, owner: str, names: Sequence[str], positions: Sequence[float], stamp: int
    ) -> None:
        """Publish an operator's joint positions, in rad, with a stamp in ns."""
        message = messages.joint_state(messages.stamp(stamp), names, position=tuple(positions))
        message.header.frame_id = owner
        self._publishers["override_joints"].publish(message)

    def _hear(self, message: DiagnosticStatus) -> None:
        values = messages.diagnostic_values(message)
        if (key := (values.get("topic", ""), values.get("stamp", ""))) in self._answers:
            self._answers[key] = Answer(values["result"], values["reason"])


def _message(command: Command) -> Any:
    if command.op in ("line", "arc"):
        return moves.path_message(command)
    if command.op == "poses":
        return moves.poses_message(command)
    if command.joints:
        return JointState(name=list(command.joints), position=list(command.joints.values()))
    if command.points and command.times:
        points = []
        for seconds, positions in zip(command.times, command.points, strict=True):
            sec, nanosec = divmod(round(seconds * 1e9), 10**9)
            due = Duration(sec=sec, nanosec=nanosec)
            points.append(JointTrajectoryPoint(positions=positions, time_from_start=due))
        return JointTrajectory(joint_names=command.names, points=points)
    if command.force:
        push = WrenchStamped()
        push.header.frame_id = command.link
        messages.set_xyz(push.wrench.force, command.force)
        messages.set_xyz(push.wrench.torque, command.torque or (0, 0, 0))
        return push
    assert command.position
    if command.orientation is None:
        point = PointStamped()
        messages.set_xyz(point.point, command.position)
        return point
    pose = PoseStamped()
    messages.place(pose.pose, command.position, command.orientation)
    return pose
