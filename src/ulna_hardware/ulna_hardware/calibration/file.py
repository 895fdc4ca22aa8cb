"""Calibration files: Ulna's YAML, which docs/calibration.md describes, and LeRobot's JSON."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from ulna_core import ConfigError, RobotConfig
from ulna_core.errors import unknown
from ulna_core.files import read_json, read_yaml, write_atomically
from ulna_core.schema import (
    ZERO,
    Number,
    Numbers,
    Pair,
    Placement,
    Section,
    Text,
    Version,
    Whole,
    Xyz,
    between,
    fail,
    of_length,
    one_of,
    parse,
    require_known,
)
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import (
    ROLES,
    Calibration,
    CameraCalibration,
    JointCalibration,
    Payload,
)
from ulna_hardware.sts import LAST_TICK, MAX_ID, MAX_OFFSET

VERSION = 1
_KEYS = (
    "version",
    "robot",
    "servo_model",
    "joints",
    "base_pose",
    "tcp",
    "payload",
    "cameras",
    "role",
    "rest",
)
_Tick = Annotated[Whole, between(0, LAST_TICK)]


class _Servo(Section):
    id: Annotated[Whole, between(0, MAX_ID)]
    homing_offset: Annotated[Whole, between(-MAX_OFFSET, MAX_OFFSET)]
    range_min: _Tick
    range_max: _Tick


class _LeRobotJoint(_Servo):
    drive_mode: Annotated[Whole, between(0, 1)] = 0


class _Joint(_Servo):
    zero: Number | None = None
    sign: Whole = 1


class _Payload(Section):
    mass: Annotated[Number, between(0, 100)]
    xyz: Xyz = ZERO


class _Camera(Section):
    link: Text
    mount: Placement = Placement()
    size: Pair
    intrinsics: Annotated[Numbers, of_length(4)]
    distortion: Annotated[Numbers, of_length(5)] = (0.0,) * 5


class _Record(Section):
    version: Version = VERSION
    robot: Text
    servo_model: Annotated[Whole, between(0)] = Calibration.servo_model
    joints: dict[Text, Any] = Field(default_factory=dict)
    base_pose: Placement | None = None
    tcp: Placement | None = None
    payload: _Payload | None = None
    cameras: dict[Text, _Camera] = Field(default_factory=dict)
    role: Annotated[Text, one_of(ROLES)] | None = None
    rest: dict[Text, Number] = Field(default_factory=dict)


def read_calibration(path: Path, robot: RobotConfig) -> Calibration:
    """Read Ulna's record, or LeRobot's file. Raises `ConfigError`."""
    path = path.expanduser().absolute()
    document = read_json(path) if path.suffix == ".json" else read_yaml(path)
    values = parse(dict[Text, Any], document or {}, path)
    if values.keys() & {"motor_names", "start_pos", "calib_mode"}:
        raise ConfigError(
            f"{path} is in LeRobot's old format, from before mid-2025, which holds no ranges "
            "and so cannot be converted: run `ulna calibrate`"
        )
    if values.get("joints") is None and values.get("version") is None:
        return Calibration(robot.name, _joints(path, (), values, robot), path=path)
    file = parse(_Record, values, path)
    if file.robot != robot.name:
        fail(path, "robot", f"this is for {file.robot!r}, not for {robot.name!r}")
    require_known(path, "rest", file.rest, robot.names, "joint")
    return Calibration(
        robot=robot.name,
        joints=_joints(path, ("joints",), file.joints, robot),
        servo_model=file.servo_model,
        base_pose=file.base_pose,
        tcp=file.tcp,
        payload=Payload(file.payload.mass, file.payload.xyz) if file.payload else None,
        cameras={name: _camera(path, name, given, robot) for name, given in file.cameras.items()},
        role=file.role,
        rest=file.rest,
        path=path,
    )


def write_calibration(path: Path, calibration: Calibration) -> None:
    """A path that ends in .json gets LeRobot's format, which holds less: see `left_out`."""
    joints = {
        name: {"id": joint.id, **joint.zeroing._asdict(), "zero": joint.zero, "sign": joint.sign}
        for name, joint in calibration.joints.items()
    }
    if path.suffix == ".json":
        plain = {
            name: {"id": joint.id, "drive_mode": int(joint.sign < 0), **joint.zeroing._asdict()}
            for name, joint in calibration.joints.items()
        }
        write_atomically(path, json.dumps(plain, indent=4) + "\n")
        return
    values = asdict(replace(calibration, path=None)) | {"joints": joints}
    document = {"version": VERSION} | {key: values[key] for key in _KEYS[1:] if values[key]}
    plain = json.loads(json.dumps(document, default=dict))  # lists for tuples, and no aliases
    text = yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, width=120)
    write_atomically(path, text)


def left_out(path: Path, calibration: Calibration, robot: RobotConfig) -> str:
    """In words, what of the calibration the file lacks. Empty if it holds all of it."""
    held = read_calibration(path, robot)
    lost = [
        f"{name}'s {key}"
        for name, joint in calibration.joints.items()
        for key in ("sign", "zero")
        if getattr(joint, key) != getattr(held.joints[name], key)
    ]
    others = (key for key in _KEYS if key not in ("version", "joints", "role"))
    lost += [key for key in others if getattr(calibration, key) != getattr(held, key)]
    return f"LeRobot's format has no place for {', '.join(lost)}" if lost else ""


def _joints(
    path: Path, keys: tuple[str, ...], given: dict[str, Any], robot: RobotConfig
) -> dict[str, JointCalibration]:
    """LeRobot's joints stand at the top of the file, so they have no `keys`."""
    for name in given.keys() - robot.names:
        fail(path, (*keys, name), unknown("joint", name, robot.names))
    joints: dict[str, JointCalibration] = {}
    for name in robot.names:
        values = given.get(name) or fail(path, (*keys, name), "is missing")
        entry: _Servo = parse(_Joint if keys else _LeRobotJoint, values, path, *keys, name)
        if isinstance(entry, _Joint) and entry.sign not in (1, -1):
            fail(path, (*keys, name, "sign"), f"must be 1 or -1, not {entry.sign}")
        for other, earlier in joints.items():
            if earlier.id == entry.id:
                fail(path, (*keys, name), f"has the id {entry.id}, as {other} does")
        joints[name] = _joint(entry, robot, name)
    return joints


def _joint(entry: _Servo, robot: RobotConfig, name: str) -> JointCalibration:
    zeroing = Zeroing(entry.homing_offset, entry.range_min, entry.range_max)
    if isinstance(entry, _Joint):
        joint = JointCalibration.usual(robot, name, entry.id, zeroing, entry.sign)
        return joint if entry.zero is None else replace(joint, zero=entry.zero)
    # LeRobot's degrees ignore drive_mode; only its gripper's 0..100 is turned round by it.
    turned = isinstance(entry, _LeRobotJoint) and entry.drive_mode and name == robot.gripper
    return JointCalibration.usual(robot, name, entry.id, zeroing, -1 if turned else 1)


def _camera(path: Path, name: str, given: _Camera, robot: RobotConfig) -> CameraCalibration:
    key = f"cameras.{name}"
    require_known(path, f"{key}.link", [given.link], robot.urdf.links)
    if not all(side > 0 and side.is_integer() for side in given.size):
        fail(path, f"{key}.size", "must be the width and the height, in whole pixels")
    if min(given.intrinsics[:2]) <= 0:
        fail(path, f"{key}.intrinsics", "must be [fx, fy, cx, cy], with focal lengths above zero")
    size = tuple(map(int, given.size))
    return CameraCalibration(given.link, given.mount, size, given.intrinsics, given.distortion)
