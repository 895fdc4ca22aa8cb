"""The headset and controllers as standard messages, and `teleop/status`."""

from array import array

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Joy

from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode
from ulna_teleop.mapping import XR_TO_ROS
from ulna_teleop.protocol import SIDES, Button, InputFrame, Tracked
from ulna_teleop.vectors import inverse, multiply, rotate

FRAME = "xr_origin"
"""The headset's own origin, with ROS's axes. The clutch leaves it unrelated to the robot."""


class OperatorTopics:
    def __init__(self, node: UlnaNode) -> None:
        self._node = node
        self._poses = {
            name: node.create_publisher(PoseStamped, f"teleop/{name}/pose", qos.STATE)
            for name in ("head", *SIDES)
        }
        self._joys = {s: node.create_publisher(Joy, f"teleop/{s}/joy", qos.STATE) for s in SIDES}
        self._status = node.create_publisher(DiagnosticStatus, "teleop/status", qos.LATCHED)
        self._values: dict[str, str] = {}

    def publish_frame(self, frame: InputFrame) -> None:
        """Only to topics that someone reads: five messages a frame cost more than all the rest."""
        stamp = self._node.get_clock().now().to_msg()
        self._publish_pose("head", frame.head, stamp)
        for side, hand in frame.hands.items():
            self._publish_pose(side, None if hand.estimated else hand.pose, stamp)
            if self._joys[side].get_subscription_count():
                axes = (hand.value(Button.TRIGGER), hand.value(Button.GRIP), *hand.axes[2:4])
                joy = Joy(axes=array("f", axes), buttons=[int(v > 0.5) for v in hand.buttons])
                joy.header.stamp, joy.header.frame_id = stamp, FRAME
                self._joys[side].publish(joy)

    def publish_status(self, values: dict[str, str]) -> None:
        if values != self._values:
            self._values = values
            holding = any(k.endswith("clutch") and v == "holding" for k, v in values.items())
            level = DiagnosticStatus.WARN if holding else DiagnosticStatus.OK
            text = "; ".join(value for key, value in values.items() if key.endswith("text"))
            self._status.publish(messages.diagnostic(level, "teleop", text, values))

    def _publish_pose(self, name: str, pose: Tracked | None, stamp: Time) -> None:
        if pose is None or not self._poses[name].get_subscription_count():
            return
        message = PoseStamped()
        message.header.stamp, message.header.frame_id = stamp, FRAME
        messages.set_xyz(message.pose.position, rotate(XR_TO_ROS, pose.position))
        turn = message.pose.orientation
        rotation = multiply(multiply(XR_TO_ROS, pose.rotation), inverse(XR_TO_ROS))
        turn.x, turn.y, turn.z, turn.w = rotation
        self._poses[name].publish(message)
