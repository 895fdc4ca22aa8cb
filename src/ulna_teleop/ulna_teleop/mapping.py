"""From the hand's motion to the arm's, for the length of one squeeze."""

from math import atan2, hypot, radians

from ulna_core import RobotConfig
from ulna_core.geometry import Quaternion
from ulna_teleop.ik_damped import ArmIK
from ulna_teleop.protocol import Tracked
from ulna_teleop.settings import Settings
from ulna_teleop.vectors import (
    ZERO,
    Vec,
    about,
    add,
    between,
    dot,
    exp,
    inverse,
    multiply,
    rotate,
    scale,
    sub,
)

XR_TO_ROS: Quaternion = (0.5, -0.5, -0.5, 0.5)
"""Takes WebXR's forward (-z), left (-x) and up (y) to x, y and z."""
FLOOR_MARGIN = 0.002
_RIGHT, _UP, _BACK = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


def heading(head: Quaternion) -> float:
    """The head's turn about the vertical. It holds also for a headset that looks straight down."""
    return 2.0 * atan2(head[1], head[3])


class Lead:
    """How far a target is ahead of the arm: like a pointer at the edge of a screen.

    What goes past the limit is thrown away. So is the rest when the hand then turns back, so
    that the arm comes back at once.
    """

    def __init__(self) -> None:
        self._at_edge = False

    def before(self, lead: Vec, motion: Vec) -> Vec:
        """Return the lead to which this frame's `motion` should be added."""
        if self._at_edge and dot(lead, motion) < 0.0:
            self._at_edge = False
            return ZERO
        return lead

    def after(self, lead: Vec, limit: float) -> Vec:
        """Return the lead, cut to a length of `limit`."""
        size = hypot(*lead)
        self._at_edge = size > (limit / 2 if self._at_edge else limit)
        return scale(lead, limit / size) if size > limit else lead


class Mapping:
    """Adds each frame's change of the hand to a target that starts where the IK is.

    `pivot` is the operator's wrist in the controller's axes, and stands for the arm's wrist point.
    `base` is the base link's orientation in `world`; by default the robot file's.
    """

    def __init__(
        self,
        robot: RobotConfig,
        ik: ArmIK,
        hand: Tracked,
        facing: float,
        pivot: Vec,
        settings: Settings,
        base: Quaternion | None = None,
    ) -> None:
        self._ik, self._hand, self._pivot, self._floor = ik, hand, pivot, robot.floor_height
        to_world = multiply(XR_TO_ROS, about(_UP, radians(settings.standpoint) - facing))
        self._from_world = inverse(base or robot.base_pose.quaternion)
        self._turn_to_base = multiply(self._from_world, to_world)
        self._axes = [rotate(self._turn_to_base, axis) for axis in (_RIGHT, _UP, _BACK)]
        """Where the hand's x, y and z take the arm, in the base link."""
        self._position, self._rotation = Lead(), Lead()
        self._ahead = self._turned = self._unreachable = ZERO

    def move_as_in_picture(self, right: Vec, up: Vec) -> None:
        """Send the hand's right and forward along two vectors in `world`. Height stays height."""
        self._axes[0] = rotate(self._from_world, right)
        self._axes[2] = rotate(self._from_world, scale(up, -1.0))

    def turn_with_arm(self) -> None:
        """Take turns as if from behind the arm, so that one key tilts it from any standpoint."""
        bearing = atan2(self._ik.point[1], self._ik.point[0])
        self._turn_to_base = multiply(XR_TO_ROS, about(_UP, bearing))

    def follow(self, hand: Tracked, settings: Settings, precise: bool, dt: float) -> None:
        """Step the IK after the hand."""
        ik, last, self._hand = self._ik, self._hand, hand
        factor = settings.precision_factor if precise else 1.0
        x, y, z = map(scale, self._axes, sub(self._wrist(hand), self._wrist(last)))
        shift = add(add(x, y), z)
        turn = rotate(self._turn_to_base, between(last.rotation, hand.rotation))
        shift = scale(shift, settings.translation_gain * factor)
        turn = scale(turn, settings.rotation_gain * factor)

        point = add(ik.point, add(self._position.before(self._ahead, shift), shift))
        turned = add(self._rotation.before(self._turned, turn), self._unreachable)
        rotation = multiply(exp(turn), multiply(exp(turned), ik.rotation))
        point = self._above_floor(point, rotation)
        ik.cap_speeds(settings.arm_speed, settings.wrist_speed)
        ik.step(point, rotation, dt)

        # Rotation that the wrist has no joint for is kept whole. Were it absorbed, turning the
        # hand away and back would leave the gripper askew.
        error = between(ik.rotation, rotation)
        self._unreachable = ik.unreachable(error)
        self._turned = self._rotation.after(sub(error, self._unreachable), settings.rotation_lead)
        self._ahead = self._position.after(sub(point, ik.point), settings.position_lead)

    def _wrist(self, hand: Tracked) -> Vec:
        return add(hand.position, rotate(hand.rotation, self._pivot))

    def _above_floor(self, point: Vec, rotation: Quaternion) -> Vec:
        """The manager would stop the whole arm at the floor; this way it slides along."""
        if self._floor is None:
            return point
        ik = self._ik
        lowest = min(self._floor + FLOOR_MARGIN, ik.tcp[2])
        hang = min(rotate(turn, ik.chain.tool_offset)[2] for turn in (rotation, ik.rotation))
        return point[0], point[1], max(point[2], lowest - hang)
