"""What is known of one particular arm, beyond what its robot file says of all of its kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ulna_core import ConfigError, RobotConfig
from ulna_core.cameras import Intrinsics
from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_core.robot import Joint
from ulna_core.schema import Placement
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.servo_models import STS3215_7V4
from ulna_hardware.sts import RAD_PER_TICK

TOOL_LINK = "tool_frame_link"
LEADER, FOLLOWER = ROLES = ("leader", "follower")


@dataclass(frozen=True)
class JointCalibration:
    """radians = sign (ticks - zero) 2 pi / 4096. The servo has already applied its offset."""

    id: int
    zeroing: Zeroing
    zero: float
    sign: int = 1

    @classmethod
    def usual(
        cls, robot: RobotConfig, name: str, servo: int, zeroing: Zeroing, sign: int = 1
    ) -> "JointCalibration":
        """Zero is the middle of the range, as in LeRobot. A gripper's range starts closed."""
        zero = (zeroing.range_min + zeroing.range_max) / 2
        if name == robot.gripper:
            closed = zeroing.range_min if sign > 0 else zeroing.range_max
            lower = next(joint.lower for joint in robot.urdf.joints if joint.name == name)
            zero = round(closed - sign * lower / RAD_PER_TICK, 1)
        return cls(servo, zeroing, zero, sign)

    def radians(self, ticks: float) -> float:
        """Return the joint's angle for a servo's reading."""
        return self.sign * (ticks - self.zero) * RAD_PER_TICK

    def ticks(self, radians: float) -> int:
        """Return the servo's reading at a joint angle."""
        return round(self.zero + self.sign * radians / RAD_PER_TICK)

    @property
    def travel(self) -> tuple[float, float]:
        """The lower and the upper end of the range, rad."""
        ends = self.radians(self.zeroing.range_min), self.radians(self.zeroing.range_max)
        return min(ends), max(ends)


@dataclass(frozen=True)
class Payload:
    """What the arm always carries, in kg."""

    mass: float
    xyz: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Its centre of mass, from the TCP."""


@dataclass(frozen=True)
class CameraCalibration:
    """Where a camera is mounted, and its lens."""

    link: str
    mount: Placement
    """The optical frame (z ahead, x right, y down) in `link`."""
    size: tuple[int, ...]
    """Width and height, in pixels."""
    intrinsics: tuple[float, ...]
    """fx, fy, cx, cy, in pixels."""
    distortion: tuple[float, ...]
    """k1, k2, p1, p2, k3."""

    def camera_info(self) -> Intrinsics:
        """Return the lens as ROS describes it."""
        (width, height), (fx, fy, cx, cy) = self.size, self.intrinsics
        return Intrinsics(
            width,
            height,
            "plumb_bob",
            d=self.distortion,
            k=(fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0),
            r=(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
            p=(fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0),
        )


@dataclass(frozen=True)
class Calibration:
    """Servos have no serial number, so an arm is known by its IDs and what they keep in EEPROM."""

    robot: str
    joints: Mapping[str, JointCalibration]
    """In the robot's joint order."""
    servo_model: int = STS3215_7V4.number
    base_pose: Placement | None = None
    """The base link in `world`."""
    tcp: Placement | None = None
    """The tool's tip, from the robot file's `tcp`."""
    payload: Payload | None = None
    cameras: Mapping[str, CameraCalibration] = field(default_factory=dict)
    role: str | None = None
    """`leader` or `follower`, once the owner has said."""
    rest: Mapping[str, float] = field(default_factory=dict)
    """The owner's own rest pose, rad by joint."""
    path: Path | None = field(default=None, compare=False)

    @property
    def source(self) -> str:
        """Where it came from, for messages."""
        return str(self.path or "the calibration in the servos")

    @property
    def ids(self) -> list[int]:
        """The servo IDs, in joint order."""
        return [joint.id for joint in self.joints.values()]

    @property
    def zeroings(self) -> dict[int, Zeroing]:
        """What each servo should hold, by ID."""
        return {joint.id: joint.zeroing for joint in self.joints.values()}

    def applied_to(self, robot: RobotConfig) -> RobotConfig:
        """A copy of the robot that keeps to this arm's ranges, and has its frames and load."""
        robot = replace(robot, joints=tuple(self._narrowed(joint) for joint in robot.joints))
        if (base := self.base_pose) is not None:
            pose = Pose(Pose().position + base.xyz, rotation_from_rpy(base.rpy))
            robot = replace(robot, base_pose=pose)
        if self.tcp is not None and robot.tcp is not None:
            urdf = robot.urdf.attach(TOOL_LINK, robot.tcp, self.tcp.xyz, self.tcp.rpy)
            robot = replace(robot, urdf=urdf, tcp=TOOL_LINK)
        if self.payload is not None:
            robot = robot.with_payload(self.payload.mass, self.payload.xyz)
        for name, camera in self.cameras.items():
            frame, mount = f"{name}_camera_optical_frame", camera.mount
            robot = replace(robot, urdf=robot.urdf.attach(frame, camera.link, mount.xyz, mount.rpy))
        return robot

    def _narrowed(self, joint: Joint) -> Joint:
        low, high = self.joints[joint.name].travel
        low, high = max(low, joint.lower), min(high, joint.upper)
        if low >= high:
            raise ConfigError(f"{self.source}: {joint.name}'s zero puts it outside its limits")

        def inside(angle: float) -> float:
            return min(max(angle, low), high)

        rest = self.rest.get(joint.name, joint.rest)
        return replace(
            joint,
            lower=low,
            upper=high,
            task_lower=inside(joint.task_lower),
            task_upper=inside(joint.task_upper),
            home=inside(joint.home),
            rest=None if rest is None else inside(rest),
        )
