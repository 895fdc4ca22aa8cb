"""The viewer's colours and lights, and Ulna's values in the forms that viser takes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import viser

from ulna_core.geometry import Array, Pose, rotation_from_quaternion

ACCENT = (37, 99, 235)
TARGET, TRAIL, ERROR, TUG = (22, 163, 74), (59, 130, 246), (225, 45, 45), (147, 51, 234)
SERIES = ("#2563eb", "#ea580c", "#16a34a", "#9333ea", "#0891b2", "#db2777", "#a16207", "#475569")
CONTACT = (234, 88, 12)
LINE_OF_SIGHT = np.array([0.42, -0.8, 0.43])
"""From what is looked at to the camera."""


def light(scene: viser.SceneApi) -> viser.DirectionalLightHandle:
    """Returns the main lamp. Without a GPU, viser's own lighting takes many seconds to start."""
    scene.configure_default_lights(False)
    scene.configure_environment_map(None)
    scene.add_light_hemisphere(
        "/sky", ground_color=(150, 155, 165), intensity=1.9, position=(0, 0, 1)
    )
    return scene.add_light_directional("/sun", intensity=2.0, position=(0.25, -0.9, 1.6))


def frame(server: viser.ViserServer, points: Array) -> None:
    """Put the floor under points, (n, 3) in metres, and the camera where it sees them all."""
    low, high = points.min(axis=0), points.max(axis=0)
    size, centre = max(math.dist(low, high), 0.05), (low + high) / 2
    server.scene.add_grid(
        "/floor",
        infinite_grid=True,
        cell_size=0.05,
        cell_color=(214, 219, 226),
        section_size=0.25,
        section_color=(176, 184, 196),
        fade_distance=4 * size,
        fade_from="origin",
        shadow_opacity=0.15,
        position=(0, 0, low[2] - 0.001),  # just under a table's top, which then hides it
    )
    camera = server.initial_camera
    camera.look_at, camera.position = centre, centre + 2.1 * size * LINE_OF_SIGHT
    camera.fov, camera.near = math.radians(40), 0.02


def rgb(rgba: Sequence[float]) -> tuple[int, int, int]:
    """Return a colour of 0 to 1 as bytes, without its opacity."""
    red, green, blue = (round(255 * min(max(value, 0), 1)) for value in rgba[:3])
    return red, green, blue


def pose_of(position: Sequence[float], quaternion: Sequence[float]) -> Pose:
    """Return a pose from metres and a quaternion (x, y, z, w)."""
    return Pose(np.array(position, dtype=float), rotation_from_quaternion(quaternion))


def place(node: Any, pose: Pose) -> None:
    """Put a scene node at a pose in its parent's frame."""
    x, y, z, w = pose.quaternion
    node.position, node.wxyz = pose.position, (w, x, y, z)


def placed(node: Any) -> Pose:
    """Return a scene node's pose in its parent's frame."""
    w, x, y, z = node.wxyz
    return pose_of(node.position, (x, y, z, w))
