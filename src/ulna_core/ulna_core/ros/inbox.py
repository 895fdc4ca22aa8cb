"""Subscriptions that a loop reads itself.

rclpy's executor spends about 0.3 ms on each message, so a flood of commands would starve a
control loop. Taking them straight from the subscription costs a tenth of that.
"""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from ulna_core.ros import qos


class NeverExecuted(ReentrantCallbackGroup):
    """Keeps a subscription away from the executor."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._group = NeverExecuted()
        self._subscriptions: list[Any] = []

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        handler: Callable[[Any], None],
        profile: QoSProfile = qos.COMMANDS,
    ) -> None:
        self._subscriptions.append(
            self._node.create_subscription(
                message_type, topic, handler, profile, callback_group=self._group
            )
        )

    def deliver(self) -> None:
        """Handle what has come, in the order of its arrival across all topics."""
        arrived = []
        for subscription in self._subscriptions:
            with subscription.handle:
                for _ in range(subscription.qos_profile.depth):
                    taken = subscription.handle.take_message(subscription.msg_type, False)
                    if taken is None:
                        break
                    message, info = taken
                    arrived.append((info["received_timestamp"], subscription.callback, message))
        for _, handler, message in sorted(arrived, key=lambda entry: entry[0]):
            handler(message)

    def close(self) -> None:
        """End every subscription."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def mismatches(self) -> set[str]:
        """A warning for each publisher whose messages can never arrive. DDS itself is silent."""
        warnings = set()
        for subscription in self._subscriptions:
            kind = subscription.msg_type
            wanted = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
            for peer in self._node.get_publishers_info_by_topic(subscription.topic_name):
                verdict, reason = qos_check_compatible(peer.qos_profile, subscription.qos_profile)
                if peer.topic_type != wanted:
                    problem = f"its type is {peer.topic_type}; publish {wanted}"
                elif verdict == QoSCompatibility.ERROR:
                    problem = f"its QoS is incompatible ({reason.strip(' ;')}); publish reliably"
                else:
                    continue
                who = f"{peer.node_namespace.rstrip('/')}/{peer.node_name}"
                warnings.add(f"{who} cannot be heard on {subscription.topic_name}: {problem}")
        return warnings
