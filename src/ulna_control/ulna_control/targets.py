"""Checking what was asked for, before anything changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from ulna_control.limiter import Limiter
from ulna_core import CommandRefused, PoseTarget, RobotConfig
from ulna_core.errors import unknown
from ulna_core.geometry import Array, Pose, Vector, rotation_from_quaternion

CLAMP_WITHIN = 0.5
"""rad. A target further outside its range is a mistake, not an overshoot."""
SLIDE_CLAMP_WITHIN = 0.05
MAX_DISTANCE = 1e6
MAX_WAYPOINTS = 10_000
Rows: TypeAlias = Sequence[Sequence[float]] | Array


@dataclass(frozen=True)
class JointValues:
    """Positions by joint index, and how they were clamped, if they were."""

    positions: dict[int, float]
    clamped: str

    def over(self, goal: Array) -> Array:
        """Write the positions into `goal`, and return it."""
        goal[list(self.positions)] = list(self.positions.values())
        return goal


def joint_values(
    robot: RobotConfig, limiter: Limiter, names: Sequence[str], positions: Vector, where: str = ""
) -> JointValues:
    """Return a joint target within range. A continuous joint takes the short way to it."""
    clamped = []
    try:
        values = robot.match(names, positions)
    except CommandRefused as refusal:
        raise CommandRefused(f"{where}{refusal}") from None
    if not values:
        raise CommandRefused(f"no joint is named (known: {', '.join(robot.names)})")
    for index, value in values.items():
        joint = robot.joints[index]
        values[index] = min(max(value, limiter.ramp.lower[index]), limiter.ramp.upper[index])
        if abs(values[index] - value) > (SLIDE_CLAMP_WITHIN if joint.sliding else CLAMP_WITHIN):
            units = "metres, not millimetres" if joint.sliding else "radians, not degrees"
            span = f"[{joint.lower:.3f}, {joint.upper:.3f}]"
            raise CommandRefused(
                f"{where}{joint.name} = {value:g} is far outside {span}; targets are in {units}"
            )
        if values[index] != value:
            clamped.append(f"{joint.name} by {values[index] - value:+.2g} to {values[index]:.3f}")
        values[index] += _whole_turns(robot, limiter, index, values[index])
    return JointValues(values, f"clamped {', '.join(clamped)}" if clamped else "")


def pose_target(
    robot: RobotConfig, position: Vector, quaternion: Vector | None, frame: str
) -> tuple[PoseTarget, str]:
    """The target in the base link's frame, and how it was clamped, if it was."""
    if frame not in ("", robot.base, "world"):
        raise CommandRefused(unknown("frame", frame, (robot.base, "world")))
    if len(position) != 3 or not all(abs(value) < MAX_DISTANCE for value in position):
        raise CommandRefused(
            f"the position must be three finite numbers, in metres: {_show(position)}"
        )
    pose = Pose(np.array(position, dtype=float))
    if quaternion is not None:
        if len(quaternion) != 4 or not 1e-6 < math.hypot(*quaternion) < MAX_DISTANCE:
            raise CommandRefused(f"the quaternion must be finite and not zero: {_show(quaternion)}")
        pose = Pose(pose.position, rotation_from_quaternion(quaternion))
    if frame == "world":
        pose = robot.base_pose.inverse() @ pose
    clamped = ""
    if robot.floor_height is not None and pose.position[2] < robot.floor_height:
        clamped = f"clamped z from {pose.position[2]:.3f} to the floor at {robot.floor_height:g}"
        pose.position[2] = robot.floor_height
    return PoseTarget(pose.position, None if quaternion is None else pose.rotation), clamped


def waypoint_table(
    robot: RobotConfig, limiter: Limiter, names: Sequence[str], points: Rows
) -> tuple[list[int], Array, str]:
    """Return the named joints, their positions (n, joints) within range, and how they were clamped.

    A continuous joint takes the short way to the first point, and the others shift with it.
    """
    if len(points) > MAX_WAYPOINTS:
        raise CommandRefused(f"{len(points)} points are more than the limit of {MAX_WAYPOINTS}")
    joints = list(joint_values(robot, limiter, names, points[0], "point 0: ").positions)
    given = _table(robot, names, points)
    positions = np.minimum(np.maximum(given, limiter.lower[joints]), limiter.upper[joints])
    clamped = ""
    if (positions != given).any():
        slack = [SLIDE_CLAMP_WITHIN if robot.joints[i].sliding else CLAMP_WITHIN for i in joints]
        worst = int((np.abs(positions - given) / slack).argmax()) // len(joints)
        clamped = joint_values(robot, limiter, names, given[worst], f"point {worst}: ").clamped
    if any(
        turns := [_whole_turns(robot, limiter, i, positions[0, c]) for c, i in enumerate(joints)]
    ):
        positions += turns
    return joints, positions, clamped


def waypoint_times(times: Vector, count: int) -> Array:
    """Return the times of `count` points, which must rise from zero or more seconds."""
    seconds = np.asarray(times, dtype=float)
    if len(seconds) != count:
        raise CommandRefused("a trajectory needs one time for each point")
    if not (rising := (np.diff(seconds, prepend=-1e-9) > 0) & (seconds < math.inf)).all():
        raise CommandRefused(
            f"point {rising.argmin()}: time_from_start must not be negative, "
            "and must rise with each point"
        )
    return seconds


def waypoint_velocities(
    robot: RobotConfig, names: Sequence[str], velocities: Rows | None, count: int
) -> Array:
    """Return (count, joints) velocities, which are NaN for a point that gives none."""
    table = np.full((count, len(names)), math.nan)
    if isinstance(velocities, np.ndarray):
        return _table(robot, names, velocities) if velocities.size else table
    if velocities and any(given := [len(row) > 0 for row in velocities]):
        table[given] = _table(
            robot, names, [r if len(r) else [0] * len(names) for r in velocities]
        )[given]
    return table


def _table(robot: RobotConfig, names: Sequence[str], rows: Rows) -> Array:
    """Only a table that is wrong is looked at row by row, to name the point and the cause."""
    if isinstance(rows, np.ndarray):
        table, suspects = rows.astype(float), [] if rows.shape[1] == len(names) else [0]
    elif set(map(len, rows)) == {len(names)}:
        flat = np.fromiter(chain.from_iterable(rows), float, len(rows) * len(names))
        table, suspects = flat.reshape(len(rows), -1), []
    else:
        suspects = [number for number, row in enumerate(rows) if len(row) != len(names)]
    for number in suspects or np.flatnonzero(~(np.abs(table) < 1e9)) // len(names):
        try:
            robot.match(names, rows[int(number)])
        except CommandRefused as refusal:
            raise CommandRefused(f"point {number}: {refusal}") from None
    return table


def _whole_turns(robot: RobotConfig, limiter: Limiter, joint: int, position: float) -> float:
    """The rad that bring a continuous joint's target within half a turn of its reference."""
    if math.isfinite(robot.joints[joint].upper):
        return 0.0
    return math.tau * round(float(limiter.reference[joint] - position) / math.tau)


def _show(values: Vector) -> str:
    return f"got ({', '.join(f'{value:g}' for value in values)})"
