"""A scene's shapes as the markers of `sim/scene_state`, and back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ulna_client import Box
from ulna_client.records import MARKER_TYPES
from ulna_core.component import pose_fields, xyz_fields

TYPE = "visualization_msgs/msg/MarkerArray"
_SHAPES = {number: shape for shape, number in MARKER_TYPES.items()}


def fields(box: Box, header: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of one shape's marker."""
    return {
        "header": header,
        "ns": box.name,
        "type": MARKER_TYPES[box.shape],
        "pose": pose_fields(box.position, box.quaternion),
        "scale": xyz_fields(box.size),
        "color": dict(zip("rgba", box.rgba, strict=True)),
        "text": box.tags,
        "mesh_resource": box.mesh and Path(box.mesh).absolute().as_uri(),
    }


def boxes(message: Any) -> tuple[Box, ...]:
    """Return the shapes of a decoded MarkerArray."""
    return tuple(
        Box(
            marker.ns,
            _numbers(marker.pose.position, "xyz"),
            _numbers(marker.pose.orientation, "xyzw"),
            _numbers(marker.scale, "xyz"),
            _numbers(marker.color, "rgba"),
            _SHAPES[marker.type],
            marker.mesh_resource and url2pathname(urlsplit(marker.mesh_resource).path),
        ).with_tags(marker.text)
        for marker in message.markers
        if marker.type in _SHAPES
    )


def _numbers(message: Any, names: str) -> tuple[float, ...]:
    return tuple(getattr(message, name) for name in names)
