"""The newest of everything that one connection has brought."""

import math
from dataclasses import replace
from typing import Any

from ulna_client.errors import Rejected
from ulna_client.port import RobotView
from ulna_client.protocol import VERSION
from ulna_client.records import Battery, Box, Description, Episode, Imu, State, from_wire
from ulna_client.status import Status

MAX_DRIFT = 5e-4
"""How fast two machines' clocks may part, in seconds per second."""


class GatewayClock:
    """The gateway's clock in terms of ours, from the message that was quickest to arrive.

    So a state that has waited in a buffer shows its true age, less the network's least delay.
    """

    def __init__(self) -> None:
        self._offset, self._heard_at = math.inf, 0.0

    def hear(self, theirs: float, ours: float) -> None:
        """Note that the gateway's clock read `theirs` in a message that arrived at `ours` (s)."""
        self._offset = min(self._offset + MAX_DRIFT * (ours - self._heard_at), ours - theirs)
        self._heard_at = ours

    def ours(self, theirs: float) -> float:
        """Convert a time on the gateway's clock to this machine's (s)."""
        return theirs + self._offset

    def theirs(self, ours: float) -> float:
        """Convert a time on this machine's clock to the gateway's (s)."""
        return ours - self._offset


class GatewayCache:
    """Reads a gateway's messages into a `RobotView` for each robot."""

    def __init__(self) -> None:
        self.clock = GatewayClock()
        self.namespaces: list[str] = []
        self.robots: list[RobotView] = []

    def take(self, message: dict[str, Any], now: float) -> None:
        """Update the cache from one message of the gateway's, which arrived at `now` (s)."""
        kind = message["type"]
        if "clock" in message:
            self.clock.hear(message["clock"], now)
        if kind == "descriptor":
            self._describe(message)
        elif kind == "status":
            self._set_status(self.robots[message["robot"]], message)
        elif kind == "state":
            self._set_state(self.robots[message["robot"]], message)
        elif kind == "scene":
            boxes = tuple(from_wire(Box, box) for box in message["boxes"])
            self.robots[message["robot"]].scene = boxes

    def _describe(self, message: dict[str, Any]) -> None:
        if message["version"] != VERSION:
            raise Rejected(
                f"the gateway speaks protocol {message['version']} and this client {VERSION}: "
                "install the same release of Ulna on both"
            )
        self.namespaces = message["namespaces"]
        self.robots = self.robots or [RobotView() for _ in self.namespaces]
        for robot in message["robots"]:
            limits = tuple(
                (-math.inf if low is None else low, math.inf if high is None else high)
                for low, high in robot["joint_limits"]
            )
            unlimited = {
                key: tuple(math.inf if value is None else value for value in robot[key])
                for key in ("max_speed", "max_effort")
            }
            described = from_wire(Description, robot, joint_limits=limits, **unlimited)
            self.robots[described.index].description = described

    def _set_status(self, view: RobotView, message: dict[str, Any]) -> None:
        view.problem = message["problem"]
        view.status = Status(message["message"], message["values"]) if message["values"] else None
        view.episode = message["episode"] and from_wire(Episode, message["episode"])
        if view.problem or view.status is None:
            view.state = None
        elif view.state:
            view.state = replace(view.state, status=view.status)

    def _set_state(self, view: RobotView, message: dict[str, Any]) -> None:
        if view.problem or view.status is None:
            return
        view.state = from_wire(
            State,
            message,
            sampled_at=self.clock.ours(message["clock"]) - message["age"],
            status=view.status,
            imus={name: from_wire(Imu, imu) for name, imu in message.get("imus", {}).items()},
            battery=from_wire(Battery, message["battery"]) if "battery" in message else None,
        )
