"""The `markers` node: the overlay on `markers`, and the draggable `target_marker`."""

import time

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from ulna_client import Status
from ulna_core import CommandRefused, load_robot
from ulna_core.geometry import Array
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode, run_node
from ulna_viz.ros.shape_markers import ShapeMarkers
from ulna_viz.ros.target_marker import TargetMarker
from ulna_viz.rviz.overlay import Overlay, OverlayShape

PERIOD = 1 / 30
"""RViz's own frame rate."""
_STATE_LIFE, _STATUS_LIFE = 0.5, 3.0
"""s for which each is drawn. A robot whose state has gone stale still tells of its fault."""
_NEWEST = QoSProfile(depth=1)


class MarkersNode(UlnaNode):
    """Draws over one robot."""

    def __init__(self) -> None:
        super().__init__("markers")
        self._robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        self._frame = self.frame_prefix + self._robot.base
        self._overlay, self._markers = Overlay(self._robot), ShapeMarkers(self._frame)
        self._tcp: Array | None = None
        self._target: Array | None = None
        self._of_state: list[OverlayShape] = []
        self._of_status: list[OverlayShape] = []
        self._state_until = self._status_until = 0.0

    def run(self) -> None:
        """Serve the markers until a signal comes."""
        # Two servers would number the target's updates against each other, so a second one waits.
        if (claimed := self.claim_role("markers")) is None:
            self.announce_ready()
        while claimed is None:
            if not self.running:
                return
            self.spin_once(0.5)
            claimed = self.claim_role("markers")
        with claimed:
            self._serve()

    def _serve(self) -> None:
        inbox = Inbox(self)
        self._publisher = self.create_publisher(MarkerArray, "markers", qos.STREAM)
        inbox.subscribe(JointState, "joint_states", self._on_state, _NEWEST)
        inbox.subscribe(DiagnosticStatus, "status", self._on_status, qos.LATCHED)
        if self._robot.tcp:
            self._handle = TargetMarker(self, self._frame)
            inbox.subscribe(PoseStamped, "tcp_pose", self._on_tcp, _NEWEST)
            inbox.subscribe(PoseStamped, "active_target", self._on_target, _NEWEST)
        self.announce_ready()
        while self.running:
            self.spin_until(time.monotonic() + PERIOD)
            inbox.deliver()
            self._publish()

    def _publish(self) -> None:
        now = time.monotonic()
        shapes = self._of_state if now < self._state_until else []
        shapes = shapes + (self._of_status if now < self._status_until else [])
        if (shapes or now < self._state_until) and self._publisher.get_subscription_count():
            self._publisher.publish(self._markers.array(shapes))

    def _on_status(self, message: DiagnosticStatus) -> None:
        status = Status(message.message, messages.diagnostic_values(message))
        self._of_status = self._overlay.status_shapes(status)
        self._status_until = time.monotonic() + _STATUS_LIFE

    def _on_tcp(self, message: PoseStamped) -> None:
        self._tcp = messages.pose(message.pose).position

    def _on_target(self, message: PoseStamped) -> None:
        target = messages.pose(message.pose)
        self._target = target.position
        self._handle.follow(target)

    def _on_state(self, state: JointState) -> None:
        if not self._publisher.get_subscription_count():
            return
        try:
            position = self._robot.match_all(state.name, state.position)
            effort = self._robot.match_all(state.name, state.effort) if state.effort else None
        except CommandRefused as refusal:
            problem = f"joint_states does not fit robot:={self._robot.name}: {refusal}"
            self.get_logger().warning(problem, throttle_duration_sec=10)
            return
        now = time.monotonic()
        self._of_state = self._overlay.shapes(position, effort, self._tcp, self._target, now)
        self._state_until = now + _STATE_LIFE


def main() -> None:
    """Run the node."""
    run_node(MarkersNode)


if __name__ == "__main__":
    main()
