"""The ranges of builds, narrowed to what was measured on one robot."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from ulna_core import ConfigError, RobotConfig, load_robot
from ulna_core.files import read_json
from ulna_core.schema import (
    Numbers,
    OpenSection,
    Positive,
    Section,
    Version,
    Xyz,
    fail,
    of_length,
    parse,
)
from ulna_ouro.builds import Build, Ranges
from ulna_ouro.dimensions import JOINTS, SEGMENTS, SegmentInertia

ONSET = 0.018
"""Seconds from a servo's start until the head's gyro shows it. `ulna sysid` counts them as
delay, but the model has them already, in its dead band, backlash and inertia."""


class _Segment(Section):
    mass: Positive
    centre: Xyz
    inertia: Annotated[Numbers, of_length(6)]


class _PartsReport(OpenSection):
    version: Version = 1
    inertias: tuple[_Segment, ...]


def measured_ranges(sysid: str | None, magnet: float | None, solids: Path | None = None) -> Ranges:
    """`sysid` is the robot file that `ulna sysid` wrote, and `magnet` the pull-off force in N.

    `solids` is a folder that `ulna ouro parts` wrote, whose masses and inertias are then used.
    """
    ranges = Ranges(inertias=None if solids is None else _inertias(solids / "report.json"))
    if sysid is not None:
        ranges = ranges.around_servos(*_delay_and_slew(load_robot(sysid)))
    return ranges if magnet is None else ranges.around_magnet(magnet)


def measured_build(robot: RobotConfig) -> Build:
    """The nominal build, with the robot file's delay and slew if it has them."""
    if robot.servo is None:
        return Ranges().middle()
    delay, slew = _delay_and_slew(robot)
    return replace(Ranges().middle(), delay=delay, slew=slew)


def _inertias(path: Path) -> tuple[SegmentInertia, ...]:
    segments = parse(_PartsReport, read_json(path), path).inertias
    if len(segments) != len(SEGMENTS):
        fail(path, "inertias", f"must list {len(SEGMENTS)} segments, not {len(segments)}")
    return tuple(SegmentInertia(**segment.model_dump()) for segment in segments)


def _delay_and_slew(robot: RobotConfig) -> tuple[float, float]:
    require_joints(robot)
    servo = robot.servo
    for key in ("delay", "slew"):
        if servo is None or key not in servo.model_fields_set:
            fail(robot.path, ("servo", key), "is missing")
    assert servo is not None
    return max(servo.delay - ONSET, 0.0), servo.slew


def require_joints(robot: RobotConfig) -> None:
    """Raise `ConfigError` unless the robot has Ouro's eight joints."""
    if tuple(robot.names) != JOINTS:
        raise ConfigError(f"{robot.path} must have Ouro's joints, {JOINTS[0]} to {JOINTS[-1]}")
