"""The draggable target: the server's side of the interactive marker protocol.

The `interactive_markers` library has no wheel, and one marker needs little of it: a service that
gives the whole marker, numbered updates of its pose, and the feedback topic.
"""

import math
import time

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, Quaternion
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
)
from visualization_msgs.srv import GetInteractiveMarkers

from ulna_core.geometry import Pose
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode
from ulna_viz.handle import Handle
from ulna_viz.ros.shape_markers import marker
from ulna_viz.rviz.overlay import TARGET, OverlayShape

NAME = "target_marker"
SCALE = 0.09
_HALF = math.sqrt(0.5)
_AXES = {
    "x": Quaternion(w=1.0),
    "y": Quaternion(w=_HALF, z=_HALF),
    "z": Quaternion(w=_HALF, y=-_HALF),
}
"""A control acts along its own x axis."""


class TargetMarker:
    """Publishes a target wherever the marker is dragged, in `frame`."""

    def __init__(self, node: UlnaNode, frame: str) -> None:
        self._node, self._frame, self._handle, self._sequence = node, frame, Handle(), 0
        self._points = node.create_publisher(PointStamped, "target_point", qos.COMMANDS)
        self._poses = node.create_publisher(PoseStamped, "target_pose", qos.COMMANDS)
        self._updates = node.create_publisher(InteractiveMarkerUpdate, f"{NAME}/update", qos.STATE)
        node.create_subscription(
            InteractiveMarkerFeedback, f"{NAME}/feedback", self._on_feedback, qos.STREAM
        )
        node.create_service(GetInteractiveMarkers, f"{NAME}/get_interactive_markers", self._get)

    def follow(self, target: Pose) -> None:
        """Put the marker on the robot's target, unless it is being dragged."""
        first = self._handle.pose is None
        if not self._handle.follow(target, time.monotonic()):
            return
        self._sequence += 1
        update = InteractiveMarkerUpdate(
            server_id=NAME, seq_num=self._sequence, type=InteractiveMarkerUpdate.UPDATE
        )
        if first:
            update.markers = [self._whole(target)]
        else:
            update.poses = [self._placed(InteractiveMarkerPose(), target)]
        self._updates.publish(update)

    def _get(
        self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        response.sequence_number = self._sequence
        if self._handle.pose is not None:
            response.markers = [self._whole(self._handle.pose)]
        return response

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.marker_name != NAME or feedback.header.frame_id != self._frame:
            return
        self._handle.touch(time.monotonic())
        if feedback.event_type != feedback.POSE_UPDATE:
            return
        turn = feedback.pose.orientation
        size = math.hypot(turn.x, turn.y, turn.z, turn.w)
        if not (0.5 < size < 2 and np.isfinite(messages.xyz(feedback.pose.position)).all()):
            return
        pose = messages.pose(feedback.pose)
        self._handle.drag(pose, time.monotonic())
        message = messages.pose_stamped(self._node.get_clock().now().to_msg(), self._frame, pose)
        if self._handle.oriented:
            self._poses.publish(message)
        else:
            self._points.publish(PointStamped(header=message.header, point=message.pose.position))

    def _placed(self, message: InteractiveMarker | InteractiveMarkerPose, pose: Pose) -> object:
        # With a zero stamp RViz locks the marker to this frame, and answers in it.
        message.name, message.header.frame_id = NAME, self._frame
        messages.set_pose(message.pose, pose)
        return message

    def _whole(self, pose: Pose) -> object:
        """RViz draws its own arrow or ring for a control that has no markers."""
        control = InteractiveMarkerControl
        ball = marker(OverlayShape("", "ball", np.zeros((1, 3)), 0.025, TARGET))
        ball.color.a = 0.4
        controls = [
            control(
                name="move", interaction_mode=control.MOVE_3D, always_visible=True, markers=[ball]
            )
        ]
        for motion, mode in (("move", control.MOVE_AXIS), ("rotate", control.ROTATE_AXIS)):
            controls += [
                control(
                    name=f"{motion}_{axis}",
                    interaction_mode=mode,
                    orientation=orientation,
                    orientation_mode=control.FIXED,
                )
                for axis, orientation in _AXES.items()
            ]
        return self._placed(InteractiveMarker(scale=SCALE, controls=controls), pose)
