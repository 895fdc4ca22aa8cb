"""The headset and controllers as standard messages, and `teleop/status`."""

from ulna_core.component import Host, diagnostic, pose_fields
from ulna_teleop.mapping import XR_TO_ROS
from ulna_teleop.protocol import SIDES, Button, InputFrame, Tracked
from ulna_teleop.vectors import inverse, multiply, rotate

HEADER = {"frame_id": "xr_origin"}
"""The headset's own origin, with ROS's axes. The clutch leaves it unrelated to the robot."""


class OperatorOutputs:
    """What the operator does, for recordings and RViz."""

    def __init__(self, host: Host) -> None:
        self._poses = {
            name: host.output(f"teleop/{name}/pose", "geometry_msgs/msg/PoseStamped")
            for name in ("head", *SIDES)
        }
        self._joys = {s: host.output(f"teleop/{s}/joy", "sensor_msgs/msg/Joy") for s in SIDES}
        kind = "diagnostic_msgs/msg/DiagnosticStatus"
        self._status = host.output("teleop/status", kind, latched=True)
        self._values: dict[str, str] = {}

    def publish_frame(self, frame: InputFrame) -> None:
        """Publish to the outputs that someone reads: five messages cost more than all the rest."""
        self._publish_pose("head", frame.head)
        for side, hand in frame.hands.items():
            self._publish_pose(side, None if hand.estimated else hand.pose)
            if self._joys[side].watched:
                axes = (hand.value(Button.TRIGGER), hand.value(Button.GRIP), *hand.axes[2:4])
                buttons = [int(value > 0.5) for value in hand.buttons]
                joy = {"header": HEADER, "axes": list(map(float, axes)), "buttons": buttons}
                self._joys[side].publish(joy)

    def publish_status(self, values: dict[str, str]) -> None:
        """Publish `teleop/status`, if it has changed."""
        if values != self._values:
            self._values = values
            holding = any(k.endswith("clutch") and v == "holding" for k, v in values.items())
            text = "; ".join(value for key, value in values.items() if key.endswith("text"))
            self._status.publish(diagnostic("warn" if holding else "ok", "teleop", text, values))

    def _publish_pose(self, name: str, pose: Tracked | None) -> None:
        if pose is None or not self._poses[name].watched:
            return
        position = rotate(XR_TO_ROS, pose.position)
        rotation = multiply(multiply(XR_TO_ROS, pose.rotation), inverse(XR_TO_ROS))
        self._poses[name].publish({"header": HEADER, "pose": pose_fields(position, rotation)})
