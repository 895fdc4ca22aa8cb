"""The seven printed parts. Each prints belly down, with 45° roofs and short bridges."""

import math

from manifold3d import CrossSection, Manifold

from ulna_ouro.parts import layout as at
from ulna_ouro.parts.layout import BELLY, DECK, EDGE, PITCH, SIDE, WAIST, Layout
from ulna_ouro.parts.sizes import Screw, Sizes
from ulna_ouro.parts.solids import (
    FAR,
    Interval,
    about,
    across,
    along,
    both_sides,
    box,
    convex,
    disc,
    teardrop,
    union,
    upright,
)

_YOKE_SIDE = SIDE - at.RUNNING_GAP
_FILLET = 0.8
_STOP_TOP = 13.0
_JAW_TOP = 9.6


def printed_parts(sizes: Sizes) -> dict[str, Manifold]:
    """Return each part by name, in its segment's frame."""
    design = _Design(sizes)
    flexure, body = design.yoke() + design.leaves(), design.body()
    plain = flexure + body
    parts = {
        "tail": design.jaws() + body,
        "plain_link": plain,
        "battery_link": design.for_battery(plain),
        "controller_link": design.for_controller(plain),
        "power_link": design.for_power(plain),
        "head": flexure + design.nose(),
        "coupon": design.coupon(plain),
    }
    return {name: solid.simplify(0.001) for name, solid in parts.items()}


def _knuckle(x: float, radius: float) -> CrossSection:
    """A round end about a joint, carried down to the bed at 45°."""
    foot = radius * math.sqrt(2) + BELLY
    return convex(disc(x, 0, 2 * radius), (x - foot, BELLY), (x + abs(foot), BELLY))


class _Design:
    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.place, self.gap = sizes, Layout(sizes), sizes.printer.clearance

    def loose(self, interval: Interval) -> Interval:
        return interval[0] - self.gap, interval[1] + self.gap

    def pilot(self, screw: Screw) -> float:
        return screw.diameter * self.sizes.printer.pilot

    def yoke(self) -> Manifold:
        """A sleeve that slides onto the horn, an arm on the pivot, and the bar between them."""
        sizes, place, horn = self.sizes, self.place, self.sizes.horn
        rear, front = at.CROSSBAR
        bar = convex((rear, BELLY), (rear, at.YOKE_TOP), (front, at.YOKE_TOP), (front, BELLY))
        deep = convex(bar, (18.5, 1.5), (18.5, BELLY))
        arm = convex(_knuckle(0, at.YOKE_TOP), bar)
        cheek = place.hub_y[1] + self.gap
        solid = union(
            [
                box(at.CROSSBAR, (0, _YOKE_SIDE), (BELLY, at.TRENCH_FLOOR)),
                across(bar, (-_YOKE_SIDE, 0)),
                across(deep, (-WAIST, place.sleeve_y[1])),
                across(arm, (-_YOKE_SIDE, at.PIVOT_WALL - at.RUNNING_GAP)),
                across(arm, (cheek, place.sleeve_y[1])),
                box((horn.hub_diameter / 2 + 1.5, front), place.sleeve_y, (BELLY, at.YOKE_TOP)),
            ]
        )
        slot = horn_outline(sizes).offset(self.gap)
        head = sizes.horn_screw.head_diameter + 2 * self.gap + 0.4
        return solid - union(
            [
                across(slot, self.loose(place.arm_y)),
                across(teardrop(0, 0, head), (0, EDGE)),
                across(teardrop(0, 0, sizes.pivot.diameter + 2 * self.gap), (-EDGE, 0)),
                across(teardrop(at.LOCK_X, 0, self.pilot(sizes.tapping_screw)), (8, EDGE)),
            ]
        )

    def leaves(self) -> Manifold:
        """Two springs on the bed, far apart so that they resist twist, with filleted roots."""
        spring, (rear, front) = self.sizes.spring, at.LEAVES
        top = BELLY + spring.thickness
        y = (_YOKE_SIDE - spring.width, _YOKE_SIDE)
        fillets = (
            across(convex((x, BELLY), (x, top + _FILLET), (x + reach, top), (x + reach, BELLY)), y)
            for x, reach in ((rear, _FILLET), (front, -_FILLET))
        )
        return both_sides(union([box((rear - 1, front + 1), y, (BELLY, top)), *fillets]))

    def body(self) -> Manifold:
        """The servo's pocket between two shoulders, which carry the treads and the end stop."""
        sizes, place = self.sizes, self.place
        tall, root = (BELLY, DECK), at.LEAVES[1]
        rear = place.case_x[0] - self.gap
        wall = (at.PIVOT_WALL, at.SERVO_BASE - self.gap)
        end = _knuckle(PITCH, -BELLY)
        nose = convex(end, (root, BELLY), (root, DECK)) ^ _below(DECK)
        # A lip before the case's front corner, undercut so that it grows from the wall.
        undercut = along(convex((wall[1], -5), (wall[1] + 13, 8), (wall[1], 8)), FAR)
        lip = across(nose, (wall[1], wall[1] + 3)) ^ undercut ^ box((PITCH, 60), FAR, FAR)
        solid = union(
            [
                box((at.BULKHEAD[0], rear), (-WAIST, WAIST), tall),
                box((root, at.SHOULDER_FRONT), (-SIDE - 1, wall[1]), tall),
                box((root, at.SHOULDER_FRONT), (14.5, SIDE + 1), tall),
                box((root, 35.6), (0, WAIST), (BELLY, at.TRENCH_FLOOR)),
                box((root, PITCH + 3), (wall[0], place.tie_y[1]), (BELLY, place.case_z[0])),
                across(nose, wall),
                lip,
                self.stop(),
                self.tread_bosses(PITCH - at.TREAD_STRAIGHT),
            ]
        )
        pocket = (place.case_z[0] - self.gap, FAR[1])
        trench = (at.BULKHEAD[1], max(rear, 31.5))
        bore = sizes.pivot.diameter + 2 * self.gap
        head = sizes.pivot.head_diameter + 2 * self.gap + 0.2
        tab_screw = teardrop(place.tab_hole, 0, self.pilot(sizes.tapping_screw))
        return solid - union(
            [
                box(self.loose(place.case_x), (wall[1], place.tie_y[1] + 2), pocket),
                box((place.tab_x[0] - self.gap, rear + 1), self.loose(place.tab_y), pocket),
                box(trench, (place.tab_y[0], SIDE + 1), (at.TRENCH_FLOOR, DECK + 1)),
                box((at.BULKHEAD[1], rear + 1), about(place.stub_y, 6), (at.TRENCH_FLOOR, 20)),
                box((at.BULKHEAD[1], rear + 1), (place.stub_y, 0), (4, 20)),
                box((20, rear), about(place.stub_y, 6), (2, 20)),
                across(tab_screw, (place.stub_y, EDGE / 4)),
                across(teardrop(PITCH, 0, self.pilot(sizes.pivot)), (-EDGE, wall[1] + 0.1)),
                across(teardrop(PITCH, 0, bore), (-EDGE, -SIDE + 1)),
                across(teardrop(PITCH, 0, head), (-EDGE - 1, at.PIVOT_SEAT)),
                across(teardrop(PITCH, 0, 5), (SIDE - 1, EDGE + 1)),
                self.tie_channel(),
                self.lead_guide(),
            ]
        )

    def stop(self) -> Manifold:
        """A post that meets the next yoke above its pivot, so that no shaft takes the blow."""
        angle = math.radians(self.sizes.stop_angle)
        face = PITCH + (_STOP_TOP * math.cos(angle) - at.YOKE_TOP) / math.sin(angle)
        foot = at.SHOULDER_FRONT
        outline = (35, 0), (35, DECK), (38, _STOP_TOP), (face, _STOP_TOP), (face - 1, 8), (foot, 4)
        return across(convex(*outline, (foot, 0)), (-SIDE - 1, -29.8))

    def tread_bosses(self, rear: float) -> Manifold:
        """Two grooved oblongs, whose round ends are about `rear` and `TREAD_STRAIGHT` beyond."""
        ends = (rear, rear + at.TREAD_STRAIGHT)
        flange = convex(*(_knuckle(x, -BELLY) for x in ends))
        core = convex(*(disc(x, 0, 2 * at.GROOVE_RADIUS) for x in ends))
        inner, outer = self.loose(about(at.TREAD_Y, self.sizes.tread.cord))
        flanges = across(flange, (SIDE, inner)) + across(flange, (outer, EDGE))
        return both_sides(flanges + across(core, (SIDE, EDGE)))

    def tie_channel(self) -> Manifold:
        """Down through the pivot's wall and under the floor. The tie bears on the servo's top."""
        place, tie = self.place, self.sizes.tie
        x = about(at.TIE_X, tie.width + 0.5)
        slot = (place.tie_y[0] - tie.thickness - 0.4, place.tie_y[0])
        return union(
            [
                box(x, slot, FAR),
                box(x, (slot[0], place.tie_y[1] + 1), (BELLY - 1, place.tie_z[0])),
                box(x, (slot[0], 0), (place.case_z[1] - 1, DECK + 1)),
            ]
        )

    def lead_guide(self) -> Manifold:
        """A tunnel with a slit in its roof, through which the leads are pressed edgewise."""
        corners = [
            (at.LEAD_Y + side * y, z)
            for side in (-1, 1)
            for y, z in ((4.5, -4.4), (4.5, -1.7), (1, 1.8))
        ]
        x = (at.LEAVES[1], PITCH)
        return along(convex(*corners), x) + box(x, about(at.LEAD_Y, 2), (0, DECK + 1))

    def trench_for(self, width: float, y: Interval) -> Manifold:
        x = (at.BULKHEAD[1], at.BULKHEAD[1] + width + 2 * self.gap)
        return box(x, self.loose(y), (at.TRENCH_FLOOR, DECK + 1))

    def for_battery(self, link: Manifold) -> Manifold:
        """A saddle and a backrest, which lean over the leaves without touching the yoke."""
        rear, front = at.BULKHEAD
        back, top = at.PACK_REAR - 1.6, at.SADDLE_TOP
        corbel = convex((rear, top - rear + back), (front, 2), (front, top), (back, top))
        y = (-WAIST, WAIST)
        saddle = across(corbel, y) + box((back, at.PACK_REAR), y, (top, top + 12))
        tie, connector = self.sizes.tie, self.sizes.connector
        z = (at.PACK_TIE_Z, at.PACK_TIE_Z + tie.thickness + 0.4)
        ties = union(box(FAR, about(y, tie.width + 0.5), z) for y in at.PACK_TIES)
        pocket = self.trench_for(connector.thickness, (6, 6 + connector.length))
        footing = box(at.BULKHEAD, y, (0, DECK))
        return link - pocket + (saddle + footing - ties)

    def for_controller(self, link: Manifold) -> Manifold:
        """A shelf in the left shoulder, on which the IMU lies below the ESP32."""
        y = (at.IMU_Y - 0.5, at.IMU_Y + self.sizes.imu.width + self.gap)
        return link - box((20, PITCH), y, (at.IMU_SHELF, DECK + 1))

    def for_power(self, link: Manifold) -> Manifold:
        """A wall and a fin, against which the boards stand clear of the servo."""
        wall = box((at.BULKHEAD[0], at.BOARD_WALL), (-WAIST, WAIST), (2, 24))
        fin = box((at.SENSOR_FIN, at.SHOULDER_FRONT), (-29, -21.5), (DECK - 1, 22))
        capacitor = self.sizes.capacitor
        return link - self.trench_for(capacitor.diameter, (7, 7 + capacitor.length)) + wall + fin

    def jaws(self) -> Manifold:
        """The tail's rear: two funnels that lead the pins to their seats before the magnets."""
        sizes, place = self.sizes, self.place
        radius = place.pin_radius + self.gap
        seat = disc(0.05 - self.gap, 0, 2 * radius)
        # The seat's roof is as flat as will print, 42°, so that a pin is slow to ride out of it.
        brink = (-1.2, radius / math.cos(math.radians(42)) + math.tan(math.radians(42)))
        upper, lower = (-4.3, 7.5), (-3.9, -7.4)
        mouth = (
            convex(seat, brink, (-9, brink[1]), (-9, -radius))
            + convex(brink, upper, (-9, upper[1]), (-9, 0))
            + convex((-0.4, -radius), lower, (-9, lower[1]), (-9, 0))
        )
        back = (0, _JAW_TOP), (5, _JAW_TOP), (11, 6), (11, BELLY)
        jaw = across(convex((-3.3, BELLY), lower, upper, (-3.7, 8.1), *back) - mouth, at.JAW)
        flare = convex((-1, at.JAW[0]), (-5, at.JAW[0] + 2.5), (-5, 0), (-1, 0))
        bottom = place.pin_radius + at.MAGNET_GAPS[1] + sizes.magnet.length + self.gap
        bore = teardrop(at.MAGNET_Y, 0, sizes.magnet.diameter + 2 * self.gap)
        thread = teardrop(at.MAGNET_Y, 0, 3 * sizes.printer.pilot)
        jaw -= upright(flare, FAR) + along(bore, (-10, bottom)) + along(thread, (0, 12))
        frame = [
            jaw,
            box((5, 11), (at.JAW[1] - 1, SIDE + 1), (BELLY, 6)),
            box((10, at.LEAVES[1] + 1), (at.JAW[1], SIDE), (BELLY, -4.4)),
            box((at.CROSSBAR[0], 15), (0, 17), (BELLY, at.YOKE_TOP)),
            box((at.CROSSBAR[0], at.BULKHEAD[1]), (0, 5), (BELLY, 2)),
        ]
        slots = (
            box((-10, 3.5), about(y, 1.4), (-4, at.CONTACT_ROOT))
            + upright(disc(place.contact_x, y, 1.2), (0, _JAW_TOP + 1))
            for y in at.CONTACTS
        )
        return both_sides(union(frame)) + self.tread_bosses(0) - union(slots)

    def nose(self) -> Manifold:
        """The head's front: a brow on the leaves, and a neck that holds the IMU and both pins."""
        z = (BELLY, at.NECK_TOP)
        root = at.LEAVES[1]
        brow = convex((root, 0), (root, _YOKE_SIDE), (31, _YOKE_SIDE), (34, at.NOSE), (34, 0))
        neck = convex(disc(PITCH, 0, 10), (PITCH - 1, BELLY), *((at.BULKHEAD[0], h) for h in z))
        solid = both_sides(upright(brow, z)) + across(neck ^ _below(z[1]), (-at.NOSE, at.NOSE))
        return solid - across(teardrop(PITCH, 0, self.pilot(self.sizes.pin)), FAR)

    def coupon(self, link: Manifold) -> Manifold:
        """The plain link's own pocket and sleeve, cut down to what the servo and horn touch."""
        place = self.place
        y = (at.SERVO_BASE - 1.4, place.tab_y[1] + 2.5)
        pocket = link ^ box((place.tab_x[0] - 1.6, 60), y, (BELLY, 2.8))
        pocket -= box((place.case_x[0] + 3, 60), (at.SERVO_BASE + 3.5, 9), FAR)
        sleeve = (link ^ box((-10, 18.5), place.sleeve_y, (-4.8, 9))).translate(place.coupon_sleeve)
        return pocket + sleeve + box((41, 47), (y[0] - 3, y[0] + 1), (BELLY, BELLY + 1.2))


def _below(z: float) -> CrossSection:
    return convex(*((x, height) for x in FAR for height in (FAR[0], z)))


def horn_outline(sizes: Sizes) -> CrossSection:
    """Return the profile of the horn's arm, about its joint and pointing to the head."""
    horn = sizes.horn
    tip = disc(horn.reach - horn.tip_width / 2, 0, horn.tip_width)
    return convex(disc(0, 0, horn.hub_diameter), tip)
