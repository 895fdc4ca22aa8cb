"""The robot YAML format, which docs/robots.md describes."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ulna_core import meshes
from ulna_core.errors import ConfigError, unknown
from ulna_core.files import read_yaml, warn_once
from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_core.inertia import with_sound_inertias
from ulna_core.modes import MODES, Space
from ulna_core.paths import share_dir
from ulna_core.process import LAUNCHER_PID
from ulna_core.robot import Joint, LinkPoint, RobotConfig
from ulna_core.robot_settings import VERSION, JointSettings, RobotSettings
from ulna_core.schema import (
    Numbers,
    OpenSection,
    Text,
    Version,
    fail,
    of_length,
    parse,
    require_known,
)
from ulna_core.urdf import Urdf, UrdfJoint

_DEFAULT_SPEED = 4.0
_MAX_EXTENDS = 32
_Place: Any = Annotated[Numbers, of_length(4)]
MIN_SPACING = 0.85
"""m between the bases of robots that stand side by side: room for the built-in scenes."""


def built_in_robots() -> dict[str, Path]:
    """Return the robot file of each robot that comes with Ulna, by name."""
    return {path.stem: path for path in sorted((share_dir() / "config/robots").glob("*.yaml"))}


def load_robot(name_or_path: str | Path) -> RobotConfig:
    """Load a built-in robot by name, or any robot by the path of its YAML, URDF or xacro file."""
    path = _find(str(name_or_path), Path())
    file = parse(RobotSettings, _read(path), path)
    urdf = _load_urdf(path, file)
    driven = {joint.name: joint for joint in urdf.joints if joint.driven}
    if not driven:
        raise ConfigError(f"{urdf.path}: the robot has no joint that moves")
    require_known(path, "joints", file.joints, driven, "joint")
    for key, name, known in (
        ("tcp", file.tcp, urdf.links),
        ("wrist.link", file.wrist.link if file.wrist else None, urdf.links),
        ("gripper", file.gripper, list(driven)),
    ):
        require_known(path, key, [] if name is None else [name], known)
    if file.tcp and not any(joint.driven for joint in urdf.chain(file.tcp)):
        fail(path, "tcp", f"no joint moves {file.tcp!r}")
    if file.floor_height is not None and not file.tcp:
        fail(path, "floor_height", "needs a `tcp` to keep above the floor")
    has_dynamics = urdf.has_inertia and file.dynamics
    modes, default_mode = _modes(path, file, has_dynamics)
    robot = RobotConfig(
        name=file.name or path.stem,
        path=path,
        urdf=urdf,
        joints=tuple(_joint(path, joint, file, urdf.joints) for joint in driven.values()),
        modes=modes,
        default_mode=default_mode,
        natural_frequency=file.natural_frequency,
        damping_ratio=file.damping_ratio,
        max_tcp_speed=file.max_tcp_speed,
        has_dynamics=has_dynamics,
        limp_on_fault=file.on_fault == "limp",
        base_pose=file.base_pose.pose,
        floor_height=file.floor_height,
        tcp=file.tcp,
        wrist=LinkPoint(file.wrist.link, np.array(file.wrist.offset)) if file.wrist else None,
        gripper=file.gripper,
        servo=file.servo,
        settings=file,
    )
    return robot.with_payload(file.payload) if file.payload else robot


def default_places(robot: RobotConfig, namespaces: Sequence[str]) -> dict[str, Pose]:
    """Return where each of several robots stands: in a row across `base_pose`, facing along x.

    They are in the order given, from the left, but for those whose names say a side.
    """
    origins = robot.urdf.xml().findall("joint/origin")
    length = sum(math.hypot(*map(float, o.get("xyz", "0").split())) for o in origins)
    spacing = max(MIN_SPACING, round(length, 1))
    row = sorted(namespaces, key=lambda name: ("right" in name.lower()) - ("left" in name.lower()))
    sideways = robot.base_pose.rotation.T[:, 1]  # the world's y, which keeps them level
    return {
        name: Pose(spacing * ((len(row) - 1) / 2 - index) * sideways)
        for index, name in enumerate(row)
    }


def place_text(place: Pose) -> str:
    """Return an upright pose as the parameter `place` has it: "x y z yaw", in m and rad."""
    yaw = math.atan2(place.rotation[1, 0], place.rotation[0, 0])
    return " ".join(f"{number + 0.0:.9g}" for number in (*place.position, yaw))


def placed(robot: RobotConfig, place: str) -> RobotConfig:
    """Return the robot moved from its `base_pose` by "x y z yaw"; by "", not at all."""
    if not place:
        return robot
    *position, yaw = parse(_Place, place.split(), "the parameters", "place")
    shift = Pose(np.array(position), rotation_from_rpy((0, 0, yaw)))
    return replace(robot, base_pose=robot.base_pose @ shift)


def _load_urdf(path: Path, file: RobotSettings) -> Urdf:
    arguments = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in file.xacro_args.items()
    }
    urdf = Urdf.load(Path(file.urdf or fail(path, "urdf", "is missing")), arguments)
    if not urdf.has_inertia:
        return urdf
    urdf, notes = with_sound_inertias(urdf)
    for note in () if LAUNCHER_PID in os.environ else notes:  # the launcher has told of them
        warn_once(f"{urdf.path}: {note}")
    return urdf


def _find(name_or_path: str, folder: Path) -> Path:
    robots = built_in_robots()
    if name_or_path in robots:
        return robots[name_or_path]
    path = folder / Path(name_or_path).expanduser()
    if not path.suffix and not path.is_file():
        raise ConfigError(f"{unknown('robot', name_or_path, robots)}, or give a file's path")
    return path.resolve()


class _Links(OpenSection):
    """The keys of one file that lead to other files."""

    version: Version = VERSION
    extends: Text | None = None
    urdf: Text | None = None
    sim: dict[Text, Any] = Field(default_factory=dict)
    guard: dict[Text, Any] = Field(default_factory=dict)
    hardware: dict[Text, Any] = Field(default_factory=dict)


def _read(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The file over the one that it extends, with the paths that it names made absolute."""
    if path.suffix.lower() in (".urdf", ".xacro", ".xml"):
        return {"urdf": str(path)} | ({} if extended_by else {"name": path.name.partition(".")[0]})
    values = read_yaml(path)
    links, values = parse(_Links, values, path), dict(values or {})
    for key in values.keys() - RobotSettings.model_fields.keys():
        fail(path, str(key), unknown("key", str(key), RobotSettings.model_fields))
    if links.urdf is not None:
        urdf = meshes.resolve(links.urdf, path.parent)
        values["urdf"] = str(
            urdf or fail(path, "urdf", f"cannot find {links.urdf!r} from {path.parent}")
        )
    if simulator := links.sim.get("simulator"):
        values["sim"] = links.sim | {"simulator": _class_from(path.parent, simulator)}
    if isinstance(limits := links.guard.get("limits"), list):
        values["guard"] = links.guard | {"limits": [_class_from(path.parent, x) for x in limits]}
    # A back end that is not beside the robot file is looked for from the working directory.
    backend = _class_from(path.parent, links.hardware.get("type"))
    if backend != links.hardware.get("type") and Path(backend.rpartition(":")[0]).is_file():
        values["hardware"] = links.hardware | {"type": backend}
    if links.extends is None:
        return values
    if path in extended_by:
        fail(path, "extends", "leads back to this file")
    if len(extended_by) >= _MAX_EXTENDS:
        fail(path, "extends", f"leads through more than the limit of {_MAX_EXTENDS} files")
    return _merged(_read(_find(links.extends, path.parent), (*extended_by, path)), values)


def _class_from(folder: Path, spec: Any) -> Any:
    """A `file.py:Class` with its path taken from `folder`. Any other value is left as it is."""
    source, _, name = str(spec).rpartition(":")
    return f"{folder / Path(source).expanduser()}:{name}" if source.endswith(".py") else spec


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """`own` over `base`, at every depth. A null removes the key of `base`."""
    values = base | own
    for key in own.keys() & base.keys():
        if isinstance(own[key], dict) and isinstance(base[key], dict):
            values[key] = _merged(base[key], own[key])
        elif own[key] is None:
            del values[key]
    return values


def _modes(path: Path, file: RobotSettings, has_dynamics: bool) -> tuple[tuple[str, ...], str]:
    """The robot's modes, and its default."""
    possible = [name for name, mode in MODES.items() if file.tcp or mode.space is not Space.TASK]
    possible = possible if has_dynamics else ["position", "custom"]
    modes = tuple(possible) if file.modes is None else file.modes
    require_known(path, "modes", modes, possible)
    if not modes:
        fail(path, "modes", "must name at least one mode")
    usual = ("task_pd_compensated", "joint_pd_compensated", "position", modes[0])
    default = file.mode or next(mode for mode in usual if mode in modes)
    require_known(path, "mode", [default], modes)
    return modes, default


def _joint(path: Path, joint: UrdfJoint, file: RobotSettings, others: Sequence[UrdfJoint]) -> Joint:
    own = file.joints.get(joint.name, JointSettings())
    given = file.all_joints.model_dump(exclude_none=True) | own.model_dump(exclude_none=True)

    def span(key: str, low: float, high: float) -> tuple[float, float]:
        start, end = given.pop(key, (low, high))
        if not low <= start < end <= high:
            problem = f"must be [lower, upper], within [{low:g}, {high:g}]"
            fail(path, ("joints", joint.name, key), problem)
        return start, end

    lower, upper = span("range", joint.lower, joint.upper)
    # A file that narrows `range` may have inherited a `task_range` that is now too wide.
    start, end = span("task_range", joint.lower, joint.upper)
    task_range = max(start, lower), min(end, upper)
    if task_range[0] >= task_range[1]:
        problem = f"must overlap the range [{lower:g}, {upper:g}]"
        fail(path, ("joints", joint.name, "task_range"), problem)
    for key in given.keys() & {"home", "rest"}:
        if not lower <= given[key] <= upper:
            problem = f"must be from {lower:g} to {upper:g}, not {given[key]}"
            fail(path, ("joints", joint.name, key), problem)
    followers = [other for other in others if other.mimics == joint.name]
    defaults: dict[str, Any] = {
        "home": min(max(0.0, lower), upper),
        "rest": None,
        "max_speed": min(joint.velocity, _DEFAULT_SPEED),
        "max_torque": joint.effort,
        "armature": 0.0,
        "damping": joint.damping + sum(f.damping * f.multiplier**2 for f in followers),
        "friction": joint.friction + sum(f.friction * abs(f.multiplier) for f in followers),
    }
    sliding = joint.type == "prismatic"
    return Joint(joint.name, sliding, lower, upper, *task_range, **(defaults | given))
