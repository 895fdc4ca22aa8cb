"""Shapes as markers."""

import math
from collections import Counter
from collections.abc import Sequence

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from ulna_core.ros import messages
from ulna_viz.rviz.overlay import OverlayShape

LIFETIME = 1
"""s. When the robot falls silent, its markers go."""
_TYPES = {
    "ball": Marker.SPHERE,
    "line": Marker.LINE_STRIP,
    "arrow": Marker.ARROW,
    "text": Marker.TEXT_VIEW_FACING,
}


def marker(shape: OverlayShape) -> Marker:
    """Return one shape as a marker without a frame."""
    result, width = Marker(ns=shape.group, type=_TYPES[shape.kind], text=shape.text), shape.width
    result.color.r, result.color.g, result.color.b = map(float, shape.rgb)
    result.color.a = 1.0
    if shape.kind in ("ball", "text"):
        messages.set_xyz(result.pose.position, shape.points[0])
    else:
        result.points = [Point(x=x, y=y, z=z) for x, y, z in shape.points.tolist()]
    # RViz warns of a scale that the type does not use.
    scales = {"ball": (width, width, width), "line": (width, 0, 0), "text": (0, 0, width)}
    head = min(2.5 * width, math.dist(shape.points[0], shape.points[-1]))
    messages.set_xyz(result.scale, scales.get(shape.kind, (width, 2 * width, head)))
    return result


class ShapeMarkers:
    """Numbers each group's markers, and deletes those that the last array had and this lacks."""

    def __init__(self, frame: str) -> None:
        self._frame = frame
        self._shown: set[tuple[str, int]] = set()

    def array(self, shapes: Sequence[OverlayShape]) -> MarkerArray:
        """Return the markers that turn the last array's picture into these shapes."""
        markers, counts = [marker(shape) for shape in shapes], Counter[str]()
        for each in markers:
            each.id, each.lifetime.sec = counts[each.ns], LIFETIME
            counts[each.ns] += 1
        before, self._shown = self._shown, {(each.ns, each.id) for each in markers}
        markers += [Marker(ns=ns, id=id, action=Marker.DELETE) for ns, id in before - self._shown]
        for each in markers:
            each.header.frame_id = self._frame  # a zero stamp asks RViz for the newest transform
        return MarkerArray(markers=markers)
