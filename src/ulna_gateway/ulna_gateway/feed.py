"""What the gateway knows of one robot, and the messages that say so. It invents none of it."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from ulna_client.protocol import encode
from ulna_gateway.frames import Joiner

STATE_SILENCE = 1.0
STATUS_SILENCE = 2.5
HEARTBEAT = 1.0
SENSOR_LIFE = 1.0
_POSES = ("tcp_pose", "active_target")


def age_of(stamp: int) -> float:
    """Seconds since a stamp in ns. A stamp in simulated time says nothing of that, and gives 0."""
    age = (time.time_ns() - stamp) / 1e9
    return age if 0 < age < 86400 else 0.0


class Feed:
    """Its ROS side fills it in. `tell(feed, kind, text)` gets each message for the clients."""

    def __init__(self, index: int, namespace: str) -> None:
        self.index, self.namespace = index, namespace
        self.tell: Callable[[Feed, str, str], None] = lambda *_: None
        self.joiner = Joiner()
        self.sequence = 0
        self.urdf = ""
        self.cameras: list[str] = []
        self.values: Mapping[str, str] = {}
        self.matched = False
        """Whether DDS has matched the command topics and services."""
        self.scene = ""
        self._summary: dict[str, Any] = {}
        self._message = ""
        self._episode: dict[str, Any] | None = None
        self._sensors: dict[str, tuple[float, Any]] = {}
        self._status_at = self._state_at = self._told_at = -math.inf
        self._told: tuple[object, ...] = ()

    @property
    def found(self) -> bool:
        return bool(self._summary and self.urdf and self.values and self.matched)

    @property
    def source_rate(self) -> float:
        return float(self.values.get("state_rate", 120))

    def every(self, rate: int) -> int:
        """The whole-number decimation that comes nearest to `rate`."""
        return max(round(self.source_rate / rate), 1)

    def alive(self, now: float) -> bool:
        heard = now - self._status_at < STATUS_SILENCE or now - self._state_at < STATE_SILENCE
        return self.found and heard

    def problem(self, now: float) -> str:
        """Why no state is flowing. Empty while it is."""
        if not self.found:
            return f"no controller manager has been found in /{self.namespace}"
        if not self.alive(now):
            return "the controller manager has gone silent"
        if now - self._state_at >= STATE_SILENCE:
            return f"the robot gives no state{f': {f}' if (f := self.values['fault']) else ''}"
        return ""

    def objection(self, op: str, now: float) -> str:
        """Why a command is not worth sending. `stop` always is."""
        if not self.alive(now) and op != "stop":
            return self.problem(now)
        if op in ("reset", "step", "pause", "push") and self.values["simulated"] != "true":
            return f"{op} is for simulations, and this robot is real"
        return ""

    def yields_to_override(self, op: str) -> bool:
        """Whether an operator is why a service was refused, which a Trigger has no field for."""
        taken_over = self.values.get("state") == "active" and bool(self.values.get("owner"))
        return taken_over and op in ("home", "hold", "disable")

    def set_summary(self, summary: dict[str, Any], now: float) -> None:
        """A manager sends one as it starts, so a second one tells of a restart."""
        if self._summary:
            self._state_at = -math.inf
            self._sensors.clear()
            self._tell_status(now)
        self._summary = {key: value for key, value in summary.items() if key != "version"}
        self.joiner.required = ("joint_states", *(_POSES if summary["tcp"] else ()))

    def set_status(self, message: str, values: Mapping[str, str], now: float) -> None:
        self._message, self.values, self._status_at = message, values, now

    def set_episode(self, values: Mapping[str, str] | None) -> None:
        self._episode = None
        if values:
            counts = {key: values.get(key, "") for key in ("number", "kept")}
            self._episode = {"recording": values.get("state") == "recording"}
            self._episode |= {key: int(n) if n.isdecimal() else 0 for key, n in counts.items()}
            self._episode |= {key: values.get(key, "") for key in ("task", "error")}

    def set_sensor(self, topic: str, reading: Any, now: float) -> None:
        self._sensors[topic] = (now, reading)

    def set_scene(self, boxes: list[dict[str, Any]]) -> None:
        scene = encode({"type": "scene", "robot": self.index, "boxes": boxes})
        if scene != self.scene:
            self.scene = scene
            self.tell(self, "scene", scene)

    def descriptor(self, rate: int) -> dict[str, Any]:
        return self._summary | {
            "index": self.index,
            "namespace": self.namespace,
            "modes": self.values["modes"].split(","),
            "simulated": self.values["simulated"] == "true",
            "command_interface": self.values["command_interface"],
            "cameras": self.cameras,
            "rate": self.source_rate / self.every(rate),
            "urdf": self.urdf,
        }

    def status(self, now: float) -> str:
        alive = self.alive(now)
        return encode(
            {
                "type": "status",
                "robot": self.index,
                "clock": now,
                "problem": self.problem(now),
                "message": self._message if alive else "",
                "values": self.values if alive else {},
                "episode": self._episode,
            }
        )

    def update(self, now: float) -> None:
        """Pass on what has changed, and each frame that is whole."""
        frames = list(self.joiner.finished(now))
        if frames:
            self._state_at = now - age_of(frames[-1].stamp)
        self._tell_status(now)
        if self.problem(now):
            return
        for frame in frames:
            self.sequence += 1
            state = {"type": "state", "robot": self.index, "sequence": self.sequence}
            state |= {"time": frame.stamp / 1e9, "clock": time.monotonic()}
            state["age"] = round(age_of(frame.stamp) or now - frame.opened_at, 6)
            for fields in frame.parts.values():
                state |= fields
            self.tell(self, "state", encode(state | self._readings(now)))

    def _tell_status(self, now: float) -> None:
        described = (self._summary, self.urdf, self.cameras, self.found)
        news = (self.problem(now), self._message, self.values, self._episode, described)
        if news != self._told or now - self._told_at >= HEARTBEAT:
            self._told, self._told_at = news, now
            self.tell(self, "status", self.status(now))

    def _readings(self, now: float) -> dict[str, Any]:
        readings: dict[str, Any] = {}
        for topic, (heard_at, reading) in self._sensors.items():
            if now - heard_at < SENSOR_LIFE and topic.startswith("imu/"):
                readings.setdefault("imus", {})[topic.removeprefix("imu/")] = reading
            elif now - heard_at < SENSOR_LIFE:
                readings[topic] = reading
        return readings
