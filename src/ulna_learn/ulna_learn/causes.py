"""Saying, from what its objects did, why an episode failed."""

import math
from collections.abc import Sequence

from ulna_client import Box
from ulna_core.scene_file import Scene
from ulna_learn.grasping import span

MOVED, LIFTED = 0.003, 0.015
"""m"""


def cause_of_failure(scene: Scene, trace: Sequence[Sequence[Box]]) -> str:
    """Return a phrase for each object that is not at its goal in the last of the scenes."""
    named = [{box.name: box for box in boxes} for boxes in trace if boxes]
    missed = dict.fromkeys(g.object for g in scene.goals if not named[-1][g.object].at_goal)
    table = span(named[-1]["table"])[1]
    phrases = [f"{name} {_fate([each[name] for each in named], table)}" for name in missed]
    return "; ".join(phrases) or "the success test did not hold"


def _fate(path: list[Box], table: float) -> str:
    rises = [span(box)[0] - span(path[0])[0] for box in path]
    if path[-1].position[2] < table:
        return "fell off the table"
    if max(math.dist(box.position, path[0].position) for box in path) < MOVED:
        return "was never moved"
    if max(rises) < LIFTED:
        return "was pushed but not lifted"
    if rises[-1] >= LIFTED:
        return "was lifted but not set down at its goal"
    return "was lifted, and came down away from its goal or was not let go"
