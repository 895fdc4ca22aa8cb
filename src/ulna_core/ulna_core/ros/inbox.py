"""Subscriptions that a loop reads itself.

rclpy's executor spends about 0.3 ms on each message, so a flood of commands would starve a
control loop. Taking them straight from the subscription costs a tenth of that.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from ulna_core.ros import qos


class NeverExecuted(ReentrantCallbackGroup):
    """Keeps a subscription away from the executor."""

    def can_execute(self, entity: Any) -> bool:
        """Keep rclpy's executors from running this group's callbacks."""
        return False


class Arrival(NamedTuple):
    """A message or a request. Its times are Unix ns, on the sender's clock and on ours."""

    sent: int
    received: int
    handle: Callable[[], None]


def _respond(service: Any, request: Any, header: Any) -> None:
    service.send_response(service.callback(request), header)


class Waiter:
    """Waits for a node's messages and requests on one wait set, which an executor makes anew.

    It leaves out timers, actions, and every inbox but that of `group`.
    """

    def __init__(self, node: Node, group: NeverExecuted) -> None:
        def watched(entities: Iterable[Any]) -> list[Any]:
            return [
                entity
                for entity in entities
                if entity.callback_group is group or type(entity.callback_group) is not type(group)
            ]

        self._subscriptions, self._services = watched(node.subscriptions), watched(node.services)
        entities = self._subscriptions + self._services
        self._own = {entity.handle.pointer for entity in entities if entity.callback_group is group}
        counts = len(self._subscriptions), 0, 0, 0, len(self._services), 0
        self._wait_set = rclpy_implementation.WaitSet(*counts, node.context.handle)

    def wait(self, timeout: float) -> tuple[bool, bool]:
        """Wait up to `timeout` seconds. Returns whether the inbox has work, and the executor."""
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        for service in self._services:
            wait_set.add_service(service.handle)
        wait_set.wait(max(round(timeout * 1e9), 0))
        ready = {
            *wait_set.get_ready_entities("subscription"),
            *wait_set.get_ready_entities("service"),
        }
        return bool(ready & self._own), bool(ready - self._own)


class Inbox:
    """Subscriptions and services whose handlers run only in `deliver`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._group = NeverExecuted()
        self._subscriptions: list[Any] = []
        self._services: list[Any] = []

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        handler: Callable[[Any], None],
        profile: QoSProfile = qos.COMMANDS,
        *,
        raw: bool = False,
    ) -> None:
        """Have `handler` given each message of a topic, or with `raw` its CDR."""
        self._subscriptions.append(
            self._node.create_subscription(
                message_type, topic, handler, profile, callback_group=self._group, raw=raw
            )
        )

    def serve(self, service_type: Any, name: str, handler: Callable[[Any], Any]) -> None:
        """Have `handler` return the response to each request of a service."""
        self._services.append(
            self._node.create_service(service_type, name, handler, callback_group=self._group)
        )

    def take(self) -> list[Arrival]:
        """Return what has come, without handling it."""
        arrived = []
        for subscription in self._subscriptions:
            with subscription.handle:
                for _ in range(subscription.qos_profile.depth):
                    taken = subscription.handle.take_message(
                        subscription.msg_type, subscription.raw
                    )
                    if taken is None:
                        break
                    message, info = taken
                    times = info["source_timestamp"], info["received_timestamp"] or time.time_ns()
                    arrived.append(Arrival(*times, partial(subscription.callback, message)))
        for service in self._services:
            with service.handle:
                while (taken := service.handle.service_take_request(service.srv_type.Request))[1]:
                    info = taken[1]
                    times = info.source_timestamp, info.received_timestamp or time.time_ns()
                    arrived.append(Arrival(*times, partial(_respond, service, *taken)))
        return arrived

    def deliver(self) -> None:
        """Handle what has come, in the order of its arrival across all topics."""
        for arrival in sorted(self.take(), key=lambda arrival: arrival.received):
            arrival.handle()

    def waiter(self) -> "Waiter":
        """Return a way to wait for what is subscribed and served by now."""
        return Waiter(self._node, self._group)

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
