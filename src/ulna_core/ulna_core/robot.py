"""A robot as data. Everything is in SI units; a sliding joint reads m and N for rad and N m."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from ulna_core import meshes, plugins
from ulna_core.errors import CommandRefused, ConfigError, unknown
from ulna_core.geometry import Array, Pose, Vector
from ulna_core.robot_settings import RobotSettings
from ulna_core.schema import (
    OpenSection,
    Text,
    parse,
)
from ulna_core.servo import ServoSettings
from ulna_core.urdf import Urdf

T = TypeVar("T")
_LARGEST = 1e9


class _SimulatorChoice(OpenSection):
    simulator: Text = "mujoco"


@dataclass(frozen=True)
class Joint:
    """One driven joint, with its limits in rad, or in m if it slides."""

    name: str
    sliding: bool
    lower: float
    upper: float
    task_lower: float
    task_upper: float
    """The part of the range that task-space control keeps to, which picks the elbow's side."""
    home: float
    rest: float | None
    max_speed: float
    max_torque: float
    armature: float
    damping: float
    friction: float
    max_acceleration: float = math.inf


@dataclass(frozen=True, eq=False)
class LinkPoint:
    """A point fixed in a link, at `offset` (m) in that link's frame."""

    link: str
    offset: Array


@dataclass(frozen=True, eq=False)
class RobotConfig:
    """A URDF and what its robot file adds. Arrays are (dof,), in the order of `names`."""

    name: str
    path: Path
    urdf: Urdf
    joints: tuple[Joint, ...]
    modes: tuple[str, ...]
    default_mode: str
    natural_frequency: float
    damping_ratio: float
    max_tcp_speed: float
    has_dynamics: bool
    limp_on_fault: bool
    base_pose: Pose
    """The base link in the `world` frame."""
    floor_height: float | None
    tcp: str | None
    wrist: LinkPoint | None
    gripper: str | None
    servo: ServoSettings | None
    settings: RobotSettings
    """The whole robot file."""

    @property
    def base(self) -> str:
        """The name of the root link."""
        return self.urdf.root

    @property
    def dof(self) -> int:
        """The number of driven joints, the gripper included."""
        return len(self.joints)

    @cached_property
    def names(self) -> list[str]:
        """The driven joints' names, in the order of every joint vector."""
        return [joint.name for joint in self.joints]

    @cached_property
    def gripper_index(self) -> int | None:
        """The gripper's place in a joint vector, or None without one."""
        return None if self.gripper is None else self.index(self.gripper)

    @cached_property
    def arm(self) -> list[int]:
        """The indices of the joints that move the TCP."""
        chain = self.urdf.chain(self.tcp) if self.tcp else []
        return [self.index(j.name) for j in chain if j.driven and j.name != self.gripper]

    @cached_property
    def lower(self) -> Array:
        """Each joint's lower limit, rad or m."""
        return self.per_joint("lower")

    @cached_property
    def upper(self) -> Array:
        """Each joint's upper limit, rad or m."""
        return self.per_joint("upper")

    @cached_property
    def task_lower(self) -> Array:
        """Each joint's lower limit under task-space control, rad or m."""
        return self.per_joint("task_lower")

    @cached_property
    def task_upper(self) -> Array:
        """Each joint's upper limit under task-space control, rad or m."""
        return self.per_joint("task_upper")

    @cached_property
    def home(self) -> Array:
        """The home pose, rad or m."""
        return self.per_joint("home")

    @cached_property
    def rest(self) -> Array | None:
        """The pose in which the robot can be released without falling, if it has one."""
        if all(joint.rest is None for joint in self.joints):
            return None
        return np.array([j.home if j.rest is None else j.rest for j in self.joints])

    @cached_property
    def max_speed(self) -> Array:
        """Each joint's speed limit, rad/s or m/s."""
        return self.per_joint("max_speed")

    @cached_property
    def max_acceleration(self) -> Array:
        """Each joint's acceleration limit in rad/s², infinite where it has none."""
        return self.per_joint("max_acceleration")

    @cached_property
    def max_torque(self) -> Array:
        """Each joint's effort limit, N m or N."""
        return self.per_joint("max_torque")

    @property
    def simulator(self) -> str:
        """The `module:Class` that simulates this robot."""
        return plugins.find(plugins.SIMULATORS, self.section("sim", _SimulatorChoice).simulator)

    def section(self, name: str, kind: type[T]) -> T:
        """Return a section of the robot file as the model `kind`. Raises `ConfigError`."""
        return parse(kind, getattr(self.settings, name), self.path, name)

    def per_joint(self, figure: str) -> Array:
        """One field of `Joint` for all joints. Read-only, because it is shared."""
        values = np.array([getattr(joint, figure) for joint in self.joints], dtype=float)
        values.flags.writeable = False
        return values

    def index(self, name: str) -> int:
        """Return a joint's place in a joint vector. Raise CommandRefused for an unknown name."""
        if name not in self.names:
            raise CommandRefused(unknown("joint", name, self.names))
        return self.names.index(name)

    def match(self, names: Sequence[str], values: Vector) -> dict[int, float]:
        """Pair finite values with joint indices by name. Any subset, in any order, will do."""
        if len(names) != len(values):
            raise CommandRefused(
                f"{len(values)} values for {len(names)} joints ({', '.join(names)})"
            )
        matched: dict[int, float] = {}
        for name, value in zip(names, values, strict=True):
            index = self.index(name)
            if index in matched:
                raise CommandRefused(f"joint {name!r} is named twice")
            if not abs(value) < _LARGEST:
                raise CommandRefused(
                    f"{name} is {value}; it must be finite, and under {_LARGEST:g}"
                )
            matched[index] = float(value)
        return matched

    def match_all(self, names: Sequence[str], values: Vector) -> Array:
        """As `match`, but every joint must be named. Returns the values in joint order."""
        matched = self.match(names, values)
        if missing := [name for name in self.names if name not in names]:
            raise CommandRefused(f"no value for {', '.join(missing)}")
        return np.array([matched[index] for index in range(self.dof)])

    def with_payload(self, mass: float, offset: Vector = (0, 0, 0)) -> "RobotConfig":
        """A copy that carries `mass` kg at an offset from its TCP."""
        if self.tcp is None:
            raise ConfigError(f"{self.name} has no `tcp` to carry a payload")
        link = f"payload_{len(self.urdf.links)}"
        return replace(self, urdf=self.urdf.attach(link, self.tcp, offset, mass=mass))

    def summary(self) -> dict[str, object]:
        """What a client needs and the URDF does not say, ready for JSON."""
        return {
            "version": 1,
            "name": self.name,
            "joint_names": self.names,
            "joint_limits": [[joint.lower, joint.upper] for joint in self.joints],
            "sliding": [joint.sliding for joint in self.joints],
            "max_speed": self.max_speed.tolist(),
            "max_effort": self.max_torque.tolist(),
            "home": self.home.tolist(),
            "rest": None if self.rest is None else self.rest.tolist(),
            "base": self.base,
            "base_position": self.base_pose.position.tolist(),
            "base_quaternion": self.base_pose.quaternion,
            "tcp": self.tcp,
            "gripper": self.gripper,
        }

    def description(self, *, with_meshes: bool = True) -> str:
        """The URDF to show.

        `with_meshes` gives it the looks of the robot file's `meshes`, if those are installed,
        and this machine's addresses for all mesh files.
        """
        if not with_meshes:
            return self.urdf.text
        urdf = meshes.with_mesh_files(self.urdf)
        donor = meshes.resolve(self.settings.meshes, self.path.parent)
        return (meshes.with_visuals_of(urdf, Urdf.load(donor)) if donor else urdf).text
