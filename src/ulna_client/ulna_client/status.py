"""A controller manager's status, and the one place that says whether it takes commands."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple


class Phase(StrEnum):
    """The lifecycle in four words, as the status key `state` gives it."""

    INACTIVE = "inactive"
    ACTIVE = "active"
    STOPPED = "stopped"
    FAULT = "fault"


class Lifecycle(StrEnum):
    """The states of a controller manager. docs/control.md draws the transitions."""

    INACTIVE = "inactive"
    ACTIVE = "active"
    OVERRIDDEN = "overridden"
    PARKING = "parking"
    STOPPED = "stopped"
    FAULT_HOLDING = "fault_holding"
    FAULT_SILENT = "fault_silent"
    """State went stale. Nothing is written until `enable`, so a reconnect moves nothing."""
    FAULT_INACTIVE = "fault_inactive"

    @cached_property
    def phase(self) -> Phase:
        """The coarser name of this state."""
        if self in (Lifecycle.OVERRIDDEN, Lifecycle.PARKING):
            return Phase.ACTIVE
        return Phase(self.value.partition("_")[0])

    def refusal(self, fault: str, owner: str) -> str:
        """Return why a target is refused in this state, and what to do; "" if it is obeyed."""
        if self is Lifecycle.ACTIVE:
            return ""
        if self is Lifecycle.OVERRIDDEN:
            return f"{owner!r} has taken over, and must release; if it is gone, call `enable`"
        if self is Lifecycle.PARKING:
            return "the robot is parking; call `enable` to keep it on"
        if self.phase is Phase.FAULT:
            return f"fault: {fault}. Remove the cause, then call `enable`"
        return f"the robot is {self}; call `enable`"


@dataclass(frozen=True)
class Contact:
    """Two bodies that touch or nearly do: links, `table`, or keep-out boxes."""

    bodies: tuple[str, str]
    distance: float
    """m. Negative where their shapes overlap."""
    points: tuple[tuple[float, ...], tuple[float, ...]]
    """The point of each body that is nearest to the other, in the base link's frame."""


class ControllerParameter(NamedTuple):
    """A number that the user's controller declares, and its present value."""

    name: str
    value: float
    default: float
    low: float
    high: float
    unit: str


@dataclass(frozen=True, init=False)
class Status:
    """What a controller manager is doing. docs/topics.md describes each field.

    It is built from keywords, or from the text `values` that ROS and the wire protocol carry.
    """

    robot: str = ""
    lifecycle: Lifecycle = Lifecycle.INACTIVE
    mode: str = ""
    modes: tuple[str, ...] = ()
    source: str = ""
    owner: str = ""
    """Who has taken over, if anyone."""
    holding: bool = False
    powered: bool = False
    enabled_at: float | None = None
    """When the robot last became active, s. A change tells of a stop that was missed."""
    fault: str = ""
    last_refusal: str = ""
    contact: Contact | None = None
    """The nearest two bodies that the guard keeps apart, while they are within 10 mm."""
    blocked: str = ""
    """What keeps the robot from its target, while something does."""
    natural_frequency: float = 0.0
    damping_ratio: float = 0.0
    parameters: tuple[ControllerParameter, ...] = ()
    controller_error: str = ""
    """Why the user's controller failed or did not load, with the file and line."""
    simulated: bool = False
    command_interface: str = ""
    estimated: tuple[str, ...] = ()
    resets: int = 0
    state_rate: float = 120.0
    state_age: float = 0.0
    sim_time: float | None = None
    """As of this status, which comes at least once a second. None on hardware."""
    real_time_factor: float | None = None
    details: Mapping[str, str] = field(default_factory=dict)
    """What the back end adds, such as temperatures."""

    def __init__(
        self, message: str = "", values: Mapping[str, str] | None = None, **fields: Any
    ) -> None:
        if unknown := fields.keys() - self.__dataclass_fields__.keys():
            raise TypeError(f"Status has no field {min(unknown)!r}")
        if values is not None:
            fields = {"values": values, **_parse(values), **fields}
        fields.setdefault("details", {})
        vars(self).update(fields, **({"message": message} if message else {}))

    @property
    def phase(self) -> Phase:
        """`inactive`, `active`, `stopped` or `fault`."""
        return self.lifecycle.phase

    @property
    def can_command(self) -> bool:
        """Whether a target would be obeyed. If not, `reason` says why."""
        return self.lifecycle is Lifecycle.ACTIVE

    @property
    def reason(self) -> str:
        """Why a target would be refused, and what to do about it; "" if it would be obeyed."""
        return self.lifecycle.refusal(self.fault, self.owner)

    def can_override(self, owner: str) -> bool:
        """Return whether an override in the name of `owner` would be obeyed."""
        return self.can_command or (self.lifecycle is Lifecycle.OVERRIDDEN and self.owner == owner)

    @cached_property
    def message(self) -> str:
        """The fault, or else the phase and the mode."""
        return self.fault or f"{self.phase} in mode {self.mode}"

    @cached_property
    def values(self) -> Mapping[str, str]:
        """Every field as text, the back end's included."""
        given = {key: getattr(self, key) for key in _TEXT}
        texts = {key: _TEXT[key].write(value) for key, value in given.items() if value is not None}
        return {**self.details, "state": self.phase.value, "enabled_at": "", **texts}

    def as_json(self) -> dict[str, Any]:
        """Return `values` with the manager's numbers, flags and lists typed."""
        typed = {key: getattr(self, key) for key in _TEXT if key in self.values}
        return {**self.values, **typed, "contact": self.contact and asdict(self.contact)}


class _Text(NamedTuple):
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _number(spec: str) -> _Text:
    return _Text(float, lambda value: format(value, spec))


def _read_contact(text: str) -> Contact:
    match json.loads(text):
        case {"bodies": [str(a), str(b)], "distance": float(gap), "points": [[*here], [*there]]}:
            return Contact((a, b), gap, (tuple(here), tuple(there)))
    raise ValueError(text)


_FLAG = _Text("true".__eq__, lambda flag: str(flag).lower())
_NAMES = _Text(lambda text: tuple(filter(None, text.split(","))), ",".join)
_TEXT = {
    **dict.fromkeys(("robot", "mode", "source", "owner", "fault", "reason"), _Text(str)),
    **dict.fromkeys(("last_refusal", "blocked", "command_interface"), _Text(str)),
    **dict.fromkeys(("can_command", "holding", "powered", "simulated"), _FLAG),
    **dict.fromkeys(("modes", "estimated"), _NAMES),
    **dict.fromkeys(("natural_frequency", "damping_ratio", "state_rate"), _number("g")),
    **dict.fromkeys(("sim_time", "real_time_factor"), _number(".3f")),
    "lifecycle": _Text(Lifecycle),
    "contact": _Text(_read_contact, lambda contact: json.dumps(asdict(contact))),
    "controller_error": _Text(str),
    "parameters": _Text(
        lambda text: tuple(ControllerParameter(*row) for row in json.loads(text)), json.dumps
    ),
    "enabled_at": _number(".6f"),
    "state_age": _number(".4f"),
    "resets": _Text(int),
}


def _parse(values: Mapping[str, str]) -> dict[str, Any]:
    """A value that cannot be read keeps its default: a bag's `status` may be another node's."""
    fields: dict[str, Any] = {"lifecycle": _lifecycle_of_first_release(values)}
    for key in _TEXT.keys() & values.keys() & Status.__dataclass_fields__.keys():
        with suppress(ValueError, TypeError):
            fields[key] = _TEXT[key].read(values[key])
    details = {key: text for key, text in values.items() if key not in _TEXT and key != "state"}
    return fields | {"details": details}


def _lifecycle_of_first_release(values: Mapping[str, str]) -> Lifecycle:
    """Its gateways and recordings have no key `lifecycle`."""
    match values.get("state"):
        case "active" if values.get("source") == "park":
            return Lifecycle.PARKING
        case "active":
            return Lifecycle.OVERRIDDEN if values.get("owner") else Lifecycle.ACTIVE
        case "stopped":
            return Lifecycle.STOPPED
        case "fault":
            return Lifecycle.FAULT_HOLDING
    return Lifecycle.INACTIVE
