"""Where things lie in a segment, in mm: what the printed and the bought parts must agree on.

From the rear, a link is a yoke on the previous servo, two leaf springs, and a body that holds
its own servo, with the shaft on the next joint. The horn is on the left (+y), the pivot on the
right, and the leads run through the left shoulder.
"""

from ulna_ouro import dimensions
from ulna_ouro.parts.sizes import Sizes
from ulna_ouro.parts.solids import Interval, about

PITCH = 1000 * dimensions.PITCH
BELLY, DECK = -8.0, 7.4
"""The face on the printer's bed, and the one that boards are taped to."""
SIDE, EDGE = 32.4, 40.0
"""Half the width of the body, and of the whole robot."""
RUNNING_GAP = 0.4
"""Between printed faces that move past each other."""

YOKE_TOP = 5.0
CROSSBAR: Interval = (9.6, 15.0)
LOCK_X = 11.7
"""Of the screw through the horn's arm: far enough out for a driver to pass the tread."""

LEAVES: Interval = (15.0, 28.0)
WAIST = 18.5
"""Half the width between the leaves, in which the yoke and the body reach towards each other."""

BULKHEAD: Interval = (22.5, 26.0)
SHOULDER_FRONT = 39.0
TRENCH_FLOOR = -2.6
"""Of the open trench behind the left shoulder, along which a driver reaches the servo's tab."""
SERVO_BASE = -17.5
PIVOT_WALL = -23.3
PIVOT_SEAT = -36.2
TIE_X = 38.0
LEAD_Y = 24.0

TREAD_Y = 36.4
GROOVE_RADIUS, TREAD_STRAIGHT = 6.5, 9.0
"""An O-ring is larger than the robot is thick, so it lies around an oblong."""

SADDLE_TOP, PACK_REAR = 11.2, 15.0
PACK_TIES = (-12.0, 12.0)
PACK_TIE_Z = 8.6
ESP32_FRONT = 38.8
IMU_SHELF, IMU_Y = 2.6, 14.7
BOARD_WALL = 24.5
"""The face that the regulators stand against."""
SENSOR_FIN = 37.4
"""The face that the INA219 stands against."""

NOSE, NECK_TOP = 8.5, 3.2
PIN_TIP = 2.5
JAW: Interval = (NOSE + 0.5, 25.5)
MAGNET_Y = 20.5
MAGNET_GAPS: Interval = (0.1, 2.0)
"""How near to the pin, and how far from it, the set screw can put a magnet."""
CONTACTS = (11.8, 14.6)
CONTACT_ROOT = 7.0


class Layout:
    """The places that follow from the sizes of the bought parts."""

    def __init__(self, sizes: Sizes) -> None:
        servo, horn = sizes.servo, sizes.horn
        front = PITCH + servo.shaft_from_front
        self.case_x: Interval = (front - servo.length, front)
        self.case_y: Interval = (SERVO_BASE, SERVO_BASE + servo.height)
        self.case_z = about(0, servo.thickness)
        rear = self.case_x[0]
        self.tab_x: Interval = (rear - (servo.tab_span - servo.length) / 2, rear)
        underside = SERVO_BASE + servo.tab_height
        self.tab_y: Interval = (underside, underside + servo.tab_thickness)
        self.tab_hole = rear - servo.tab_hole
        self.stub_y = SERVO_BASE + 4.0
        """Where the lead leaves the servo."""
        self.tie_y: Interval = (SERVO_BASE - 1.5, SERVO_BASE + servo.hump_height + 0.1)
        """The inside of the tie around the servo, as is `tie_z`."""
        self.tie_z: Interval = (BELLY + 0.6, self.case_z[1])
        hub = SERVO_BASE + servo.boss_height + 0.4
        self.hub_y: Interval = (hub, hub + horn.hub_height)
        self.arm_y: Interval = (self.hub_y[1] - horn.thickness, self.hub_y[1])
        self.sleeve_y: Interval = (hub - 0.9, self.hub_y[1] + 2.0)
        """The printed sleeve around the horn."""
        self.coupon_sleeve = (33.0, SERVO_BASE - 3.4 - self.sleeve_y[1], BELLY + 4.8)
        """From a link's sleeve to the coupon's, which stands behind the servo's base."""
        self.hinge = (sum(LEAVES) / 2, BELLY + sizes.spring.thickness / 2)
        """The (x, z) about which the body turns as the leaves bend."""
        self.pin_radius = sizes.pin.diameter / 2
        self.contact_x = self.pin_radius + sizes.contact.diameter / 2 - sizes.contact.deflection
