"""One robot's manager and recorder, over their topics and services."""

import json
import math
import time
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ulna_core import CommandRefused, RobotConfig
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode
from ulna_teleop.port import OWNER, RobotView

NEWEST = QoSProfile(depth=1)
_SERVICES = ("stop", "enable", "episode/start", "episode/keep", "episode/discard")
_FRESH = 0.002
"""s for which one look at the topics will do."""


class RobotPort:
    def __init__(self, node: UlnaNode, robot: RobotConfig, namespace: str) -> None:
        self.name = namespace or robot.name
        self.prefix = prefix = f"/{namespace}/" if namespace else "/"
        self._node, self._robot, self._view = node, robot, RobotView()
        self._heard_at = self._read_at = -math.inf
        self._episode: dict[str, str] = {}
        self._overrides = node.create_publisher(JointState, f"{prefix}override_joints", qos.STREAM)
        self._clients = {name: node.create_client(Trigger, prefix + name) for name in _SERVICES}
        self._inbox = inbox = Inbox(node)
        inbox.subscribe(JointState, f"{prefix}joint_states", self._on_state, NEWEST)
        inbox.subscribe(JointState, f"{prefix}joint_commands", self._on_command, NEWEST)
        inbox.subscribe(String, f"{prefix}robot_summary", self._on_summary, qos.LATCHED)
        inbox.subscribe(DiagnosticStatus, f"{prefix}status", self._on_status, qos.LATCHED)
        inbox.subscribe(DiagnosticStatus, f"{prefix}episode/status", self._on_episode, qos.LATCHED)

    @property
    def connected(self) -> bool:
        view = self.read()
        return bool(view.status and view.base and self._overrides.get_subscription_count())

    def read(self) -> RobotView:
        now = time.monotonic()
        if now - self._read_at > _FRESH:
            self._read_at = now
            self._inbox.deliver()
            self._view.age = now - self._heard_at
            # A recorder that has gone must not be shown as recording.
            alive = self._episode and self._clients["episode/keep"].service_is_ready()
            self._view.episode = self._episode if alive else {}
        return self._view

    def override(self, names: Sequence[str], positions: Sequence[float]) -> None:
        message = JointState(name=names, position=array("d", positions))
        message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), OWNER
        self._overrides.publish(message)

    def call(self, service: str, on_answer: Callable[[bool, str], None]) -> None:
        def done(future: Any) -> None:
            if (answer := future.result()) is not None:
                on_answer(answer.success, answer.message)

        client = self._clients[service]
        if client.service_is_ready():
            client.call_async(Trigger.Request()).add_done_callback(done)
        elif service.startswith("episode/"):
            on_answer(False, "no recorder is running; launch with record:=FOLDER")
        else:
            on_answer(False, "the controller manager is not running")

    def _on_state(self, message: JointState) -> None:
        view = self._view
        if position := self._in_order(message, message.position):
            view.position, self._heard_at = position, self._read_at
            view.velocity = self._in_order(message, message.velocity)
            view.effort = self._in_order(message, message.effort)

    def _on_command(self, message: JointState) -> None:
        self._view.reference = self._in_order(message, message.position)

    def _on_summary(self, message: String) -> None:
        self._view.base = tuple(json.loads(message.data)["base_quaternion"])

    def _on_status(self, message: DiagnosticStatus) -> None:
        self._view.status = messages.diagnostic_values(message)

    def _on_episode(self, message: DiagnosticStatus) -> None:
        self._episode = messages.diagnostic_values(message)

    def _in_order(self, message: JointState, values: Sequence[float]) -> list[float]:
        """Empty unless every joint has a finite value."""
        if message.name == self._robot.names and len(values) == self._robot.dof:
            return list(values) if math.isfinite(sum(values)) else []
        try:
            return list(self._robot.match_all(message.name, values).tolist())
        except CommandRefused:
            return []
