"""The whole robot as solids: nine segments, each a printed part with its bought pieces."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from manifold3d import Manifold

from ulna_core.geometry import Array
from ulna_ouro.parts.bought import Fittings, Piece
from ulna_ouro.parts.layout import LEAVES, PITCH, WAIST, Layout
from ulna_ouro.parts.printed import printed_parts
from ulna_ouro.parts.sizes import Sizes
from ulna_ouro.parts.solids import FAR, both_sides, box, curl, moved, shift, union

ORDER = (
    "tail",
    "plain_link",
    "plain_link",
    "battery_link",
    "controller_link",
    "power_link",
    "plain_link",
    "plain_link",
    "head",
)
"""The printed part of each segment."""


class Segment:
    """A printed part and all that is fitted to it, in the segment's frame."""

    def __init__(self, name: str, plastic: Manifold, sizes: Sizes) -> None:
        self.name, self.plastic, self._hinge = name, plastic, Layout(sizes).hinge
        self.fitted = Fittings(sizes).of(name)
        self.pieces = [Piece(name, "plastic", plastic, printed_mass(plastic, sizes)), *self.fitted]

    def named(self, *names: str) -> Manifold:
        """Return the fitted pieces of those names as one solid."""
        return union(piece.solid for piece in self.fitted if piece.name in names)

    def without(self, *names: str) -> Manifold:
        """Return the segment as one solid, less the pieces of those names."""
        return union(piece.solid for piece in self.pieces if piece.name not in names)

    @cached_property
    def whole(self) -> Manifold:
        """All that is rigid, which leaves out the latch's contact wires."""
        return self.without("contact")

    @cached_property
    def leaves(self) -> Manifold:
        """The plastic between the yoke and the body."""
        return self.plastic ^ _leaf_zone()

    @cached_property
    def blocks(self) -> list[Manifold]:
        """What the printed part falls into without its leaves, from the rear."""
        blocks = [b for b in (self.plastic - _leaf_zone()).decompose() if b.volume() > 0.01]
        return sorted(blocks, key=lambda block: block.bounding_box()[0])

    @cached_property
    def yoke(self) -> Manifold:
        """All that is behind the leaves."""
        return union([self.blocks[0], *(p.solid for p in self.fitted if p.on_yoke)])

    @cached_property
    def body(self) -> Manifold:
        """All that is before the leaves."""
        return union([*self.blocks[1:], *(p.solid for p in self.fitted if not p.on_yoke)])

    def flex(self, degrees: float) -> Array:
        """Return the transform of the body when the leaves are bent towards the back."""
        return curl(degrees, *self._hinge)

    def bent(self, degrees: float) -> Manifold:
        """Return the yoke and the body with the leaves, which are left out, bent by `degrees`."""
        return self.yoke + moved(self.body, self.flex(degrees))


class Assembly:
    """The robot that a set of sizes gives. Segments of one kind are one object."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.layout, self.parts = sizes, Layout(sizes), printed_parts(sizes)
        self.kinds = {name: Segment(name, self.parts[name], sizes) for name in dict.fromkeys(ORDER)}
        self.segments = [self.kinds[name] for name in ORDER]

    @property
    def joints(self) -> dict[str, tuple[Segment, Segment]]:
        """The segments behind and before each joint, leaving out a joint like an earlier one."""
        first: dict[tuple[Segment, Segment], str] = {}
        for index, pair in enumerate(zip(self.segments, self.segments[1:], strict=False)):
            first.setdefault(pair, f"joint {index + 1}")
        return {name: pair for pair, name in first.items()}


def joint(degrees: float) -> Array:
    """Return the transform from a segment to the next."""
    return shift(PITCH) @ curl(degrees)


def frames(degrees: Sequence[float]) -> list[Array]:
    """Return each segment's transform in the tail's frame, for the eight joint angles."""
    chain = [np.eye(4)]
    for angle in degrees:
        chain.append(chain[-1] @ joint(angle))
    return chain


def printed_mass(plastic: Manifold, sizes: Sizes) -> float:
    """Return the mass of a print, in g."""
    return plastic.volume() * sizes.plastic.density * sizes.plastic.fill / 1000


def _leaf_zone() -> Manifold:
    """It stops short of each root, so that no face of the yoke or the body lies in it."""
    return both_sides(box((LEAVES[0] + 0.01, LEAVES[1] - 0.01), (WAIST + 0.9, FAR[1]), (-9, -3)))
