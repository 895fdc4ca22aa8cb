"""One robot's port as wire messages. The gateway relays, and invents nothing."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ulna_client import Answer, Command, State
from ulna_client.port import RobotPort
from ulna_client.protocol import encode
from ulna_core.answers import TARGETS
from ulna_core.command_order import StallWatch, perished

HEARTBEAT = 1.0
LONGEST_ANSWER = 15.0
"""s. A port answers well before this, unless its control loop has hung."""
_NOT_ON_THE_WIRE = ("sampled_at", "status", "stamp", "imus", "battery")


class RobotStream:
    """`tell(stream, kind, text)` gets each message for the clients."""

    def __init__(self, index: int, port: RobotPort) -> None:
        self.index, self.port, self.view = index, port, port.view
        self.tell: Callable[[RobotStream, str, str], None] = lambda *_: None
        self.sequence = 0
        self.scene = ""
        """The newest `scene` message, for a client that has just come."""
        self.unanswered = 0
        self._told: tuple[object, ...] = ()
        self._told_at, self._restarts = -math.inf, 0
        self._boxes: object = None
        self._stalls = StallWatch()

    def every(self, rate: int) -> int:
        """Return the whole-number decimation that comes nearest to `rate`, in Hz."""
        return max(round(self.view.description.rate / rate), 1) if self.view.description else 1

    def descriptor(self, rate: int) -> dict[str, Any] | None:
        """Return the robot's entry for a client at `rate` Hz, or None until it has been found."""
        if (found := self.view.description) is None:
            return None
        return vars(found) | {"index": self.index, "rate": found.rate / self.every(rate)}

    def status(self, problem: str = "") -> str:
        """Return the `status` message."""
        status, episode = self.view.status, self.view.episode
        return encode(
            {
                "type": "status",
                "robot": self.index,
                "clock": time.monotonic(),
                "problem": problem or self.view.problem,
                "message": status.message if status else "",
                "values": status.values if status else {},
                "episode": episode and vars(episode),
            }
        )

    def update(self, *, everything: bool = False) -> None:
        """Poll the port, and pass on each state and whatever has changed."""
        states, view, now = self.port.poll(everything=everything), self.view, time.monotonic()
        self._stalls.look(now)
        if view.restarts != self._restarts:  # however short the outage, clients must know of it
            self._restarts, self._told = view.restarts, ()
            self.tell(self, "status", self.status("the controller manager has restarted"))
        news = (view.problem, view.status, view.episode, view.description)
        if news != self._told or now - self._told_at >= HEARTBEAT:
            self._told, self._told_at = news, now
            self.tell(self, "status", self.status())
        if view.scene_stamp is not None and (boxes := view.scene) != self._boxes:
            message = {"type": "scene", "robot": self.index, "boxes": list(map(vars, boxes))}
            self._boxes, self.scene = boxes, encode(message)
            self.tell(self, "scene", self.scene)
        for state in states:
            self.sequence += 1
            self.tell(self, "state", self._state(state))

    async def carry_out(self, command: Command) -> Answer:
        """Send a command at once. Answers `unknown` rather than wait for ever."""
        now = time.monotonic()
        # After a stall, it may have lain in the socket since that began.
        command = replace(command, issued=self._stalls.began if self._stalls.look(now) else now)
        if refusal := perished(command, now):
            return refusal
        answer = asyncio.wrap_future(self.port.send(command))
        self.unanswered += 1
        try:
            await asyncio.wait([answer], timeout=LONGEST_ANSWER)
        finally:
            self.unanswered -= 1
        if not answer.done():
            return Answer("unknown", f"no answer within {LONGEST_ANSWER:g} s")
        if command.op not in TARGETS:
            self.update()  # so that the new status goes out before the answer
        return answer.result()

    def _state(self, state: State) -> str:
        fields = {
            k: v for k, v in vars(state).items() if v is not None and k not in _NOT_ON_THE_WIRE
        }
        if state.imus:
            fields["imus"] = {name: vars(imu) for name, imu in state.imus.items()}
        if state.battery:
            fields["battery"] = vars(state.battery)
        timing = {"sequence": self.sequence, "clock": time.monotonic(), "age": round(state.age, 6)}
        return encode({"type": "state", "robot": self.index, **fields, **timing})
