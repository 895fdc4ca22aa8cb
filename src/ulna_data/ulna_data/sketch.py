"""A line drawing of a robot in its scene, for a recording that has no camera."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from ulna_client import Box
from ulna_core import RobotConfig
from ulna_core.geometry import Array, Pose, rotation_from_quaternion
from ulna_data.frames import LinkFrames

SIZE = 320, 240
_FINER = 2
"""It is drawn larger and then shrunk, which smooths its lines."""
_AZIMUTH, _ELEVATION = math.radians(-50), math.radians(28)
_RIGHT = np.array((-math.sin(_AZIMUTH), math.cos(_AZIMUTH), 0))
_NEAR = np.array((math.cos(_AZIMUTH), math.sin(_AZIMUTH), math.tan(_ELEVATION)))
_NEAR /= np.linalg.norm(_NEAR)
_VIEW = np.array((_RIGHT, -np.cross(_NEAR, _RIGHT)))
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_FACES = ((0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5))
_SHADES = (0.7, 0.7, 0.85, 0.85, 1.0, 1.0)


class Sketch:
    """The links are lines from joint to joint, and each object is the box that holds it."""

    def __init__(self, robot: RobotConfig) -> None:
        self._frames = LinkFrames(robot.urdf.text)
        bones = self._bones(dict(zip(robot.names, robot.home, strict=True)))
        self._reach = max([1.3 * float(np.linalg.norm(bones[:, 1], axis=1).max()), 0.1])

    def draw(self, positions: Mapping[str, float], scene: Sequence[Box]) -> Image.Image:
        """Return the picture for joint positions in rad or m."""
        picture = Image.new("RGB", (SIZE[0] * _FINER, SIZE[1] * _FINER), "#f4f4f4")
        pen = ImageDraw.Draw(picture)
        shapes = (box for box in scene if box.shape != "frame")
        # A table is drawn first, though its middle may be nearer than what stands on it.
        for box in sorted(shapes, key=lambda b: (b.position[2] > 0, float(_NEAR @ b.position))):
            corners = (
                _CORNERS * box.size @ rotation_from_quaternion(box.quaternion).T + box.position
            )
            faces = zip((corners[list(face)] for face in _FACES), _SHADES, strict=True)
            for face, shade in sorted(faces, key=lambda pair: float(pair[0].mean(axis=0) @ _NEAR)):
                pen.polygon(self._pixels(face), tuple(int(255 * shade * c) for c in box.rgba[:3]))
        for bone in self._bones(positions):
            ends = self._pixels(bone)
            pen.line(ends, "#1f6fb2", 4 * _FINER)
            (x, y), radius = ends[0], 3 * _FINER
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), "#222222")
        return picture.reduce(_FINER)

    def _bones(self, positions: Mapping[str, float]) -> Array:
        """(joints, 2, 3): each joint's parent link and child link, in the base link."""
        poses: dict[str, Pose] = {}
        bones = []
        for joint, position, quaternion in self._frames.at(positions):
            parent = poses.get(joint.parent, Pose())
            poses[joint.child] = parent @ Pose(position, rotation_from_quaternion(quaternion))
            bones.append((parent.position, poses[joint.child].position))
        return np.array(bones)

    def _pixels(self, points: Array) -> list[tuple[float, float]]:
        seen = (points - np.multiply(self._reach, (0.4, 0, 0.1))) @ _VIEW.T
        pixels = _FINER * (seen * SIZE[1] / self._reach + np.divide(SIZE, 2))
        return [(x, y) for x, y in pixels.tolist()]
