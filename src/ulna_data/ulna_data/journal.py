"""A robot of this process, as the messages that its ROS nodes would have published."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ulna_client import State
from ulna_core import ConfigError
from ulna_core.answers import result_values
from ulna_core.cameras import JPEG_FORMAT
from ulna_core.component import diagnostic, pose_fields, status_level, xyz_fields
from ulna_core.direct import Event, SharedRobot
from ulna_data import markers, recording
from ulna_data.bag import cdr
from ulna_data.bag.storage import Loss, Message, Topic, Window
from ulna_data.topics import RECORDED

BACKLOG = 20_000
"""Events that wait for a slow disk: a minute or more, with two cameras."""
_DIAGNOSTIC = "diagnostic_msgs/msg/DiagnosticStatus"
_LATCHED = ("status", "robot_description", "sim/scene_state", "episode/status", "teleop/status")

Fields = Mapping[str, Any]


class JournalMessages:
    """A `MessageSource`. The robot's threads only note each event; the recorder encodes it."""

    def __init__(
        self, robot: SharedRobot, manager_parameters: Mapping[str, Any], *, simulated_time: bool
    ) -> None:
        assert robot.view.description is not None
        self.manager_parameters: Mapping[str, Any] | None = manager_parameters
        self._robot, self._description = robot, robot.view.description
        self._prefix = f"{robot.namespace}/".lstrip("/")
        self._simulated_time, self._epoch = simulated_time, 0
        self._events: deque[Event] = deque(maxlen=BACKLOG)
        self._losses: list[Loss] = []
        self._last = 0

    def open(self, folder: Path, patterns: Sequence[str]) -> None:
        """Begin the robot's journal. Simulated time goes on from an earlier recording's end."""
        if extra := [pattern for pattern in patterns if pattern not in RECORDED]:
            raise ConfigError(f"record_topics needs ROS, and there is no topic {extra[0]} without")
        if self._simulated_time:
            self._epoch = recording.last_arrival(folder) + recording.GAP
        robot = self._robot
        robot.journal, self._last = self._events, self.now()
        robot.log("robot_description", ("std_msgs/msg/String", {"data": self._description.urdf}))
        for topic, payload in list(robot.latched.items()):
            robot.log(topic, payload)

    def now(self) -> int:
        """Return the present in ns, on the clock of the messages."""
        return self._epoch + self._robot.stamp()

    def take(self) -> list[tuple[Topic, Message]]:
        """Return the messages since the last call, in the order of their events."""
        events = [self._events.popleft() for _ in range(len(self._events))]
        if len(events) == self._events.maxlen:  # so the oldest were pushed out
            span = Window(self._last, self._epoch + events[0].time)
            self._losses.append(Loss(span, "the recorder fell too far behind"))
        batch = []
        for event in sorted(events, key=lambda event: event.time):
            time = self._last = self._epoch + event.time
            for name, kind, fields in self._messages(event):
                topic = cdr.topic(f"/{self._prefix}{name}", kind, latched=name in _LATCHED)
                batch.append((topic, Message(topic.name, time, time, cdr.serialize(kind, fields))))
        return batch

    def losses(self) -> list[Loss]:
        """Return, once, the spans in which the queue overflowed."""
        losses, self._losses = self._losses, []
        return losses

    def _messages(self, event: Event) -> Iterator[tuple[str, str, Fields]]:
        time, topic, payload = event
        if topic == "state":
            yield from self._state(payload)
        elif topic == "status":
            name = f"{self._prefix}controller_manager"
            fields = diagnostic(status_level(payload), name, payload.message, payload.values)
            yield topic, _DIAGNOSTIC, fields | {"hardware_id": payload.robot}
        elif topic == "command_results":
            name, answer = payload
            level, values = result_values(name, self._epoch + time, answer)
            yield topic, _DIAGNOSTIC, diagnostic(level, name, answer.result, values)
        elif topic == "sim/scene_state":
            header = self._header(time, self._description.base)
            yield topic, markers.TYPE, {"markers": [markers.fields(box, header) for box in payload]}
        elif topic.endswith("_camera"):
            stamp, jpeg, intrinsics = payload
            header = {"header": self._header(stamp, f"{topic}_optical_frame")}
            image = header | {"format": JPEG_FORMAT, "data": np.frombuffer(jpeg, np.uint8)}
            yield f"{topic}/camera_info", "sensor_msgs/msg/CameraInfo", header | vars(intrinsics)
            yield f"{topic}/image_raw/compressed", "sensor_msgs/msg/CompressedImage", image
        else:
            kind, fields = payload
            if "header" in fields:
                fields = {**fields, "header": self._header(time) | fields["header"]}
            yield topic, kind, fields

    def _state(self, state: State) -> Iterator[tuple[str, str, Fields]]:
        joints = {"header": self._header(state.stamp), "name": self._description.joint_names}
        measured = {"position": state.q, "velocity": state.v, "effort": state.effort}
        yield "joint_states", "sensor_msgs/msg/JointState", joints | measured
        if state.reference or state.commanded_effort:
            sent = {"position": state.reference, "effort": state.commanded_effort}
            yield "joint_commands", "sensor_msgs/msg/JointState", joints | sent
        base = self._header(state.stamp, self._description.base)
        for topic, position, quaternion in (
            ("tcp_pose", state.tcp, state.tcp_quaternion),
            ("active_target", state.target, state.target_quaternion),
        ):
            if position and quaternion:
                pose = {"header": base, "pose": pose_fields(position, quaternion)}
                yield topic, "geometry_msgs/msg/PoseStamped", pose
        yield from self._sensors(state)

    def _sensors(self, state: State) -> Iterator[tuple[str, str, Fields]]:
        for name, imu in state.imus.items():
            fields: dict[str, Any] = {
                "header": self._header(state.stamp, imu.link),
                "orientation": {"w": 1.0},
                "orientation_covariance": [-1.0] + [0.0] * 8,  # the way to say "no orientation"
                "linear_acceleration": xyz_fields(imu.acceleration),
                "angular_velocity": xyz_fields(imu.angular_velocity),
            }
            yield f"imu/{name}", "sensor_msgs/msg/Imu", fields
        if state.battery:
            volts, amps = (math.nan if x is None else x for x in vars(state.battery).values())
            unmeasured = ("temperature", "charge", "capacity", "design_capacity", "percentage")
            fields = {"header": self._header(state.stamp), **dict.fromkeys(unmeasured, math.nan)}
            fields |= {"voltage": volts, "current": -amps, "present": volts > 0}
            yield "battery", "sensor_msgs/msg/BatteryState", fields
        if state.latch is not None:
            yield "latch", "std_msgs/msg/Bool", {"data": state.latch}

    def _header(self, stamp: int, frame: str = "") -> dict[str, Any]:
        sec, nanosec = divmod(self._epoch + stamp, 10**9)
        return {
            "stamp": {"sec": sec, "nanosec": nanosec},
            "frame_id": frame and self._prefix + frame,
        }
