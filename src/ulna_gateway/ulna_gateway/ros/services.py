"""The commands that are services or parameters."""

import asyncio
import time
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from ulna_client.protocol import Command
from ulna_client.records import Answer
from ulna_core.ros.node import UlnaNode

SERVICE_TIMEOUT = 3.0
SLOW_SERVICE_TIMEOUT = 10.0
"""For those that power servos or finish files."""
DISCOVERY_TIMEOUT = 1.5
_SLOW = ("enable", "disable", "episode/start", "episode/keep", "episode/discard")
_MANAGER = ("home", "hold", "stop", "enable", "disable")
_MANAGER_PARAMETERS = "controller_manager/set_parameters_atomically"
_RECORDER_PARAMETERS = "recorder/set_parameters_atomically"
_TRIGGERS = (
    {op: op for op in _MANAGER}
    | {op: f"sim/{op}" for op in ("reset", "step")}
    | {
        f"{subcommand}_episode": f"episode/{subcommand}"
        for subcommand in ("start", "keep", "discard")
    }
    | {f"{subcommand}_leader": f"leader/{subcommand}" for subcommand in ("engage", "release")}
)
_STARTED_BY = {
    "episode": "record:=FOLDER",
    "recorder": "record:=FOLDER",
    "leader": "leader_port:=PORT",
}


class Services:
    def __init__(self, node: UlnaNode, prefix: str) -> None:
        self._node, self._prefix = node, prefix
        kinds = dict.fromkeys(_TRIGGERS.values(), Trigger) | {"sim/pause": SetBool}
        kinds |= dict.fromkeys((_MANAGER_PARAMETERS, _RECORDER_PARAMETERS), SetParametersAtomically)
        self._clients = {name: node.create_client(k, prefix + name) for name, k in kinds.items()}

    def matched(self) -> bool:
        return all(self._clients[n].service_is_ready() for n in (*_MANAGER, _MANAGER_PARAMETERS))

    async def send(self, command: Command) -> Answer:
        if command.op == "mode":
            return await self._set(_MANAGER_PARAMETERS, mode=command.name)
        if command.op == "gains":
            gains = {key: getattr(command, key) for key in ("natural_frequency", "damping_ratio")}
            return await self._set(_MANAGER_PARAMETERS, **gains)
        if command.op == "pause":
            return await self._call("sim/pause", SetBool.Request(data=command.paused))
        if command.task is not None:
            answer = await self._set(_RECORDER_PARAMETERS, task=command.task)
            if answer.result != "accepted":
                return answer
        return await self._call(_TRIGGERS[command.op], Trigger.Request())

    async def _set(self, service: str, **values: Any) -> Answer:
        given = [
            Parameter(k, value=v).to_parameter_msg() for k, v in values.items() if v is not None
        ]
        return await self._call(service, SetParametersAtomically.Request(parameters=given))

    async def _call(self, name: str, request: Any) -> Answer:
        client, deadline = self._clients[name], time.monotonic() + DISCOVERY_TIMEOUT
        while not client.service_is_ready():
            if time.monotonic() > deadline:
                argument = _STARTED_BY.get(name.partition("/")[0])
                hint = f"; launch with {argument}" if argument else ""
                return Answer("refused", f"nothing serves {self._prefix}{name}{hint}")
            await asyncio.sleep(0.05)
        timeout = SLOW_SERVICE_TIMEOUT if name in _SLOW else SERVICE_TIMEOUT
        future, sent_at = client.call_async(request), time.monotonic()
        while not future.done():
            if (waited := time.monotonic() - sent_at) > timeout:
                client.remove_pending_request(future)
                reason = f"no answer within {timeout:g} s; {name} may have been carried out"
                return Answer("unknown", reason)
            await asyncio.sleep(0.001 if waited < 0.05 else 0.01)
            self._node.spin_once(0)
        response = future.result()
        if isinstance(response, SetParametersAtomically.Response):
            success, reason = response.result.successful, response.result.reason
        else:
            success, reason = response.success, response.message
        return Answer("accepted" if success else "refused", reason)
