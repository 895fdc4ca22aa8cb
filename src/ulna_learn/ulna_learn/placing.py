"""Where an object must be put down for a scene's goal to hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ulna_client import Box
from ulna_core.geometry import Array, Pose, rotation_from_quaternion
from ulna_core.scene_file import Scene
from ulna_core.scene_settings import TRAY_WALL, Above, Goal, Inside
from ulna_learn.grasping import gap_to, span


@dataclass(frozen=True, eq=False)
class Destination:
    """`position` is where the middle of the object's underside goes, in metres."""

    position: Array
    container: Box | None = None
    rim: float = -math.inf
    """The height of the container's top."""
    let_go: bool = True


def destination(goal: Goal, boxes: Mapping[str, Box], scene: Scene, base: Pose) -> Destination:
    """Return the place for a goal's object. `base` is the robot's pose in the scene's frame."""
    moved, table = boxes[goal.object], span(boxes["table"])[1]
    if isinstance(goal, Inside):
        container = boxes[goal.container]
        bottom, top = span(container)
        tray = scene.settings.objects[goal.container].tray
        floor, rim = (top, bottom + tray[2]) if tray else ((bottom + top) / 2, top)
        sharing = [
            g for g in scene.goals if isinstance(g, Inside) and g.container == goal.container
        ]
        spot = _slot(container, sharing.index(goal), len(sharing))
        return Destination(np.array((*spot[:2], floor)), container, rim)
    if isinstance(goal, Above):
        under = boxes[goal.target] if goal.target else None
        height = (span(under)[1] if under else table) + (goal.height + 0.015 if goal.height else 0)
        return Destination(
            np.array((*(under or moved).position[:2], height)), let_go=not goal.height
        )
    if goal.at:
        point = (base.inverse() @ Pose(np.array((*goal.at, 0.0)[:3]))).position
        underside = point[2] - (moved.position[2] - span(moved)[0]) if goal.at[2:] else table
        in_the_air = underside > table + goal.distance
        height = underside if in_the_air else table
        return Destination(np.array((*point[:2], height)), let_go=not in_the_air)
    return _beside(moved, boxes[goal.target or ""], goal.distance, table)


def _slot(container: Box, index: int, count: int) -> Array:
    """The middle of one of `count` cells of a grid over the container's floor."""
    length, width = sorted(container.size[:2], reverse=True)
    rows = max(round(math.sqrt(count * width / length)), 1)
    cells = np.array((math.ceil(count / rows), rows))[:: 1 if length == container.size[0] else -1]
    cell = np.array(list(product(*map(range, cells)))[index])
    offset = ((cell + 0.5) / cells - 0.5) * (np.array(container.size[:2]) - 2 * TRAY_WALL)
    spot: Array = (
        container.position + rotation_from_quaternion(container.quaternion)[:, :2] @ offset
    )
    return spot


def _beside(moved: Box, target: Box, distance: float, table: float) -> Destination:
    """On the table if there is room within `distance`, and else on top of the target."""
    away = np.subtract(moved.position, target.position) * (1, 1, 0)
    spot = target.position + away / max(float(np.linalg.norm(away)), 1e-6) * (distance - 0.012)
    if gap_to(target, spot) > max(moved.size[:2]) * 0.75 and span(target)[1] > table + 0.005:
        return Destination(np.array((*spot[:2], table)))
    return Destination(np.array((*target.position[:2], span(target)[1])))
