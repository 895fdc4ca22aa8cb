"""From checked commands to the splines that carry them out."""

import math
from collections.abc import Sequence

import numpy as np

from ulna_client.easing import PEAK_SLOPE
from ulna_control import reach, targets
from ulna_control.controllers.trajectory import Trajectory
from ulna_control.laws.cartesian_path import CartesianPath, arc, line
from ulna_control.laws.spline import Spline
from ulna_control.limiter import Limiter
from ulna_control.manager import HOME_SPEED, Manager
from ulna_core import CommandRefused, PoseTarget, RobotConfig
from ulna_core.geometry import Array

TCP_SPEED = 0.1
"""m/s along a line or an arc that gives none."""
MAX_POSES = 50
MAX_DELAY = 3600.0
SLOWED = "slowed to the acceleration and speed limits"


def joined_spline(
    robot: RobotConfig,
    limiter: Limiter,
    joints: list[int],
    times: Array,
    positions: Array,
    velocities: Array,
    accelerations: Array,
    delay: float = 0.0,
) -> tuple[Spline, str]:
    """Return the spline from the moving reference through the points, and how it was slowed.

    With a `delay` in seconds, the joints come to rest and wait for so long.
    """
    start, speed = limiter.reference[joints], robot.max_speed[joints]
    acceleration = robot.max_acceleration[joints]
    if delay > MAX_DELAY:
        raise CommandRefused(f"its stamp is {delay:.0f} s ahead: is it of another clock?")
    times, onset = times + delay, 0 * accelerations[0]  # NaN, for a cubic, if the point gives none
    if times[0] == delay:  # a first point that is due at once is reached as soon as may be
        way = np.abs(positions[0] - start)
        least = max(*PEAK_SLOPE * way / speed, *np.sqrt(6 * way / acceleration), 1e-3)
        times, onset = times + max(least - delay, 0.0), np.full(len(joints), math.nan)
    elif delay:
        times = np.append(delay, times)
        positions = np.vstack((limiter.stopping_point()[joints], positions))
        velocities = np.vstack((np.zeros(len(joints)), velocities))
        accelerations = np.vstack((onset, accelerations))
    # Joining faster than three times the first piece's slope would overshoot its point.
    steepest = 3 * (positions[0] - start) / times[0]
    joining = np.clip(limiter.velocity[joints], np.minimum(steepest, 0), np.maximum(steepest, 0))
    rows = np.vstack((start, positions)), np.vstack((joining, velocities))
    accelerations = np.vstack((onset, accelerations))
    spline = Spline.within(np.append(0.0, times), *rows, speed, acceleration, accelerations)
    return spline, SLOWED if spline.duration > times[-1] + 0.02 else ""


def tcp_spline(
    manager: Manager, start: Array, end: PoseTarget, via: Array | None, speed: float | None
) -> tuple[Spline, str]:
    """Return the arm's spline along a line or an arc, and how it was slowed.

    Raises `CommandRefused` unless all of the path can be followed.
    """
    robot, speed = manager.robot, _speed(speed, TCP_SPEED, "m/s")
    start = start.copy()
    start[robot.arm] = manager.drive.limiter.stopping_point()[robot.arm]
    here = manager.model.pose(start).position
    curve = line(here, end.position) if via is None else arc(here, via, end.position)
    path = CartesianPath(robot, manager.model, start, curve, end.rotation)
    for q in path.poses[:0:-2][::-1]:
        if cause := reach.obstruction(manager.guard, q):
            raise CommandRefused(f"on this path {cause}")
    spline, slowed = path.timed(min(speed, robot.max_tcp_speed))
    if speed > robot.max_tcp_speed:
        return spline, f"slowed to max_tcp_speed, {robot.max_tcp_speed:g} m/s"
    return spline, SLOWED if slowed else ""


def tour(
    manager: Manager,
    standing: Array,
    names: Sequence[str],
    poses: targets.Rows,
    speed: float | None,
) -> tuple[Trajectory, str]:
    """Return the move that rests at each of `poses` in turn, and how they were clamped."""
    robot, limiter = manager.robot, manager.drive.limiter
    if not 1 <= len(poses) <= MAX_POSES:
        raise CommandRefused(f"give from 1 to {MAX_POSES} poses, not {len(poses)}")
    joints, positions, clamped = targets.waypoint_table(robot, limiter, names, poses)
    stops = np.vstack((limiter.stopping_point(), np.tile(standing, (len(poses), 1))))
    stops[1:, joints] = positions
    move = Trajectory.through(robot, stops, _speed(speed, HOME_SPEED, "rad/s"))
    cause = next(filter(None, (reach.obstruction(manager.guard, q) for q in stops[1:])), "")
    return move, f"clamped: {cause}" if cause else clamped


def _speed(given: float | None, default: float, unit: str) -> float:
    if given is not None and not 1e-4 <= given < math.inf:
        raise CommandRefused(f"speed must be at least 0.0001 {unit}, not {given:g}")
    return default if given is None else given
