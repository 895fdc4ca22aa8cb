"""The commands that are services or parameters."""

import time
from collections.abc import Collection, Generator
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from ulna_client import Answer, Command
from ulna_core.answers import not_served
from ulna_core.ros.names import TRIGGERS

SERVICE_TIMEOUT = 3.0
SLOW_SERVICE_TIMEOUT = 10.0
"""For those that power servos or finish files."""
DISCOVERY_TIMEOUT = 1.5

_SLOW = ("enable", "disable", *(name for name in TRIGGERS.values() if name.startswith("episode/")))
_MANAGER, _RECORDER, _SIM = (
    f"{node}/set_parameters_atomically" for node in ("controller_manager", "recorder", "sim")
)
_ALWAYS_SERVED = ("home", "hold", "stop", "enable", "disable", _MANAGER)
_PARAMETERS = {"mode": [_MANAGER], "gains": [_MANAGER], "reset": [_MANAGER, _SIM]}
_PARAMETERS |= {"parameter": [_MANAGER], "start_episode": [_RECORDER]}

Call = Generator[None, None, Answer]
"""Advanced at each poll, until it returns its answer."""


class ServiceClients:
    """The clients that `ops` need."""

    def __init__(self, node: Node, prefix: str, ops: Collection[str]) -> None:
        kinds: dict[str, Any] = {TRIGGERS[op]: Trigger for op in ops if op in TRIGGERS}
        kinds |= {name: SetParametersAtomically for op in ops for name in _PARAMETERS.get(op, ())}
        kinds |= {"sim/pause": SetBool} if "pause" in ops else {}
        self._clients = {name: node.create_client(k, prefix + name) for name, k in kinds.items()}

    def matched(self) -> bool:
        """Return whether DDS has found the manager's services."""
        needed = self._clients.keys() & _ALWAYS_SERVED
        return all(self._clients[name].service_is_ready() for name in needed)

    def send(self, command: Command) -> Call:
        """Set the command's parameters, if it has any, and call its service, if it has one."""
        op, gains = command.op, ("natural_frequency", "damping_ratio")
        if op == "mode":
            return (yield from self._set(op, _MANAGER, mode=command.name))
        if op == "gains":
            return (yield from self._set(op, _MANAGER, **{k: getattr(command, k) for k in gains}))
        if op == "parameter":
            done = yield from self._set(op, _MANAGER, **{f"custom.{command.name}": command.value})
            undeclared = "undeclared" in done.reason  # rclpy's own words do not name it
            return Answer("refused", f"unknown parameter {command.name!r}") if undeclared else done
        if op == "pause":
            return (yield from self._call(op, "sim/pause", SetBool.Request(data=command.paused)))
        answer = Answer("accepted")
        if command.task is not None:
            answer = yield from self._set(op, _RECORDER, task=command.task)
        elif command.seed is not None:
            holder = _SIM if self._clients[_SIM].service_is_ready() else _MANAGER
            answer = yield from self._set(op, holder, seed=command.seed)
        if not answer.carried_out:
            return answer
        return (yield from self._call(op, TRIGGERS[op], Trigger.Request()))

    def _set(self, op: str, service: str, **values: Any) -> Call:
        given = [
            Parameter(k, value=v).to_parameter_msg() for k, v in values.items() if v is not None
        ]
        return self._call(op, service, SetParametersAtomically.Request(parameters=given))

    def _call(self, op: str, name: str, request: Any) -> Call:
        client, deadline = self._clients[name], time.monotonic() + DISCOVERY_TIMEOUT
        while not client.service_is_ready():
            yield
            if time.monotonic() > deadline:
                return Answer("refused", not_served(op))
        timeout = SLOW_SERVICE_TIMEOUT if name in _SLOW else SERVICE_TIMEOUT
        future, deadline = client.call_async(request), time.monotonic() + timeout
        while not future.done():
            if time.monotonic() > deadline:
                client.remove_pending_request(future)
                reason = f"no answer within {timeout:g} s; {name} may have been carried out"
                return Answer("unknown", reason)
            yield
        response = future.result()
        if isinstance(response, SetParametersAtomically.Response):
            success, reason = response.result.successful, response.result.reason
        else:
            success, reason = response.success, response.message
        return Answer("accepted" if success else "refused", reason)
