"""A part of a launch, and what it needs of the host that runs it.

The gateway, viewer, teleoperation, cameras, leader arm and recorder are components. Under ROS each
is a node in a process of its own. Without ROS each is a thread beside the control loop.
"""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, get_args

from ulna_client import Command, Phase, Status
from ulna_client.clock import Clock
from ulna_client.port import RobotPort
from ulna_core.cameras import Intrinsics
from ulna_core.errors import CommandRefused
from ulna_core.schema import (
    to_number,
)

T = TypeVar("T", bool, int, float, str)
Stream: TypeAlias = Literal["joints", "poses", "sensors", "scene", "cameras"]
STREAMS: tuple[Stream, ...] = get_args(Stream)
Level: TypeAlias = Literal["ok", "warn", "error"]
_KINDS = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}
LEVELS = {"ok": 0, "warn": 1, "error": 2}


class Output(Protocol):
    """A stream of stock messages for recordings and ROS tools. No component reads one."""

    @property
    def watched(self) -> bool:
        """Whether anyone takes it."""

    def publish(self, fields: Mapping[str, Any]) -> None:
        """Send a message, given as nested fields. A header is stamped with the present."""


class CameraOutput(Protocol):
    """Where one camera's images go."""

    @property
    def watched(self) -> bool:
        """Whether anyone takes them."""

    def publish(self, stamp: int, jpeg: bytes) -> None:
        """Send an image that was taken at `stamp`, in ns."""


class Host(ABC):
    """One component's parameters, robots and lifetime."""

    clock = Clock()

    @property
    @abstractmethod
    def namespace(self) -> str:
        """Without slashes at the ends."""

    @property
    @abstractmethod
    def launch_id(self) -> str:
        """What the components of one launch have in common, also across a restart."""

    @property
    @abstractmethod
    def running(self) -> bool:
        """False once the component should end."""

    @property
    def frame_prefix(self) -> str:
        """What goes before each link's name in TF: `left/` in the namespace `left`."""
        return f"{self.namespace}/".lstrip("/")

    @abstractmethod
    def setting(
        self,
        name: str,
        default: T,
        description: str,
        on_change: Callable[[T], object] | None = None,
    ) -> T:
        """Declare a parameter of the default's type, and return its value.

        With `on_change` it can be set while running, and `on_change` may raise `UlnaError` to
        refuse. A float parameter takes `50` as well as `50.0`.
        """

    @abstractmethod
    def change_setting(self, name: str, value: Any) -> None:
        """Set one of the component's own parameters. Raises `CommandRefused`."""

    @abstractmethod
    def options(self, prefix: str) -> dict[str, Any]:
        """Declare the parameters that were given as `prefix.key`, and return them by key."""

    @abstractmethod
    def port(
        self, namespace: str, ops: Collection[str] = (), streams: Collection[Stream] = ()
    ) -> RobotPort:
        """Open a port to a robot. Beside the status it need carry only `ops` and `streams`."""

    @abstractmethod
    def serve(self, op: str, handler: Callable[[Command], str]) -> None:
        """Take this namespace's commands of one kind. `handler` runs within `spin_until`."""

    @abstractmethod
    def output(self, topic: str, message_type: str, *, latched: bool = False) -> Output:
        """Open a stream of a type such as `sensor_msgs/msg/Joy`."""

    @abstractmethod
    def camera(self, name: str, intrinsics: Intrinsics) -> CameraOutput:
        """Give this namespace's robot a camera."""

    @abstractmethod
    def stamp(self) -> int:
        """Return the present in ns, on the clock that stamps states."""

    @abstractmethod
    def announce_ready(self, note: str = "") -> None:
        """Tell the launcher that the component is at work. It shows `note`, such as a link."""

    @abstractmethod
    def spin_until(self, deadline: float) -> None:
        """Run handlers until a time on the monotonic clock; at least one, if any is waiting."""

    def say(self, text: str) -> None:
        """Tell the user."""
        print(f"{self.frame_prefix}{text}", file=sys.stderr, flush=True)


class Component:
    """Declares its parameters as it is built, and then does its work in `update`.

    One with an event loop of its own replaces `run` instead.
    """

    period = 0.01
    """Seconds between updates."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def start(self) -> str:
        """Open what must be opened on the component's own thread, and return its ready note."""
        return ""

    def update(self) -> None:
        """Do one period's work."""

    def run(self) -> None:
        """Work until the host ends the component."""
        self.host.announce_ready(self.start())
        while self.host.running:
            deadline = time.monotonic() + self.period
            self.update()
            self.host.spin_until(deadline)

    def close(self) -> None:
        """Stop threads and release devices. Ports and outputs still work here."""


def like(default: Any, name: str, value: Any) -> Any:
    """Return a parameter's `value` in the type of its default, or raise `CommandRefused`."""
    kind, number = type(default), to_number(value)
    if type(value) is kind and kind is not float:
        return value
    if kind in (int, float) and number is not None and kind(number) == number:
        return kind(number)
    raise CommandRefused(f"{name} must be {_KINDS.get(kind, kind.__name__)}, not {value!r}")


def status_level(status: Status) -> Level:
    """Return the diagnostic level of a manager's status."""
    if status.phase is Phase.FAULT:
        return "error"
    return "warn" if status.phase is Phase.STOPPED else "ok"


def diagnostic(level: Level, name: str, text: str, values: Mapping[str, str]) -> dict[str, Any]:
    """Return the fields of a diagnostic_msgs/DiagnosticStatus, for an `Output`."""
    pairs = [{"key": key, "value": value} for key, value in values.items()]
    return {"level": LEVELS[level], "name": name, "message": text, "values": pairs}


def xyz_fields(values: Sequence[float]) -> dict[str, float]:
    """Return the fields of a point, a vector or a quaternion."""
    return dict(zip("xyzw", map(float, values), strict=False))


def pose_fields(position: Sequence[float], quaternion: Sequence[float]) -> dict[str, Any]:
    """Return the fields of a geometry_msgs/Pose, from metres and (x, y, z, w)."""
    return {"position": xyz_fields(position), "orientation": xyz_fields(quaternion)}
