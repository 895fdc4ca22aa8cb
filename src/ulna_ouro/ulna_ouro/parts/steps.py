"""The steps of assembly: what each says, and what its picture shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ulna_ouro.dimensions import Triple
from ulna_ouro.parts.layout import LOCK_X

_SERVO = ("servo", "tab screw", "servo tie")


@dataclass(frozen=True)
class AssemblyStep:
    """A step. Its picture has the printed parts of `segments`, and the named pieces.

    A piece of `adding` is drawn in orange, that many mm from its place. Its name may begin with
    a segment's number, as in "2 horn". `fitted` pieces are drawn in place: all, if None.
    """

    title: str
    text: str
    segments: tuple[int, ...]
    adding: Mapping[str, Triple] = field(default_factory=dict)
    fitted: tuple[str, ...] | None = None
    view: tuple[float, float] = (60, 35)
    """The camera's azimuth and elevation, in degrees."""
    angle: float = 0
    """Of every joint, in degrees."""


STEPS = (
    AssemblyStep(
        "Print the coupon, then one link",
        "A servo should drop into the coupon's pocket, and its horn slide into the sleeve, "
        "without force or rattle. If not, change sizes.yaml. Then clamp a plain link by its body "
        "and load the yoke with 0.15 N m, as by 150 g on a stick 100 mm from the springs' middle. "
        "It should bend by 5.5° to 8.5°; if not, change the springs' width in proportion.",
        (1,),
        fitted=(),
    ),
    AssemblyStep(
        "Seat the servos",
        "Cut off each servo's tab nearest the shaft, flush with the case: it would strike the "
        "floor. Drop the servo in, screw down its other tab, and close a tie around it, down "
        "through the slot and under the floor, with the buckle on the shaft's side.",
        (1,),
        {"servo": (0, 0, 26), "tab screw": (0, 22, 26), "servo tie": (0, 0, 0)},
        (),
    ),
    AssemblyStep(
        "Fit the horns",
        f"Drill a 2 mm hole through the horn's arm, {LOCK_X:g} mm from its axis. Hold the servo at "
        "1500 µs with the sketch servo_center, and press the horn on, pointing to the head as "
        "nearly as the spline allows. Calibration takes up the rest. Slide the next link's sleeve "
        "over it.",
        (1, 2),
        {"2 horn": (0, 0, 0), "2 plain_link": (30, 0, 0)},
        tuple(f"1 {name}" for name in _SERVO),
        (75, 45),
    ),
    AssemblyStep(
        "Close each joint",
        "Drive the horn's screw through the hole in the tread's boss, and the lock screw through "
        "the sleeve and the horn. From the other side, drive the pivot until its head seats. "
        "It grips only the inner wall, so the yoke must still swing freely.",
        (1, 2),
        {"2 horn screw": (0, 34, 0), "2 lock screw": (0, 34, 0), "1 pivot": (0, -24, 0)},
        (*_SERVO, "2 horn"),
        (20, 55),
    ),
    AssemblyStep(
        "Stretch on the treads",
        "Each link takes two O-rings and the tail four.",
        (0,),
        {"0 tread": (0, 0, 24)},
        _SERVO,
    ),
    AssemblyStep(
        "Fit the magnets and the contact",
        "Drive each set screw in from the front until its tip shows, and let a magnet snap onto "
        "it through the jaw. Solder a lead to each contact wire, and glue it into the top of its "
        "slot so that a seated pin bends it by half a millimetre. One goes to the latch input, "
        "the other to ground.",
        (0,),
        {"magnet": (-20, 0, 0), "set screw": (11, 0, 0), "contact": (0, 0, 16)},
        (*_SERVO, "tread"),
        (150, 28),
    ),
    AssemblyStep(
        "Fit the head",
        "Drive each pin 6 mm into the nose. Tape the IMU to the neck, parts up, with its x arrow "
        "to the nose.",
        (8,),
        {"pin": (14, 0, 0), "IMU": (0, 0, 14)},
        (),
        (35, 35),
    ),
    AssemblyStep(
        "Lay the leads",
        "Before any board covers them, take each servo's lead over its tab to the guide in the "
        "left shoulder, and on to the power link. Press leads and wires through each guide's "
        "slit, with 15 mm of slack at each joint, so that none pulls across a spring.",
        (1, 2),
        view=(25, 50),
    ),
    AssemblyStep(
        "Fit the battery link",
        "Lay the XT30 pair and the fuse in the trench, under the leads. "
        "Stand the pack on the saddle, centred, and "
        "tie it to the backrest, snugly but without denting it. Leave it unplugged.",
        (3,),
        {"pack": (0, 0, 36), "connector": (0, 0, 22), "pack tie": (0, 0, 0)},
        (*_SERVO, "tread"),
        (40, 22),
    ),
    AssemblyStep(
        "Fit the controller link",
        "Tape the IMU to its shelf, parts up, with its x "
        "arrow to the head. Tape the ESP32 to the plastic above it, its front edge level with the "
        "shoulders'. It overhangs the springs, and must not touch the yoke.",
        (4,),
        {"IMU": (0, 0, 14), "ESP32": (0, 0, 34)},
        (*_SERVO, "tread"),
        (60, 22),
    ),
    AssemblyStep(
        "Fit the power link",
        "Lay the capacitor in the trench. Tape the regulators to the wall, the INA219 to the fin, "
        "and the header to the shoulder.",
        (5,),
        {
            "regulator": (0, 0, 30),
            "INA219": (0, 0, 12),
            "header": (0, 8, 8),
            "capacitor": (0, 0, 12),
        },
        (*_SERVO, "tread"),
        (30, 28),
    ),
    AssemblyStep(
        "Set the latch",
        "Close the ring by hand. Turn both set screws alike, "
        "until the ends hold a pull of 120 g along the tail and part under 200 g.",
        tuple(range(9)),
        view=(62, 18),
        angle=40,
    ),
)
