"""A reward that rises on the way to a scene's goals."""

import math
from collections.abc import Sequence

from ulna_client import Box
from ulna_core.geometry import Pose
from ulna_core.scene_file import Scene
from ulna_learn.grasping import span
from ulna_learn.placing import destination

SCALE = 0.1
"""m. The distance over which a term fades."""


def shaped_reward(scene: Scene, shapes: Sequence[Box], tcp: Sequence[float] | None) -> float:
    """Return from -1 to 0: the mean, over the goals, of reaching each object and bringing it.

    It is never positive, so that no policy gains by putting off the success that ends an episode.
    """
    boxes, costs = {box.name: box for box in shapes}, []
    for goal in scene.goals if boxes else ():
        box = boxes[goal.object]
        underside = (*box.position[:2], span(box)[0])
        bring = math.dist(underside, destination(goal, boxes, scene, Pose()).position)
        reach = math.dist(tcp, box.position) if tcp else 0.0
        cost = math.tanh(reach / SCALE) / 3 + 2 * math.tanh(bring / SCALE) / 3
        costs.append(0.0 if box.at_goal else cost)
    return -sum(costs) / len(costs) if costs else 0.0
