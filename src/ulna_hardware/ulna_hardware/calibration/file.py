"""Calibration files: Ulna's YAML, which docs/calibration.md describes, and LeRobot's JSON."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import yaml

from ulna_core import RobotConfig
from ulna_core.fields import Fields
from ulna_core.files import read_json, read_yaml, write_atomically
from ulna_hardware.arm.transport import Zeroing
from ulna_hardware.calibration.record import (
    Calibration,
    CameraCalibration,
    JointCalibration,
    Payload,
    Placement,
)
from ulna_hardware.sts3215 import LAST_TICK, MAX_ID, MAX_OFFSET, MODEL

VERSION = 1
_KEYS = ("version", "robot", "servo_model", "joints", "base_pose", "tcp", "payload", "cameras")
_CAMERA_KEYS = ("link", "mount", "size", "intrinsics", "distortion")


def read_calibration(path: Path, robot: RobotConfig) -> Calibration:
    path = path.expanduser().absolute()
    fields = Fields(read_json(path) if path.suffix == ".json" else read_yaml(path), str(path))
    if "joints" not in fields and "version" not in fields:
        return Calibration(robot.name, _joints(fields, robot, lerobot=True), path=path)
    fields.version(VERSION)
    fields.only(_KEYS)
    if fields.text("robot") != robot.name:
        fields.fail("robot", f"this is for {fields.text('robot')!r}, not for {robot.name!r}")
    cameras = fields.section("cameras")
    return Calibration(
        robot=robot.name,
        joints=_joints(fields.section("joints"), robot, lerobot=False),
        servo_model=fields.integer("servo_model", MODEL, low=0),
        base_pose=_placement(fields.section("base_pose")) if "base_pose" in fields else None,
        tcp=_placement(fields.section("tcp")) if "tcp" in fields else None,
        payload=_payload(fields.section("payload")) if "payload" in fields else None,
        cameras={name: _camera(cameras.section(name), robot) for name in cameras},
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
    plain = json.loads(json.dumps(document))  # lists for tuples, and no aliases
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
    others = (key for key in _KEYS if key not in ("version", "joints"))
    lost += [key for key in others if getattr(calibration, key) != getattr(held, key)]
    return f"LeRobot's format has no place for {', '.join(lost)}" if lost else ""


def _joints(fields: Fields, robot: RobotConfig, lerobot: bool) -> dict[str, JointCalibration]:
    fields.only(robot.names, "joint")
    joints: dict[str, JointCalibration] = {}
    for name in robot.names:
        fields.value(name)
        joint = _joint(fields.section(name), robot, name, lerobot)
        for other, earlier in joints.items():
            if earlier.id == joint.id:
                fields.fail(name, f"has the id {joint.id}, as {other} does")
        joints[name] = joint
    return joints


def _joint(fields: Fields, robot: RobotConfig, name: str, lerobot: bool) -> JointCalibration:
    fields.only(("id", *Zeroing._fields, *(("drive_mode",) if lerobot else ("zero", "sign"))))
    zeroing = Zeroing(
        fields.integer("homing_offset", low=-MAX_OFFSET, high=MAX_OFFSET),
        fields.integer("range_min", low=0, high=LAST_TICK),
        fields.integer("range_max", low=0, high=LAST_TICK),
    )
    servo, sign = fields.integer("id", low=0, high=MAX_ID), fields.integer("sign", 1)
    if sign not in (1, -1):
        fields.fail("sign", f"must be 1 or -1, not {sign}")
    # LeRobot's degrees ignore drive_mode; only its gripper's 0..100 is turned round by it.
    if fields.integer("drive_mode", 0, low=0, high=1) and name == robot.gripper:
        sign = -1
    joint = JointCalibration.usual(robot, name, servo, zeroing, sign)
    return replace(joint, zero=fields.number("zero", joint.zero))


def _numbers(fields: Fields, key: str, size: int, required: bool = False) -> tuple[float, ...]:
    return tuple(fields.vector(key, size, None if required else [0.0] * size).tolist())


def _placement(fields: Fields) -> Placement:
    fields.only(("xyz", "rpy"))
    return Placement(_numbers(fields, "xyz", 3), _numbers(fields, "rpy", 3))


def _payload(fields: Fields) -> Payload:
    fields.only(("mass", "xyz"))
    return Payload(fields.number("mass", low=0, high=100), _numbers(fields, "xyz", 3))


def _camera(fields: Fields, robot: RobotConfig) -> CameraCalibration:
    fields.only(_CAMERA_KEYS)
    size, intrinsics = _numbers(fields, "size", 2, True), _numbers(fields, "intrinsics", 4, True)
    if not all(side > 0 and side.is_integer() for side in size):
        fields.fail("size", "must be the width and the height, in whole pixels")
    if min(intrinsics[:2]) <= 0:
        fields.fail("intrinsics", "must be [fx, fy, cx, cy], with focal lengths above zero")
    return CameraCalibration(
        link=fields.text("link", choices=robot.urdf.links),
        mount=_placement(fields.section("mount")),
        size=tuple(map(int, size)),
        intrinsics=intrinsics,
        distortion=_numbers(fields, "distortion", 5),
    )
