"""The keys of a scene file, which docs/scenes.md describes. Units are SI."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_core.schema import (
    ZERO,
    Flag,
    NonNegative,
    Number,
    Section,
    Text,
    Version,
    Xyz,
    between,
    of_length,
    refuse,
)

SHAPES = ("box", "tray", "cylinder", "sphere", "mesh")
MAX_EXTENT = 5.0
TRAY_WALL = 0.004


def _two_or_three(values: Any) -> Any:
    if not isinstance(values, list | tuple) or len(values) not in (2, 3):
        refuse(f"must be [x, y] or [x, y, z] in metres, not {values!r}")
    return values


def _extent(value: float) -> float:
    if not 0.001 <= value <= MAX_EXTENT:
        refuse(f"must be from 0.001 to {MAX_EXTENT:g}, in metres, not {value:g}")
    return value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Extent = Annotated[Number, AfterValidator(_extent)]
Share = Annotated[Number, between(0, 1)]
Place = Annotated[tuple[Annotated[Number, between(-10, 10)], ...], BeforeValidator(_two_or_three)]
Color = Annotated[tuple[Share, ...], of_length(3)]


class ObjectSpread(Section):
    """Half-widths of the uniform draws that a seeded reset adds to an object's own values."""

    xy: Annotated[tuple[NonNegative, ...], of_length(2)] = (0.0, 0.0)
    yaw: NonNegative = 0.0
    mass: NonNegative = 0.0
    friction: NonNegative = 0.0
    color: Share = 0.0


class SceneObject(Section):
    """One rigid body. Its frame is at the centre of its bounding box."""

    box: Annotated[tuple[Extent, ...], of_length(3)] | None = None
    tray: Annotated[tuple[Extent, ...], of_length(3)] | None = None
    cylinder: Annotated[tuple[Extent, ...], of_length(2)] | None = None
    sphere: Annotated[tuple[Extent, ...], of_length(1), BeforeValidator(_listed)] | None = None
    mesh: Text | None = None
    scale: Annotated[Number, between(1e-6)] = 1.0
    at: Place
    yaw: Number = 0.0
    fixed: Flag = False
    mass: Annotated[Number, between(1e-4, 100)] = 0.02
    friction: Annotated[Number, between(0.01, 5)] = 1.0
    color: Color = (0.6, 0.6, 0.6)
    spread: ObjectSpread = ObjectSpread()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, shape) is not None for shape in SHAPES) != 1:
            refuse(f"needs exactly one shape of {', '.join(SHAPES)}")
        if self.scale != 1 and self.mesh is None:
            refuse("is for a mesh; give any other shape its size", "scale")
        if self.tray and min(self.tray[0] / 3, self.tray[1] / 3, self.tray[2]) <= TRAY_WALL:
            refuse(f"is too small to be hollow: its floor and walls are {TRAY_WALL} m", "tray")
        for key in ("mass", "friction"):
            if getattr(self.spread, key) >= getattr(self, key):
                refuse(f"must be less than the {key}, {getattr(self, key):g}", f"spread.{key}")
        return self

    @property
    def shape(self) -> str:
        """One of `SHAPES`."""
        return next(shape for shape in SHAPES if getattr(self, shape) is not None)

    @property
    def drawn(self) -> bool:
        """Whether a seeded reset moves it."""
        return any((*self.spread.xy, self.spread.yaw))


class Table(Section):
    """The top that objects stand on. By default it is at the robot file's `sim.table_height`."""

    height: Number | None = None
    size: Annotated[tuple[Extent, ...], of_length(2)] = (0.7, 0.8)
    at: Annotated[tuple[Number, ...], of_length(2)] = (0.17, 0.0)
    color: Color = (0.76, 0.68, 0.56)


class RobotPlace(Section):
    """Where one of several robots has its base link."""

    at: Place
    yaw: Number = 0.0

    @property
    def pose(self) -> Pose:
        """The base link in the scene's frame."""
        return Pose(np.array((*self.at, 0.0)[:3]), rotation_from_rpy((0, 0, self.yaw)))


class CameraSpread(Section):
    """Half-widths in metres and radians, along and about each camera's own axes."""

    xyz: Xyz = ZERO
    rpy: Xyz = ZERO


class ServoSpread(Section):
    """Half-widths as shares of the robot file's values, drawn for each joint."""

    stiffness: Annotated[Number, between(0, 0.9)] = 0.0
    torque: Annotated[Number, between(0, 0.9)] = 0.0
    speed: Annotated[Number, between(0, 0.9)] = 0.0


class SceneSpread(Section):
    """The draws that belong to no object. `light` is a share of the lamp's brightness."""

    light: Share = 0.0
    camera: CameraSpread = CameraSpread()
    servo: ServoSpread = ServoSpread()


class Inside(Section):
    """The object has been let go, and rests in the container."""

    object: Text
    container: Text


class Above(Section):
    """The object rests on `target`, or its underside is `height` over that or the table."""

    object: Text
    target: Text | None = None
    height: Annotated[Number, between(0.001, MAX_EXTENT)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.target is None and self.height is None:
            refuse("needs a `height` over the table, or a `target` to rest on")
        return self


class Near(Section):
    """The object's centre is within `distance` of a `target` object's, or of the point `at`."""

    object: Text
    target: Text | None = None
    at: Place | None = None
    distance: Extent = 0.02

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.target is None) == (self.at is None):
            refuse("needs either a `target` object or a point `at`")
        return self


Goal = Inside | Above | Near


class Condition(Section):
    """One entry of `success`."""

    inside: Inside | None = None
    above: Above | None = None
    near: Near | None = None

    @property
    def goals(self) -> dict[str, Goal]:
        """Those that are given, by key."""
        return {key: goal for key, goal in self if goal is not None}


class SceneSettings(Section):
    """A whole scene file. `success` and `cameras` are checked once the objects are known."""

    version: Version = 1
    table: Table = Table()
    robots: dict[Text, RobotPlace] = Field(default_factory=dict)
    objects: dict[Text, SceneObject] = Field(default_factory=dict)
    cameras: dict[Text, dict[Text, Any]] = Field(default_factory=dict)
    spread: SceneSpread = SceneSpread()
    task: Text = ""
    success: Any = None
    time_limit: Annotated[Number, between(0.1, 3600)] = 20.0
