"""`status` and `/diagnostics`: on change, and once a second."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ulna_control.manager import Manager, Phase
from ulna_control.status import status_values
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode

PERIOD = 1.0
_LEVELS = {Phase.FAULT: DiagnosticStatus.ERROR, Phase.STOPPED: DiagnosticStatus.WARN}


class StatusTopics:
    def __init__(self, node: UlnaNode, manager: Manager, state_rate: float) -> None:
        self._node, self._manager, self._state_rate = node, manager, state_rate
        self._status = node.create_publisher(DiagnosticStatus, "status", qos.LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", qos.STREAM)
        self._values: dict[str, str] = {}
        self._sent_at = -math.inf
        self._window = (time.monotonic(), manager.state.time)
        self._real_time_factor = math.nan

    def publish(self) -> None:
        manager, now = self._manager, time.monotonic()
        values = status_values(manager)
        if values == self._values and now - self._sent_at < PERIOD:
            return
        if values["fault"] not in ("", self._values.get("fault")):
            self._node.get_logger().error(f"fault: {manager.fault}")
        self._values, self._sent_at = values, now
        level = _LEVELS.get(manager.phase, DiagnosticStatus.OK)
        name = f"{self._node.frame_prefix}controller_manager"
        text = manager.fault or f"{manager.phase} in mode {manager.mode.name}"
        figures = {**manager.hardware.diagnostics(), **self._figures(now)}
        status = messages.diagnostic(level, name, text, figures | values)
        status.hardware_id = manager.robot.name
        self._status.publish(status)
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(array)

    def _figures(self, now: float) -> dict[str, str]:
        state = self._manager.state
        figures = {"state_rate": f"{self._state_rate:g}", "state_age": f"{state.age:.4f}"}
        if not self._manager.hardware.simulated:
            return figures
        since, sim_since = self._window
        if now - since >= PERIOD:
            self._real_time_factor = (state.time - sim_since) / (now - since)
            self._window = (now, state.time)
        factor = f"{self._real_time_factor:.3f}"
        return figures | {"sim_time": f"{state.time:.3f}", "real_time_factor": factor}
