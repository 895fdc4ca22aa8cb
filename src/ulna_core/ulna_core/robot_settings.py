"""The keys of a robot file, which docs/robots.md describes."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ulna_core.geometry import Array, Vector
from ulna_core.schema import (
    ZERO,
    Flag,
    NonNegative,
    Number,
    Numbers,
    Pair,
    Placement,
    Positive,
    Section,
    Text,
    Version,
    Whole,
    Xyz,
    between,
    fail,
    of_length,
    one_of,
    parse,
)
from ulna_core.servo import ServoSettings

VERSION = 1
PackageSection = Annotated[dict[Text, Any], Field(default_factory=dict)]
"""A section that another package defines, and reads with `RobotConfig.section`."""


class JointSettings(Section):
    """What is left out comes from `all_joints`, and else from the URDF."""

    range: Pair | None = None
    task_range: Pair | None = None
    home: Number | None = None
    rest: Number | None = None
    max_speed: Positive | None = None
    max_acceleration: Positive | None = None
    max_torque: Positive | None = None
    armature: NonNegative | None = None
    damping: NonNegative | None = None
    friction: NonNegative | None = None


class WristSettings(Section):
    """Where the wrist's axes cross: an offset in metres, in a link's frame."""

    link: Text
    offset: Xyz = ZERO


class BoxSettings(Section):
    """A box of whole extents `size`, in metres, whose centre is at `pose`."""

    size: Annotated[tuple[Positive, ...], of_length(3)]
    pose: Placement = Placement()


class GuardSettings(Section):
    """What the arm is kept from hitting. docs/guard.md describes each key."""

    self_collision: Flag = True
    table: Number | None = None
    """The height of a real robot's table, in metres in the base link's frame."""
    margin: Annotated[Number, between(0, 0.1)] = 0.003
    keep_out: dict[Text, BoxSettings] = Field(default_factory=dict)
    """In the base link's frame."""
    tool: BoxSettings | None = None
    """In the TCP's frame."""
    ignore: tuple[tuple[Text, Text], ...] = ()
    limits: tuple[Text, ...] = ()
    """Further `Limit` classes, as `file.py:Class` or `module:Class`."""


class RobotSettings(Section):
    """A robot file, over the one that it extends."""

    version: Version = VERSION
    extends: Text | None = None
    name: Text | None = None
    urdf: Text | None = None
    xacro_args: dict[Text, Text | Flag | Number] = Field(default_factory=dict)
    meshes: Text = ""
    base_pose: Placement = Placement()
    tcp: Text | None = None
    wrist: WristSettings | None = None
    gripper: Text | None = None
    mode: Text | None = None
    modes: tuple[Text, ...] | None = None
    natural_frequency: Positive = 50.0
    damping_ratio: Positive = 1.0
    max_tcp_speed: Positive = 0.5
    dynamics: Flag = True
    on_fault: Annotated[Text, one_of(("hold", "limp"))] = "hold"
    floor_height: Number | None = None
    guard: GuardSettings = GuardSettings()
    payload: NonNegative = 0.0
    servo: ServoSettings | None = None
    all_joints: JointSettings = JointSettings()
    joints: dict[Text, JointSettings] = Field(default_factory=dict)
    sim: PackageSection
    hardware: PackageSection
    teleop: PackageSection
    cameras: PackageSection
    probes: PackageSection

    def as_written(self) -> dict[str, Any]:
        """Return the keys that the file gave, as plain values for YAML."""
        return self.model_dump(mode="json", exclude_unset=True)

    def section(self, key: str) -> "UntypedSection":
        """Return a section to read key by key, as back ends of the first release do."""
        return UntypedSection(self.as_written(), ()).section(key)


class UntypedSection:
    """A getter without a default requires its key. New code uses `RobotConfig.section`."""

    def __init__(self, values: Mapping[str, Any], keys: tuple[str, ...]) -> None:
        self._values, self._keys = values, keys

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def value(self, key: str, default: Any = None, kind: Any = Any) -> Any:
        """Return a key's value, checked as the type `kind`."""
        if key in self:
            return parse(kind, self._values[key], "the robot file", *self._keys, key)
        return (
            fail("the robot file", (*self._keys, key), "is missing") if default is None else default
        )

    def section(self, key: str) -> "UntypedSection":
        """Return a nested mapping, which is empty if the key is absent."""
        return UntypedSection(self.value(key, {}, dict[Text, Any]), (*self._keys, key))

    def text(self, key: str, default: str | None = None) -> str:
        """Return a text."""
        return str(self.value(key, default, Text))

    def flag(self, key: str, default: bool | None = None) -> bool:
        """Return true or false."""
        return bool(self.value(key, default, Flag))

    def number(self, key: str, default: float | None = None, **span: float) -> float:
        """Return a finite number, from `low` to `high` if those are given."""
        return float(self.value(key, default, Annotated[Number, between(**span)]))

    def integer(self, key: str, default: int | None = None, **span: float) -> int:
        """Return a whole number, from `low` to `high` if those are given."""
        return int(self.value(key, default, Annotated[Whole, between(**span)]))

    def vector(self, key: str, size: int, default: Vector | None = None) -> Array:
        """Return `size` numbers."""
        return np.array(self.value(key, default, Annotated[Numbers, of_length(size)]), float)
