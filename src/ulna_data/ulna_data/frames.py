"""Where each link of a URDF lies in its parent, for given joint positions."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ulna_core.geometry import Array, Pose, rotation_from_rpy
from ulna_core.urdf import Urdf, UrdfJoint


class Placed(NamedTuple):
    """A joint's child link in its parent: metres, and a quaternion (x, y, z, w)."""

    joint: UrdfJoint
    position: Array
    quaternion: Array


class _JointFrame:
    """A joint's child link in its parent."""

    def __init__(self, joint: UrdfJoint, element: ET.Element) -> None:
        def numbers(tag: str, key: str, default: str) -> list[float]:
            found = element.find(tag)
            return [*map(float, (default if found is None else found.get(key, default)).split())]

        self.joint = joint
        xyz, rpy = (numbers("origin", key, "0 0 0") for key in ("xyz", "rpy"))
        origin, axis = Pose(np.array(xyz), rotation_from_rpy(rpy)), numbers("axis", "xyz", "1 0 0")
        (self.multiplier,) = numbers("mimic", "multiplier", "1")
        (self.offset,) = numbers("mimic", "offset", "0")
        unit = np.array(axis) / (math.hypot(*axis) or 1.0)
        self._position, self._slide = origin.position, origin.rotation @ unit
        self._turn = np.array(origin.quaternion)
        vector, scalar = self._turn[:3], self._turn[3]
        self._half_turn = np.append(scalar * unit + np.cross(vector, unit), -vector @ unit)

    def at(self, position: float) -> tuple[Array, Array]:
        """Return the translation and quaternion at a position in rad or m."""
        if self.joint.type == "prismatic":
            return self._position + position * self._slide, self._turn
        half = position / 2
        return self._position, math.cos(half) * self._turn + math.sin(half) * self._half_turn


class LinkFrames:
    """Parents come before their children."""

    def __init__(self, text: str) -> None:
        urdf = Urdf(text, Path("robot_description"))
        elements = {element.get("name"): element for element in urdf.xml().findall("joint")}
        self._frames = {each.name: _JointFrame(each, elements[each.name]) for each in urdf.joints}

    def at(self, positions: Mapping[str, float], *, fixed: bool | None = None) -> Iterator[Placed]:
        """Yield each joint whose position (rad or m) is known: all, or the fixed or moving ones."""
        for name, frame in self._frames.items():
            rigid = frame.joint.type == "fixed"
            if fixed in (None, rigid):
                position = 0.0 if rigid else self._position(name, positions)
                if math.isfinite(position):
                    yield Placed(frame.joint, *frame.at(position))

    def _position(self, name: str, positions: Mapping[str, float]) -> float:
        frame = self._frames[name]
        if frame.joint.mimics is None:
            return positions.get(name, math.nan)
        return frame.multiplier * self._position(frame.joint.mimics, positions) + frame.offset
