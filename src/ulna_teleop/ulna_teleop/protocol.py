"""What the page sends: one JSON object a message. docs/teleop.md lists them.

Poses are in WebXR's axes: x right, y up, z back.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeAlias

from ulna_client import Refused
from ulna_client.protocol import checked
from ulna_core import UlnaError
from ulna_core.geometry import Quaternion
from ulna_teleop.vectors import Vec

SIDES = ("left", "right")
MAX_MESSAGE = 4096
MAX_INPUTS = 16
MAX_DISTANCE = 1e4
CALLS = (
    *("stop", "enable", "reset"),
    *("start_episode", "keep_episode", "discard_episode", "undo_episode"),
)
PRESSED = 0.4


class MalformedInput(UlnaError):
    """A message that is dropped and counted."""


class Button(IntEnum):
    """Places in a Touch controller's gamepad."""

    TRIGGER = 0
    GRIP = 1
    STICK = 3
    LOWER = 4  # A or X
    UPPER = 5  # B or Y


@dataclass(frozen=True, slots=True)
class Tracked:
    """A pose in the page's space: metres, and a unit quaternion."""

    position: Vec
    rotation: Quaternion


@dataclass(frozen=True, slots=True)
class Hand:
    """One controller in one frame. Buttons are from 0 to 1, and axes from -1 to 1."""

    pose: Tracked | None
    estimated: bool
    buttons: tuple[float, ...]
    axes: tuple[float, ...]
    jaw: float | None = None
    """In place of the trigger, how fast to close the jaw: from -1, which opens, to 1."""

    def value(self, button: Button) -> float:
        """Return how far a button is down, from 0 to 1."""
        return self.buttons[button] if button < len(self.buttons) else 0.0


@dataclass(frozen=True, slots=True)
class InputFrame:
    """The head and the hands at one instant."""

    time: float
    """Seconds on the page's clock."""
    epoch: float
    """Changes whenever the origin does."""
    head: Tracked | None
    hands: Mapping[str, Hand]
    desktop: bool = False
    """From keys, a pointer or a gamepad, so there is no wrist to pivot about."""
    view: str = ""
    """The camera whose picture the motion is relative to."""

    @property
    def idle(self) -> bool:
        """Whether no button is down."""
        return all(hand.value(b) < PRESSED for hand in self.hands.values() for b in Button)


@dataclass(frozen=True)
class Pause:
    """The page is hidden or has left VR."""


@dataclass(frozen=True)
class Ping:
    """A request for an echo of `time`, in seconds on the page's clock."""

    time: float


@dataclass(frozen=True)
class Choose:
    """A new value for a setting."""

    name: str
    value: object


@dataclass(frozen=True)
class Call:
    """One of `CALLS`."""

    service: str


@dataclass(frozen=True)
class RestoreDefaults:
    """Put every setting back."""


@dataclass(frozen=True)
class NameTask:
    """The task of the next episodes."""

    text: str


Message: TypeAlias = InputFrame | Pause | Ping | Choose | Call | RestoreDefaults | NameTask


def parse(text: str | bytes) -> Message:
    """Return the message in `text`, or raise `MalformedInput`."""
    if len(text) > MAX_MESSAGE:
        raise MalformedInput(f"longer than {MAX_MESSAGE} characters")
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        raise MalformedInput("not JSON") from None
    match message:
        case {"type": "frame", "t": time, "epoch": epoch, "hands": dict(hands)}:
            return InputFrame(
                _number(time, "t", 0, 1e15) / 1e3,
                _number(epoch, "epoch", 0, 1e15),
                _pose(message.get("head")),
                {side: _hand(hands[side]) for side in SIDES if side in hands},
                message.get("desktop") is True,
                view if isinstance(view := message.get("view"), str) else "",
            )
        case {"type": "pause"}:
            return Pause()
        case {"type": "ping", "t": time}:
            return Ping(_number(time, "t", 0, 1e15) / 1e3)
        case {"type": "set", "name": str(name), "value": bool(value)}:
            return Choose(name, value)
        case {"type": "set", "name": str(name), "value": value}:
            return Choose(name, _number(value, "value", -1e15, 1e15))
        case {"type": "defaults"}:
            return RestoreDefaults()
        case {"type": "task", "text": text}:
            try:
                return NameTask(checked({"op": "start_episode", "task": text}).task or "")
            except Refused as refusal:
                raise MalformedInput(str(refusal)) from None
        case {"type": "call", "name": str(name)} if name in CALLS:
            return Call(name)
    raise MalformedInput("not a known type of message, or a field is missing")


def _hand(hand: Any) -> Hand:
    match hand:
        case {"pose": pose, "estimated": bool(estimated), "buttons": buttons, "axes": axes}:
            pressed, tilted = _numbers(buttons, "buttons", 0, 1), _numbers(axes, "axes", -1, 1)
            if len(pressed) > Button.GRIP:
                jaw = _number(hand["jaw"], "jaw", -1, 1) if "jaw" in hand else None
                return Hand(_pose(pose), estimated, pressed, tilted, jaw)
    raise MalformedInput("a hand needs pose, estimated, axes, and buttons for trigger and grip")


def _pose(values: object) -> Tracked | None:
    if values is None:
        return None
    numbers = _numbers(values, "pose", -MAX_DISTANCE, MAX_DISTANCE)
    norm = math.hypot(*numbers[3:])
    if len(numbers) != 7 or not 0.9 < norm < 1.1:
        raise MalformedInput("a pose is x, y, z and a unit quaternion")
    x, y, z, qx, qy, qz, qw = numbers
    return Tracked((x, y, z), (qx / norm, qy / norm, qz / norm, qw / norm))


def _numbers(values: object, what: str, low: float, high: float) -> tuple[float, ...]:
    if not isinstance(values, list) or len(values) > MAX_INPUTS:
        raise MalformedInput(f"{what} must be a list of at most {MAX_INPUTS} numbers")
    return tuple([_number(value, what, low, high) for value in values])


def _number(value: Any, what: str, low: float, high: float) -> float:
    if type(value) not in (int, float) or not low <= value <= high:
        raise MalformedInput(f"{what} needs numbers from {low:g} to {high:g}")
    return float(value)
