"""The bought parts as solids, each in its place in a segment."""

import math
from dataclasses import dataclass

import numpy as np
from manifold3d import CrossSection, Manifold

from ulna_core.geometry import Array
from ulna_ouro.parts import layout as at
from ulna_ouro.parts.layout import DECK, PITCH, Layout
from ulna_ouro.parts.printed import horn_outline
from ulna_ouro.parts.sizes import Board, Screw, Sizes
from ulna_ouro.parts.solids import (
    FAR,
    SIDES,
    Interval,
    about,
    across,
    along,
    box,
    convex,
    disc,
    union,
    upright,
)

_DENSITY = {"steel": 7.85e-3, "nylon": 1.14e-3, "rubber": 1.25e-3}
"""g/mm³, for the parts that the sizes file gives no mass."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One thing in a segment. `name` is its line in the parts list, and `mass` is in g."""

    name: str
    material: str
    solid: Manifold
    mass: float
    on_yoke: bool = False
    """Whether it is fixed behind the springs."""


class Fittings:
    """Makes the bought pieces of each kind of segment."""

    def __init__(self, sizes: Sizes) -> None:
        self._sizes, self._place = sizes, Layout(sizes)

    def of(self, part: str) -> list[Piece]:
        """Return all that is fitted to a printed part."""
        sizes = self._sizes
        if part == "head":
            return [*self._horn(), *self._head()]
        rear = self._latch() if part == "tail" else self._horn()
        payloads = {
            "battery_link": self._battery,
            "controller_link": self._controller,
            "power_link": self._power,
        }
        tab = _screw(sizes.tapping_screw, self._place.tab_hole, self._place.tab_y[1], 1)
        return [
            *rear,
            Piece("servo", "servo", self._servo(), sizes.servo.mass),
            _made_of("steel", "tab screw", tab),
            _made_of("nylon", "servo tie", self._servo_tie()),
            _made_of("steel", "pivot", _screw(sizes.pivot, PITCH, at.PIVOT_SEAT, -1)),
            *self._treads(PITCH - at.TREAD_STRAIGHT),
            *payloads.get(part, list)(),
        ]

    def magnet(self, y: float, gap: float) -> Manifold:
        """Return a magnet whose face is `gap` mm from the seated pin."""
        magnet, face = self._sizes.magnet, self._place.pin_radius + gap
        return along(disc(y, 0, magnet.diameter), (face, face + magnet.length))

    def _servo(self) -> Manifold:
        """Without its front tab, which would reach past the treads as the ring rolls."""
        servo, place, base = self._sizes.servo, self._place, at.SERVO_BASE
        tab = box((place.tab_x[0], place.tab_x[1] + 1), place.tab_y, place.case_z)
        cover = 2 * min(servo.thickness / 2, servo.shaft_from_front + 0.1)
        rounds = (
            (PITCH - 8.5, 6.0, servo.hump_height),
            (PITCH, cover, servo.cover_height),
            (PITCH, 7.2, servo.boss_height),
            (PITCH, 4.8, servo.spline_height),
        )
        return union(
            [
                box(place.case_x, place.case_y, place.case_z),
                tab - across(disc(place.tab_hole, 0, 2.05), FAR),
                box((place.case_x[0] - 3, place.case_x[1]), about(place.stub_y, 2), (-2, 2)),
                *(across(disc(x, 0, size), (base + 9, base + top)) for x, size, top in rounds),
            ]
        )

    def _horn(self) -> list[Piece]:
        sizes, place = self._sizes, self._place
        spline_top = at.SERVO_BASE + sizes.servo.spline_height
        horn = across(horn_outline(sizes), place.arm_y)
        horn += across(disc(0, 0, sizes.horn.hub_diameter), place.hub_y)
        horn -= across(disc(0, 0, 5.4), (0, spline_top + 0.3))
        # The horn screw's shank is inside the spline.
        screw = _screw(sizes.horn_screw, 0, place.hub_y[1], 1) ^ box(FAR, (place.hub_y[1], 99), FAR)
        lock = _screw(sizes.tapping_screw, at.LOCK_X, place.sleeve_y[1], 1)
        return [
            _made_of("nylon", "horn", horn - lock, on_yoke=True),
            _made_of("steel", "horn screw", screw, on_yoke=True),
            _made_of("steel", "lock screw", lock, on_yoke=True),
        ]

    def _servo_tie(self) -> Manifold:
        place, tie = self._place, self._sizes.tie
        inside = _rectangle(place.tie_y, place.tie_z)
        outer = place.tie_y[1] + tie.thickness
        buckle = box(about(at.TIE_X, 4.4), (outer - 0.1, outer + 3.4), (1.5, 6))
        return along(self._band(inside), about(at.TIE_X, tie.width)) + buckle

    def _band(self, inside: CrossSection) -> CrossSection:
        return inside.offset(self._sizes.tie.thickness) - inside

    def _treads(self, rear: float) -> list[Piece]:
        """An O-ring keeps its volume, so its cord thins as it is stretched."""
        tread = self._sizes.tread
        seated = 2 * math.pi * (at.GROOVE_RADIUS + tread.cord / 2) + 2 * at.TREAD_STRAIGHT
        cord = tread.cord * min(math.sqrt(math.pi * (tread.inside + tread.cord) / seated), 1)
        section = CrossSection.circle(cord / 2, 8).translate((at.GROOVE_RADIUS + cord / 2, 0))
        torus = section.revolve(SIDES).rotate((90, 0, 0))

        def oblong(points: Array) -> Array:
            return points + np.outer(points[:, 0] > -1e-6, (at.TREAD_STRAIGHT, 0, 0))

        ring = torus.warp_batch(oblong)
        sides = (-at.TREAD_Y, at.TREAD_Y)
        return [_made_of("rubber", "tread", ring.translate((rear, y, 0))) for y in sides]

    def _battery(self) -> list[Piece]:
        sizes = self._sizes
        pack, connector = sizes.pack, sizes.connector
        x, top = (at.PACK_REAR, at.PACK_REAR + pack.thickness), at.SADDLE_TOP + pack.width
        under = at.PACK_TIE_Z + sizes.tie.thickness + 0.2
        band = self._band(_rectangle((x[0] - 1.6, max(x[1], at.BULKHEAD[1])), (under, top)))
        trench = (at.BULKHEAD[1] + sizes.printer.clearance, 6, at.TRENCH_FLOOR)
        ties = (across(band, about(y, sizes.tie.width)) for y in at.PACK_TIES)
        return [
            _on_edge("pack", pack, (x[0], -pack.length / 2, at.SADDLE_TOP), "battery"),
            _on_edge("connector", connector, trench, "connector"),
            *(_made_of("nylon", "pack tie", tie) for tie in ties),
        ]

    def _controller(self) -> list[Piece]:
        esp32, imu, tape = self._sizes.esp32, self._sizes.imu, self._sizes.tape
        corner = (at.ESP32_FRONT - esp32.width, -esp32.length / 2, DECK + tape)
        return [
            _flat("ESP32", esp32, corner),
            self._imu((42.3 - imu.length, at.IMU_Y, at.IMU_SHELF + tape)),
        ]

    def _power(self) -> list[Piece]:
        sizes = self._sizes
        regulator, ina219, capacitor = sizes.regulator, sizes.ina219, sizes.capacitor
        x, z, radius = at.BOARD_WALL + sizes.tape, DECK + 0.6, capacitor.diameter / 2
        centre = at.BULKHEAD[1] + sizes.printer.clearance + radius, at.TRENCH_FLOOR + radius
        can = across(disc(*centre, capacitor.diameter), (7, 7 + capacitor.length))
        return [
            *(_on_edge("regulator", regulator, (x, y, z)) for y in (0.3, -0.3 - regulator.length)),
            _on_edge("INA219", ina219, (at.SENSOR_FIN - sizes.tape - ina219.thickness, -29.3, z)),
            _flat("header", sizes.header, (31.8, 11.5, DECK + sizes.tape), "connector"),
            Piece("capacitor", "battery", can, capacitor.mass),
        ]

    def _latch(self) -> list[Piece]:
        sizes, pieces = self._sizes, self._treads(0)
        gap = 0.5
        back = self._place.pin_radius + gap + sizes.magnet.length
        for y in (-at.MAGNET_Y, at.MAGNET_Y):
            pieces.append(Piece("magnet", "steel", self.magnet(y, gap), sizes.magnet.mass))
            pieces.append(_made_of("steel", "set screw", along(disc(y, 0, 3), (back, back + 8))))
        for y in at.CONTACTS:
            wire = upright(disc(self._place.contact_x, y, sizes.contact.diameter), (-3, 10))
            pieces.append(_made_of("steel", "contact", wire))
        return pieces

    def _head(self) -> list[Piece]:
        sizes = self._sizes
        seat = at.PIN_TIP + sizes.pin.length
        pins = (_screw(sizes.pin, PITCH, side * seat, side) for side in (-1, 1))
        corner = (at.BULKHEAD[0], -sizes.imu.width / 2, at.NECK_TOP + sizes.tape)
        return [self._imu(corner), *(_made_of("steel", "pin", pin) for pin in pins)]

    def _imu(self, corner: tuple[float, float, float]) -> Piece:
        imu = self._sizes.imu
        solid = Manifold.cube((imu.length, imu.width, imu.thickness)).translate(corner)
        return Piece("IMU", "board", solid, imu.mass)


def _made_of(material: str, name: str, solid: Manifold, on_yoke: bool = False) -> Piece:
    return Piece(name, material, solid, solid.volume() * _DENSITY[material], on_yoke)


def _screw(screw: Screw, x: float, seat: float, side: int) -> Manifold:
    """A screw across the robot, with its head on the `side` (±1) of y = `seat`."""
    head = across(disc(x, 0, screw.head_diameter), (seat, seat + side * screw.head_height))
    return head + across(disc(x, 0, screw.diameter), (seat, seat - side * screw.length))


def _rectangle(first: Interval, second: Interval) -> CrossSection:
    return convex(*((a, b) for a in first for b in second))


def _flat(name: str, board: Board, corner: tuple[float, ...], material: str = "board") -> Piece:
    solid = Manifold.cube((board.width, board.length, board.thickness)).translate(corner)
    return Piece(name, material, solid, board.mass)


def _on_edge(name: str, board: Board, corner: tuple[float, ...], material: str = "board") -> Piece:
    solid = Manifold.cube((board.thickness, board.length, board.width)).translate(corner)
    return Piece(name, material, solid, board.mass)
