"""Commands on the wire, and the limits that both ends keep. docs/protocol.md is the reference."""

import json
import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from ulna_client.errors import Refused

VERSION = 1
DEFAULT_PORT = 8710
RATES = (30, 60, 120)
MAX_MESSAGE_BYTES = 512 * 1024
MAX_POINTS = 5000
MAX_JOINTS = 64
MAX_TEXT = 1000
MAX_SECONDS = 1e6
_UNSENDABLE = re.compile(r"[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Command:
    """One request. `OPS` says which of the fields below `expires` each `op` takes."""

    op: str
    robot: int = 0
    id: int | None = None
    expires: float | None = None
    """On the gateway's clock. A command that is held up beyond this is refused."""
    name: str | None = None
    joints: Mapping[str, float] | None = None
    position: Sequence[float] | None = None
    orientation: Sequence[float] | None = None
    names: Sequence[str] | None = None
    times: Sequence[float] | None = None
    points: Sequence[Sequence[float]] | None = None
    link: str | None = None
    force: Sequence[float] | None = None
    torque: Sequence[float] | None = None
    natural_frequency: float | None = None
    damping_ratio: float | None = None
    paused: bool | None = None
    task: str | None = None
    max_age: float | None = None
    seed: int | None = None
    via: Sequence[float] | None = None
    speed: float | None = None
    value: float | None = None

    # What ROS topics and operators can say, and the wire cannot.
    positions: Sequence[float] | None = None
    efforts: Sequence[float] | None = None
    velocities: Sequence[Sequence[float]] | None = None
    frame: str | None = None
    owner: str | None = None
    issued: float | None = None
    """When it was given, on the robot's monotonic clock, if it may have waited since."""
    accelerations: Sequence[Sequence[float]] | None = None
    delay: float | None = None
    """Seconds for which a trajectory's joints wait before it starts."""

    def encode(self) -> str:
        """Return the command as the wire's JSON."""
        return encode({key: value for key, value in vars(self).items() if value is not None})


_PLAIN = (
    *("ping", "home", "hold", "stop", "enable", "disable", "step"),
    *("keep_episode", "discard_episode", "undo_episode", "engage_leader", "release_leader"),
)
OPS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "mode": (("name",), ()),
    "joints": (("joints",), ()),
    "tcp": (("position",), ("orientation",)),
    "line": (("position",), ("orientation", "speed")),
    "arc": (("via", "position"), ("speed",)),
    "poses": (("names", "points"), ("speed",)),
    "trajectory": (("names", "times", "points"), ()),
    "gains": ((), ("natural_frequency", "damping_ratio")),
    "parameter": (("name", "value"), ()),
    "push": (("link", "force"), ("torque",)),
    "reset": ((), ("seed",)),
    "pause": (("paused",), ()),
    "camera": (("name",), ("max_age",)),
    "start_episode": ((), ("task",)),
} | dict.fromkeys(_PLAIN, ((), ()))
"""The fields that each op needs, and those that it may have."""


class Malformed(Refused):
    """`id` is the command's, if that much could be read."""

    id: int | None = None


def encode(message: Mapping[str, Any]) -> str:
    """Strict JSON, in which a number that is not finite becomes null."""
    try:
        return json.dumps(message, separators=(",", ":"), allow_nan=False)
    except ValueError:
        return encode(json.loads(json.dumps(message), parse_constant=lambda _: None))


def parse_command(text: str | bytes) -> Command:
    """Raises `Malformed`, and nothing else, for whatever is not a well-formed command."""
    if not isinstance(text, str):
        raise Malformed("a command must be a text message, not a binary one")
    try:
        fields = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        _wrong("a command", "a JSON object", fields)
    number = _whole("id", fields["id"]) if "id" in fields else None
    try:
        return checked(fields)
    except Malformed as error:
        error.id = number
        raise


def checked(fields: Mapping[str, Any]) -> Command:
    """Make a command from a message's fields, or raise an error that names the wrong one."""
    op = fields.get("op")
    if not isinstance(op, str) or op not in OPS:
        _wrong("op", f"one of {', '.join(OPS)}", op)
    needed, optional = OPS[op]
    known = ("op", "id", "robot", "expires", *needed, *optional)
    for key in fields:
        if key not in known:
            raise Malformed(f"{op} has no field {reprlib.repr(key)} (known: {', '.join(known)})")
    if missing := [key for key in needed if key not in fields]:
        raise Malformed(f"{op} needs {' and '.join(missing)}")
    command = Command(**{key: _READERS[key](key, value) for key, value in fields.items()})
    if op == "gains" and not fields.keys() & optional:
        raise Malformed("gains needs natural_frequency or damping_ratio")
    if op == "trajectory" and len(fields["times"]) != len(fields["points"]):
        raise Malformed("a trajectory needs one time for each point")
    if any(len(point) != len(fields["names"]) for point in fields.get("points", ())):
        raise Malformed("each point needs one position for each name")
    return command


def _wrong(key: str, wanted: str, value: object) -> NoReturn:
    raise Malformed(f"{key} must be {wanted}, not {reprlib.repr(value):.80}")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object, as `object_pairs_hook`. Raises `ValueError` for a repeated key."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r:.80} is given twice")
        mapping[key] = value
    return mapping


def _number(key: str, value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e300:
        _wrong(key, "a finite number", value)
    return float(value)


def _seconds(key: str, value: Any) -> float:
    if not 0 <= _number(key, value) <= MAX_SECONDS:
        _wrong(key, f"from 0 to {MAX_SECONDS:g} seconds", value)
    return float(value)


def _whole(key: str, value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**53:
        _wrong(key, "a whole number from 0", value)
    return value


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        _wrong(key, "true or false", value)
    return value


def _text(key: str, value: Any) -> str:
    """ROS strings hold neither NUL nor half of a surrogate pair."""
    if not isinstance(value, str) or len(value) > MAX_TEXT:
        _wrong(key, f"text of at most {MAX_TEXT} characters", value)
    if _UNSENDABLE.search(value):
        _wrong(key, "valid Unicode without NUL", value)
    return value


def _joints(key: str, value: Any) -> dict[str, float]:
    if not isinstance(value, dict) or not 1 <= len(value) <= MAX_JOINTS:
        _wrong(key, f"an object of 1 to {MAX_JOINTS} names and positions", value)
    return {_text("a joint's name", name): _number(name, q) for name, q in value.items()}


_Reader = Callable[[str, Any], Any]


def _list(item: _Reader, fewest: int, most: int) -> _Reader:
    def read(key: str, value: Any) -> list[Any]:
        if not isinstance(value, list) or not fewest <= len(value) <= most:
            _wrong(key, f"a list of {fewest}{f' to {most}' * (most > fewest)} items", value)
        return [item(key, entry) for entry in value]

    return read


_READERS: dict[str, _Reader] = {
    **dict.fromkeys(("op", "name", "link", "task"), _text),
    **dict.fromkeys(("id", "robot", "seed"), _whole),
    **dict.fromkeys(("expires", "speed", "natural_frequency", "damping_ratio"), _number),
    **dict.fromkeys(("position", "via", "force", "torque"), _list(_number, 3, 3)),
    "orientation": _list(_number, 4, 4),
    "joints": _joints,
    "names": _list(_text, 1, MAX_JOINTS),
    "times": _list(_seconds, 1, MAX_POINTS),
    "points": _list(_list(_number, 1, MAX_JOINTS), 1, MAX_POINTS),
    "value": _number,
    "paused": _flag,
    "max_age": _seconds,
}
