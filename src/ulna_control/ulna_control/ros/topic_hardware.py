"""Any plant behind two topics: Ulna's own sim node, another simulator, or a driver."""

import math
import time
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from ulna_control.ros.partial_states import PartialStates
from ulna_core import (
    CommandRefused,
    ConfigError,
    Hardware,
    HardwareError,
    HardwareState,
    RobotConfig,
)
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_core.hardware import Interface
from ulna_core.ros import messages, plant_topics, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode
from ulna_core.schema import (
    Number,
    OpenSection,
    between,
)

_INTERFACES: tuple[Interface, ...] = ("position", "velocity", "effort")
_RECENT = QoSProfile(depth=16, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Deep enough that a fast publisher does not push out a slow one's message."""
_PATIENCE = 10.0
"""s from the first joint that is heard of until the last must be."""


class _PlantSettings(OpenSection):
    stiffness: Annotated[Number, between(0.1)] | None = None


class TopicHardware(Hardware):
    """Reads `robot_joint_states` and writes `robot_joint_commands`.

    A command that names no joints asks the plant to release them. `command_interface` is for
    a foreign plant: Ulna's sim node says what it takes.
    """

    period = 0.004
    delay = 0.013
    stale_after = 0.5  # DDS has been seen to go quiet for a third of a second

    def __init__(
        self,
        robot: RobotConfig,
        node: UlnaNode,
        command_interface: Literal["position", "effort"] = "position",
    ) -> None:
        super().__init__(robot)
        if command_interface not in ("position", "effort"):
            raise ConfigError(
                unknown("command_interface", command_interface, ("position", "effort"))
            )
        self.command_interface = command_interface
        self._node, self._inbox = node, Inbox(node)
        self._inbox.subscribe(JointState, plant_topics.STATES, self._take, _RECENT)
        self._commands = node.create_publisher(JointState, plant_topics.COMMANDS, qos.STREAM)
        self._sample: HardwareState | None = None
        self._parts, self._first_at = PartialStates(robot.names), math.inf
        self._heard_at = self._last_at = 0.0
        self._problem = ""

    def configure(self) -> None:
        """Wait for the plant, which may be started before or after."""
        while self._sample is None:
            if self._problem or not self._node.running:
                raise HardwareError(self._problem or f"nothing came on {plant_topics.STATES}")
            missing = ", ".join(self._parts.missing)
            if time.monotonic() - self._first_at > _PATIENCE:
                raise HardwareError(f"{plant_topics.STATES} is unusable: no value for {missing}")
            self._node.get_logger().info(
                f"waiting for {plant_topics.STATES} of {missing}",
                throttle_duration_sec=5,
                skip_first=True,
            )
            self._node.spin_once(0.02)
            self._inbox.deliver()
        self.stiffness = np.full(self.robot.dof, self._stiffness())

    def activate(self) -> None:
        """The plant is powered by the first command."""

    def read(self) -> HardwareState:
        """Return the newest value of each joint. The state is as old as the oldest of them."""
        self._inbox.deliver()
        assert self._sample is not None
        now = time.monotonic()
        age = now - self._heard_at
        fault = (self._problem or self._silence(now)) if age > self.stale_after else ""
        clock = self._sample.time if self.simulated else now
        return replace(self._sample, time=clock, age=age, fault=fault)

    def write(self, command: Array) -> None:
        """Publish positions in rad, or torques in N m."""
        stamp = self._node.get_clock().now().to_msg()
        values: dict[str, Array] = {self.command_interface: command}
        self._commands.publish(messages.joint_state(stamp, self.robot.names, **values))

    def deactivate(self) -> None:
        """Ask the plant to release the joints."""
        self._commands.publish(JointState())

    def _silence(self, now: float) -> str:
        """The cause of a stale state, if it is one publisher among several."""
        if now - self._last_at > self.stale_after:
            return ""
        return f"{plant_topics.STATES} no longer has {self._parts.oldest()[0]}"

    def _stiffness(self) -> float:
        """Compensating for a sag that the plant does not have would lift it at each `enable`."""
        if stiffness := self.robot.section("hardware", _PlantSettings).stiffness:
            return stiffness
        return self.robot.servo.stiffness if self.simulated and self.robot.servo else math.inf

    def _take(self, message: JointState) -> None:
        now = time.monotonic()
        self._first_at = min(self._first_at, now)
        tag = plant_topics.SimTag.parse(message.header.frame_id)
        if tag and self._sample is None:
            self.command_interface = tag.takes
        try:
            if tag and tag.takes != self.command_interface:
                raise CommandRefused(
                    f"the plant now takes {tag.takes}, so launch the manager again"
                )
            if not self._parts.take(message, now) or self._parts.missing:
                return
            arrays = reported(self.robot, self._parts.whole(), self.command_interface)
        except CommandRefused as refusal:
            self._problem = f"{plant_topics.STATES} is unusable: {refusal}"
            return
        self.simulated, self.state_interfaces = tag is not None, tuple(arrays)
        position, velocity, effort = (arrays.get(k, np.zeros(self.robot.dof)) for k in _INTERFACES)
        self._sample = HardwareState(position, velocity, effort, tag.time if tag else 0.0)
        self._sample.resets = tag.resets if tag else 0
        self._heard_at, self._last_at, self._problem = self._parts.oldest()[1], now, ""


def reported(robot: RobotConfig, message: JointState, command: Interface) -> dict[Interface, Array]:
    """The values of this robot's joints, for each interface that the plant has.

    The plant may have more joints. ros2_control sends NaN for an interface that a joint lacks.
    """
    ours = [index for index, name in enumerate(message.name) if name in robot.names]
    arrays: dict[Interface, Array] = {}
    for key in _INTERFACES:
        if not (values := getattr(message, key)):
            continue
        if len(values) != len(message.name):
            raise CommandRefused(f"{len(values)} values of {key} for {len(message.name)} joints")
        if key != "position" and any(math.isnan(values[i]) for i in ours):
            continue
        try:
            arrays[key] = robot.match_all(
                [message.name[i] for i in ours], [values[i] for i in ours]
            )
        except CommandRefused as refusal:
            raise CommandRefused(f"in {key}, {refusal}") from None
    if "position" not in arrays:
        raise CommandRefused("it has no positions")
    if command == "effort" and "velocity" not in arrays:
        raise CommandRefused("torque control needs a velocity for every joint")
    return arrays
