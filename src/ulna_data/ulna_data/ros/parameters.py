"""Reading all of another node's parameters, without ever waiting for it."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python


class ParameterReader:
    """Call `ask` now and then. `deliver` is called once, with the values by name."""

    def __init__(self, node: Node, other: str, deliver: Callable[[dict[str, Any]], None]) -> None:
        self._list = node.create_client(ListParameters, f"{other}/list_parameters")
        self._get = node.create_client(GetParameters, f"{other}/get_parameters")
        self._deliver = deliver
        self.done = False

    def ask(self) -> None:
        """An answer is lost if it is sent before discovery is complete, so this asks again."""
        if not self.done and self._list.service_is_ready() and self._get.service_is_ready():
            self._list.call_async(ListParameters.Request()).add_done_callback(self._on_names)

    def _on_names(self, listed: Any) -> None:
        names = list(listed.result().result.names)

        def on_values(answer: Any) -> None:
            if not self.done:
                self.done = True
                values = map(parameter_value_to_python, answer.result().values)
                self._deliver(dict(zip(names, values, strict=False)))

        self._get.call_async(GetParameters.Request(names=names)).add_done_callback(on_values)
