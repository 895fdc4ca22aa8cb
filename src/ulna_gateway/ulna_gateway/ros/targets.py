"""The commands that are topics, and their answers on `command_results`."""

import asyncio
from typing import Any

from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ulna_client.protocol import Command
from ulna_client.records import Answer
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode

ANSWER_TIMEOUT = 0.5
PLANNING_TIME = 5e-4
"""Seconds more for each point of a trajectory, which the manager checks before it answers."""
OPS = ("joints", "tcp", "trajectory", "push")
_TOPICS = {
    JointState: "target_joints",
    PointStamped: "target_point",
    PoseStamped: "target_pose",
    JointTrajectory: "joint_trajectory_controller/joint_trajectory",
    WrenchStamped: "sim/wrench",
}


class Targets:
    def __init__(self, node: UlnaNode, prefix: str) -> None:
        self._node, self._results = node, f"{prefix}command_results"
        self._publishers = {
            kind: node.create_publisher(kind, prefix + topic, qos.COMMANDS)
            for kind, topic in _TOPICS.items()
        }
        self._inbox = Inbox(node)
        self._inbox.subscribe(DiagnosticStatus, self._results, self._hear)
        self._waiting: dict[tuple[str, str], asyncio.Future[Answer]] = {}
        self._stamp = 0

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def matched(self) -> bool:
        needed = [p for kind, p in self._publishers.items() if kind is not WrenchStamped]
        heard = self._node.count_publishers(self._results)
        return bool(heard) and all(publisher.get_subscription_count() for publisher in needed)

    def poll(self) -> None:
        self._inbox.deliver()

    async def send(self, command: Command) -> Answer:
        message = _message(command)
        # The stamp is the command's name, so it must rise even while simulated time stands still.
        self._stamp = max(self._stamp + 1, self._node.get_clock().now().nanoseconds + 1)
        stamp = message.header.stamp = messages.stamp(self._stamp)
        key = (_TOPICS[type(message)], f"{stamp.sec}.{stamp.nanosec:09d}")
        answer = self._waiting[key] = asyncio.get_running_loop().create_future()
        timeout = ANSWER_TIMEOUT + PLANNING_TIME * len(command.points or ())
        try:
            self._publishers[type(message)].publish(message)
            await asyncio.wait([answer], timeout=timeout)
            if not answer.done():
                self.poll()  # the stall may have been this process's own
        finally:
            del self._waiting[key]
        silence = f"no answer within {timeout:.1f} s; the command may have been carried out"
        return answer.result() if answer.done() else Answer("unknown", silence)

    def _hear(self, message: DiagnosticStatus) -> None:
        values = messages.diagnostic_values(message)
        answer = self._waiting.get((values.get("topic", ""), values.get("stamp", "")))
        if answer and not answer.done():
            answer.set_result(Answer(values["result"], values["reason"]))


def _message(command: Command) -> Any:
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
    messages.set_xyz(pose.pose.position, command.position)
    turn = pose.pose.orientation
    turn.x, turn.y, turn.z, turn.w = command.orientation
    return pose
