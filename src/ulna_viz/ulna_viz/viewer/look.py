"""The viewer's colours and lights, and Ulna's values in the forms that viser takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import viser

from ulna_core.geometry import Pose, rotation_from_quaternion

ACCENT = (37, 99, 235)
TARGET, TRAIL, ERROR, TUG = (22, 163, 74), (59, 130, 246), (225, 45, 45), (147, 51, 234)
SERIES = ("#2563eb", "#ea580c", "#16a34a", "#9333ea", "#0891b2", "#db2777", "#a16207", "#475569")


def light(scene: viser.SceneApi) -> viser.DirectionalLightHandle:
    """Returns the main lamp. Without a GPU, viser's own lighting takes many seconds to start."""
    scene.configure_default_lights(False)
    scene.configure_environment_map(None)
    scene.add_light_hemisphere(
        "/sky", ground_color=(150, 155, 165), intensity=1.9, position=(0, 0, 1)
    )
    return scene.add_light_directional("/sun", intensity=2.0, position=(0.25, -0.9, 1.6))


def rgb(rgba: Sequence[float]) -> tuple[int, int, int]:
    red, green, blue = (round(255 * min(max(value, 0), 1)) for value in rgba[:3])
    return red, green, blue


def pose_of(position: Sequence[float], quaternion: Sequence[float]) -> Pose:
    return Pose(np.array(position, dtype=float), rotation_from_quaternion(quaternion))


def place(node: Any, pose: Pose) -> None:
    x, y, z, w = pose.quaternion
    node.position, node.wxyz = pose.position, (w, x, y, z)


def placed(node: Any) -> Pose:
    w, x, y, z = node.wxyz
    return pose_of(node.position, (x, y, z, w))
