"""The sizes file: the printer's tolerance and the bought parts, in mm and g."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import model_validator

from ulna_core.files import read_yaml
from ulna_core.schema import Number, Section, Version, Whole, between, parse, refuse

SHIPPED = Path(__file__).with_name("sizes.yaml")

_Length = Annotated[Number, between(0.1, 100)]
_Mass = Annotated[Number, between(0.01, 200)]
_Share = Annotated[Number, between(0.1, 1)]


class _Printer(Section):
    clearance: Annotated[Number, between(-0.5, 1.5)]
    pilot: _Share
    bed: Annotated[Number, between(10, 1000)]


class _Plastic(Section):
    modulus: Annotated[Number, between(100, 20000)]
    density: Annotated[Number, between(0.5, 3)]
    fill: _Share


class _Leaf(Section):
    thickness: Annotated[Number, between(0.4, 3)]
    width: Annotated[Number, between(2, 12.5)]


class _ServoSizes(Section):
    length: Annotated[Number, between(20, 25)]
    thickness: Annotated[Number, between(10, 15)]
    height: _Length
    shaft_from_front: Annotated[Number, between(4, 8)]
    tab_span: _Length
    tab_thickness: _Length
    tab_height: _Length
    tab_hole: _Length
    hump_height: _Length
    cover_height: _Length
    boss_height: _Length
    spline_height: Annotated[Number, between(25, 40)]
    lead: Annotated[Number, between(10, 1000)]
    mass: _Mass

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.tab_span <= self.length + 2 * self.tab_hole:
            refuse("must reach beyond both tabs' holes", "tab_span")
        rising = ("tab_height", "height", "cover_height", "boss_height", "spline_height")
        for lower, upper in pairwise(rising):
            if getattr(self, upper) <= getattr(self, lower):
                refuse(f"must be more than {lower}", upper)
        return self


class _Extensions(Section):
    length: Annotated[Number, between(0, 1000)]
    servos: tuple[Annotated[Whole, between(1, 8)], ...]


class _Horn(Section):
    hub_diameter: Annotated[Number, between(5.6, 10)]
    hub_height: Annotated[Number, between(3, 7)]
    thickness: Annotated[Number, between(0.8, 3)]
    tip_width: _Length
    reach: _Length


class Screw(Section):
    """A screw. Its `length` is without the head."""

    diameter: _Length
    length: _Length
    head_diameter: _Length
    head_height: _Length


class _Cylinder(Section):
    diameter: _Length
    length: _Length
    mass: _Mass


class _Contact(Section):
    diameter: Annotated[Number, between(0.1, 0.8)]
    deflection: Annotated[Number, between(0, 1)]


class _ORing(Section):
    inside: _Length
    cord: Annotated[Number, between(1, 4)]


class _Tie(Section):
    width: _Length
    thickness: _Length


class Board(Section):
    """A bought part that is taken as a box."""

    length: _Length
    width: _Length
    thickness: _Length
    mass: _Mass


class Sizes(Section):
    """All that the parts are made from. The shipped sizes.yaml explains each key."""

    version: Version = 1
    printer: _Printer
    plastic: _Plastic
    spring: _Leaf
    stop_angle: Annotated[Number, between(80, 100)]
    servo: _ServoSizes
    extensions: _Extensions
    horn: _Horn
    horn_screw: Screw
    tapping_screw: Screw
    pivot: Screw
    pin: Screw
    magnet: _Cylinder
    contact: _Contact
    tread: _ORing
    tie: _Tie
    tape: _Length
    pack: Board
    connector: Board
    esp32: Board
    imu: Board
    ina219: Board
    regulator: Board
    header: Board
    capacitor: _Cylinder

    def changed(self, changes: Mapping[str, Any]) -> "Sizes":
        """Return these sizes with `changes`, which are nested as in the file."""
        return parse(Sizes, _merged(self.model_dump(), changes), "the changed sizes")


def load_sizes(path: Path | None = None) -> Sizes:
    """Return the shipped sizes, with those of the file at `path` in their place."""
    given = None if path is None else read_yaml(path)
    return parse(Sizes, _merged(read_yaml(SHIPPED), given), path or SHIPPED)


def _merged(base: Any, changes: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(changes, Mapping):
        return {**base, **{key: _merged(base.get(key), new) for key, new in changes.items()}}
    return base if changes is None else changes
