"""A manager's `State`, as clients and topics are given it."""

import math
import time
from typing import Any

from ulna_client import Battery, Imu, State, Status
from ulna_control.manager import Manager
from ulna_core.geometry import Array
from ulna_core.sensors import BatteryReading, ImuReading

_KEYS = {"position": "q", "velocity": "v", "effort": "effort"}


class StateSampler:
    """A sample goes out with the time at which it was taken, and an old one not at all."""

    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._sampled_at, self._sequence = -math.inf, 0

    def sample(self, now: int, status: Status) -> State | None:
        """Return the hardware's new sample, if it has one. `now` is the present stamp in ns."""
        manager, sensed, hardware = self._manager, self._manager.state, self._manager.hardware
        repeated = not hardware.simulated and sensed.time - sensed.age < self._sampled_at + 1e-6
        if repeated or sensed.age > hardware.stale_after:
            return None
        self._sampled_at, self._sequence, age = sensed.time - sensed.age, self._sequence + 1, 0.0
        if not hardware.simulated:  # the process may have been held up since the tick
            since_tick = min(max(manager.clock.now() - sensed.time, 0.0), hardware.stale_after)
            age = since_tick + sensed.age
        stamp = now - round(age * 1e9)
        taken = time.monotonic() - age if manager.clock.real_time else math.inf
        fields = self._joints() | self._poses() | self._sensors()
        return State(round(stamp / 1e9, 6), taken, self._sequence, status, stamp=stamp, **fields)

    def _joints(self) -> dict[str, Any]:
        manager, drive = self._manager, self._manager.drive
        interfaces = {"position", *manager.hardware.state_interfaces}
        fields = {_KEYS[name]: _numbers(getattr(manager.state, name)) for name in interfaces}
        # After `enable` or a reset, and before the first tick, nothing has been sent yet.
        if manager.commanding and (drive.tracking or drive.effort is None):
            fields["reference"] = _numbers(drive.limiter.reference)
        if manager.commanding and drive.effort is not None:
            fields["commanded_effort"] = _numbers(drive.effort)
        return fields

    def _poses(self) -> dict[str, Any]:
        manager = self._manager
        if manager.robot.tcp is None:
            return {}
        pose = manager.model.pose(manager.state.position)
        goal = manager.motion.tcp_goal() if manager.commanding else pose
        return {
            **{"tcp": _numbers(pose.position), "tcp_quaternion": pose.quaternion},
            **{"target": _numbers(goal.position), "target_quaternion": goal.quaternion},
        }

    def _sensors(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for topic, reading in self._manager.state.sensors.items():
            if isinstance(reading, ImuReading) and topic.startswith("imu/"):
                vectors = _numbers(reading.acceleration), _numbers(reading.angular_velocity)
                fields.setdefault("imus", {})[topic[len("imu/") :]] = Imu(*vectors, reading.link)
            elif isinstance(reading, BatteryReading) and topic == "battery":
                measured = (reading.voltage, reading.current)
                fields[topic] = Battery(*(None if math.isnan(x) else float(x) for x in measured))
            elif topic == "latch":
                fields[topic] = bool(reading)
        return fields


def _numbers(values: Array) -> tuple[float, ...]:
    return tuple(values.tolist())
