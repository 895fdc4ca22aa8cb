"""What a client is told. Units are SI, quaternions are (x, y, z, w), poses are in the base link."""

import io
import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias, TypeVar

from ulna_client.errors import ClientError
from ulna_client.status import Status as Status

Numbers: TypeAlias = tuple[float, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Description:
    """One robot. Whatever is given for each joint is in the order of `joint_names`."""

    name: str
    index: int
    namespace: str
    joint_names: tuple[str, ...]
    joint_limits: tuple[tuple[float, float], ...]
    sliding: tuple[bool, ...]
    max_speed: Numbers
    max_effort: Numbers
    home: Numbers
    rest: Numbers | None
    modes: tuple[str, ...]
    base: str
    base_position: Numbers
    base_quaternion: Numbers
    """With `base_position`, the base link in the `world` frame."""
    tcp: str | None
    """A link."""
    gripper: str | None
    """A joint."""
    simulated: bool
    command_interface: str
    cameras: tuple[str, ...]
    rate: float
    """Hz at which this client really gets states."""
    urdf: str = field(repr=False)

    @classmethod
    def of(
        cls, summary: Mapping[str, Any], urdf: str, status: Status, namespace: str, index: int = 0
    ) -> "Description":
        """Join a manager's `robot_summary`, URDF and status. It has no cameras yet."""
        offered = {key: getattr(status, key) for key in ("modes", "simulated", "command_interface")}
        place = {"index": index, "namespace": namespace, "rate": status.state_rate}
        return from_wire(cls, summary, urdf=urdf, cameras=(), **offered, **place)

    @property
    def dof(self) -> int:
        """The number of joints."""
        return len(self.joint_names)


@dataclass(frozen=True)
class Imu:
    """Acceleration with gravity (m/s²) and angular velocity (rad/s), in the axes of `link`."""

    acceleration: Numbers
    angular_velocity: Numbers
    link: str = ""


@dataclass(frozen=True)
class Battery:
    """Volts, and amperes drawn. None for what is not measured."""

    voltage: float | None
    current: float | None


class _Sampled:
    sampled_at: float

    @property
    def age(self) -> float:
        """Seconds from the sampling until now. It grows while you keep the object."""
        return max(time.monotonic() - self.sampled_at, 0.0)


@dataclass(frozen=True)
class State(_Sampled):
    """One sample. What the robot does not have or report is None."""

    time: float
    """The sample's stamp in seconds: Unix time, or simulated time."""
    sampled_at: float
    """On this machine's `time.monotonic()`. Infinite in a stepped run, where nothing ages."""
    sequence: int
    status: Status
    q: Numbers
    v: Numbers | None = None
    effort: Numbers | None = None
    reference: Numbers | None = None
    """Where the joints are being told to be at this moment, after the limiter."""
    commanded_effort: Numbers | None = None
    tcp: Numbers | None = None
    tcp_quaternion: Numbers | None = None
    target: Numbers | None = None
    """Where the TCP is being sent."""
    target_quaternion: Numbers | None = None
    imus: Mapping[str, Imu] = field(default_factory=dict)
    battery: Battery | None = None
    latch: bool | None = None
    stamp: int = field(default=0, compare=False, repr=False)
    """`time` in ns, to join it exactly with images. A gateway does not send it."""

    @property
    def mode(self) -> str:
        """The control mode in force."""
        return self.status.mode

    @property
    def tcp_error(self) -> float | None:
        """The distance in metres from the TCP to its target, if it has one."""
        return math.dist(self.tcp, self.target) if self.tcp and self.target else None


@dataclass(frozen=True)
class Box:
    """One shape of a simulated scene, which fills a box of `size` metres about `position`."""

    name: str
    position: Numbers
    quaternion: Numbers
    size: Numbers
    rgba: Numbers
    shape: str = "box"
    """`box`, `cylinder` (along z), `sphere`, `mesh`, or `frame`: a camera or light, not drawn."""
    mesh: str = ""
    """A mesh's STL file on the simulator's machine. It fills the unit cube: scale it by `size`."""
    tracked: bool = False
    """Whether it moves or starts at random, and so is part of `environment_state`."""
    at_goal: bool | None = None
    """Whether the scene's success test holds for it. None if the test asks nothing of it."""

    @property
    def tags(self) -> str:
        """`tracked` and `at_goal` as words, for the `text` of a marker."""
        goal = {None: [], True: ["at_goal"], False: ["off_goal"]}[self.at_goal]
        return " ".join(["tracked"] * self.tracked + goal)

    def with_tags(self, tags: str) -> "Box":
        """Return a copy whose `tracked` and `at_goal` are read from a marker's `text`."""
        words = tags.split()
        at_goal = True if "at_goal" in words else False if "off_goal" in words else None
        return replace(self, tracked="tracked" in words, at_goal=at_goal)


MARKER_TYPES = {"frame": 0, "box": 1, "sphere": 2, "cylinder": 3, "mesh": 10}
"""The `type` of the visualization_msgs/Marker that carries each `Box.shape`."""


def environment_state(scene: Iterable[Box]) -> dict[str, float]:
    """Return, by name and in order, each tracked object's position (m) and quaternion."""
    axes = ("x", "y", "z", "qx", "qy", "qz", "qw")
    return {
        f"{box.name}.{axis}": value
        for box in scene
        if box.tracked
        for axis, value in zip(axes, (*box.position, *box.quaternion), strict=True)
    }


def scene_success(scene: Iterable[Box]) -> bool | None:
    """Return whether the scene's success test holds, or None if it has none."""
    verdicts = [box.at_goal for box in scene if box.at_goal is not None]
    return all(verdicts) if verdicts else None


@dataclass(frozen=True)
class Episode:
    """What a recorder is doing."""

    recording: bool
    number: int
    """The running episode's, from 1, or else the next one's."""
    kept: int
    task: str
    error: str
    """Why nothing can be written, if that is so."""

    @classmethod
    def parse(cls, values: Mapping[str, str]) -> "Episode":
        """Read the text of an `episode/status` message."""
        counts = (values.get(key, "") for key in ("number", "kept"))
        number, kept = (int(count) if count.isdecimal() else 0 for count in counts)
        recording = values.get("state") == "recording"
        return cls(recording, number, kept, values.get("task", ""), values.get("error", ""))

    @property
    def values(self) -> dict[str, str]:
        """The text of an `episode/status` message."""
        state = "recording" if self.recording else "idle"
        counts = {"number": str(self.number), "kept": str(self.kept)}
        return {"state": state, **counts, "task": self.task, "error": self.error}


@dataclass(frozen=True)
class Image(_Sampled):
    """One camera frame, stamped as a `State` is."""

    jpeg: bytes = field(repr=False)
    time: float
    sampled_at: float
    intrinsics: Numbers | None = None
    """The 3 x 3 camera matrix, row by row, if the camera gives one."""

    def array(self) -> Any:
        """A NumPy array of height x width x 3 bytes, RGB."""
        try:
            import numpy
            import PIL.Image
        except ImportError:
            raise ClientError("decoding an image needs: pip install numpy pillow") from None
        return numpy.array(PIL.Image.open(io.BytesIO(self.jpeg)).convert("RGB"))


@dataclass(frozen=True)
class Answer:
    """What became of a command."""

    result: str
    """`accepted` or `clamped`. On the wire also `refused`, `overridden` or `unknown`."""
    reason: str = ""
    data: Mapping[str, Any] | None = field(default=None, repr=False)

    @property
    def carried_out(self) -> bool:
        """Whether the command took effect, clamped or not."""
        return self.result in ("accepted", "clamped")


@dataclass(frozen=True)
class Connection:
    """Whether states are arriving."""

    streaming: bool
    detail: str
    """Why not, if it is not streaming."""
    outages: int
    """How often the stream has broken since the client was made."""


def from_wire(kind: type[T], message: Mapping[str, Any], **extra: Any) -> T:
    """Keys that this version does not know are left out, so that the protocol can grow."""
    names = {entry.name for entry in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: _frozen(message[key]) for key in names & message.keys()} | extra)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
