"""Checking what was asked for, before anything changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ulna_control.controllers.trajectory import Waypoint
from ulna_control.limiter import Limiter
from ulna_core import CommandRefused, PoseTarget, RobotConfig
from ulna_core.errors import unknown
from ulna_core.geometry import Array, Pose, Vector, rotation_from_quaternion

CLAMP_WITHIN = 0.5
"""rad. A target further outside its range is a mistake, not an overshoot."""
SLIDE_CLAMP_WITHIN = 0.05
MAX_DISTANCE = 1e6
MAX_WAYPOINTS = 10_000


@dataclass(frozen=True)
class JointValues:
    """Positions by joint index, and how they were clamped, if they were."""

    positions: dict[int, float]
    clamped: str

    def over(self, goal: Array) -> Array:
        goal[list(self.positions)] = list(self.positions.values())
        return goal


def joint_values(
    robot: RobotConfig, limiter: Limiter, names: Sequence[str], positions: Vector
) -> JointValues:
    values, clamped = robot.match(names, positions), []
    if not values:
        raise CommandRefused(f"no joint is named (known: {', '.join(robot.names)})")
    for index, value in values.items():
        joint = robot.joints[index]
        values[index] = min(max(value, limiter.lower[index]), limiter.upper[index])
        if abs(values[index] - value) > (SLIDE_CLAMP_WITHIN if joint.sliding else CLAMP_WITHIN):
            units = "metres, not millimetres" if joint.sliding else "radians, not degrees"
            span = f"[{joint.lower:.3f}, {joint.upper:.3f}]"
            raise CommandRefused(
                f"{joint.name} = {value:g} is far outside {span}; targets are in {units}"
            )
        if values[index] != value:
            clamped.append(f"{joint.name} by {values[index] - value:+.2g} to {values[index]:.3f}")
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
    robot: RobotConfig, limiter: Limiter, names: Sequence[str], points: Sequence[Waypoint]
) -> tuple[Array, Array, Array, str]:
    """Times, positions and velocities (NaN where not given), and how they were clamped."""
    if len(points) > MAX_WAYPOINTS:
        raise CommandRefused(f"{len(points)} points are more than the limit of {MAX_WAYPOINTS}")
    positions, velocities, clamped, last = [], [], "", -1e-9
    for number, point in enumerate(points):
        try:
            if not point.time > last:
                raise CommandRefused(
                    "time_from_start must not be negative, and must rise with each point"
                )
            values = joint_values(robot, limiter, names, point.positions)
            if point.velocities:
                robot.match(names, point.velocities)
        except CommandRefused as refusal:
            raise CommandRefused(f"point {number}: {refusal}") from None
        positions.append(list(values.positions.values()))
        velocities.append(point.velocities or [math.nan] * len(names))
        clamped, last = clamped or values.clamped, point.time
    times = np.array([point.time for point in points])
    return times, np.array(positions), np.array(velocities), clamped


def _show(values: Vector) -> str:
    return f"got ({', '.join(f'{value:g}' for value in values)})"
