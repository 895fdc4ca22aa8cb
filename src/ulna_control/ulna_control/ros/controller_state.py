"""`joint_trajectory_controller/controller_state`, for rqt's sliders. It needs control_msgs."""

from control_msgs.msg import JointTrajectoryControllerState

from ulna_client import State
from ulna_core.ros import messages, qos
from ulna_core.ros.node import UlnaNode


class ControllerStateTopic:
    """Each joint's reference, its measured position, and their difference."""

    def __init__(self, node: UlnaNode, names: list[str]) -> None:
        topic = "joint_trajectory_controller/controller_state"
        self._publisher = node.create_publisher(JointTrajectoryControllerState, topic, qos.STREAM)
        self._names = names

    def publish(self, state: State | None) -> None:
        """Publish a sample, if there is a new one and anyone listens."""
        if state is None or not self._publisher.get_subscription_count():
            return
        message = JointTrajectoryControllerState(joint_names=self._names)
        message.header.stamp, reference = messages.stamp(state.stamp), state.reference or state.q
        message.reference.positions, message.feedback.positions = list(reference), list(state.q)
        message.feedback.velocities = list(state.v or ())
        message.error.positions = [a - b for a, b in zip(reference, state.q, strict=True)]
        self._publisher.publish(message)
