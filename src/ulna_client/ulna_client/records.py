"""What a client is told. Units are SI, quaternions are (x, y, z, w), poses are in the base link."""

import io
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias, TypeVar

from ulna_client.errors import ClientError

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

    @property
    def dof(self) -> int:
        return len(self.joint_names)


class _Value:
    def __init__(self, key: str) -> None:
        self._key = key

    def __get__(self, status: "Status | None", _: type) -> str:
        return status.values.get(self._key, "") if status else ""


@dataclass(frozen=True)
class Status:
    """The controller manager's `status`. `values` has every key, the hardware's own included."""

    message: str
    values: Mapping[str, str]

    mode = _Value("mode")
    phase = _Value("state")
    """`inactive`, `active`, `stopped` or `fault`."""
    source = _Value("source")
    owner = _Value("owner")
    """Who has taken over, if anyone."""
    fault = _Value("fault")
    last_refusal = _Value("last_refusal")

    @property
    def natural_frequency(self) -> float:
        return float(self.values["natural_frequency"])

    @property
    def damping_ratio(self) -> float:
        return float(self.values["damping_ratio"])

    @property
    def sim_time(self) -> float | None:
        """As of the last status, which comes at least once a second. None on hardware."""
        return float(self.values["sim_time"]) if "sim_time" in self.values else None


@dataclass(frozen=True)
class Imu:
    acceleration: Numbers
    angular_velocity: Numbers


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
    """The sample's ROS stamp, in seconds."""
    sampled_at: float
    """On this machine's `time.monotonic()`."""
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

    @property
    def mode(self) -> str:
        return self.status.mode

    @property
    def tcp_error(self) -> float | None:
        return math.dist(self.tcp, self.target) if self.tcp and self.target else None


@dataclass(frozen=True)
class Box:
    name: str
    position: Numbers
    quaternion: Numbers
    size: Numbers
    rgba: Numbers


@dataclass(frozen=True)
class Episode:
    recording: bool
    number: int
    """The running episode's, from 1, or else the next one's."""
    kept: int
    task: str
    error: str
    """Why nothing can be written, if that is so."""


@dataclass(frozen=True)
class Image(_Sampled):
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
    result: str
    """`accepted` or `clamped`. On the wire also `refused`, `overridden` or `unknown`."""
    reason: str = ""
    data: Mapping[str, Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Connection:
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
