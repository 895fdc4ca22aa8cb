"""A robot's looks and link poses, from the URDF text that the gateway sends."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from ulna_core import load_robot, meshes
from ulna_core.geometry import Array, Pose, rotation_from_rpy
from ulna_core.model import LinkPoses
from ulna_core.robot_file import built_in_robots
from ulna_core.urdf import Urdf

GREY = (0.7, 0.72, 0.75, 1.0)
MESH_FORMATS = (".stl", ".obj", ".ply", ".dae", ".glb")


@dataclass(frozen=True, eq=False)
class LinkMesh:
    """All of one colour on one link, as triangles in that link's frame."""

    link: str
    rgba: tuple[float, ...]
    vertices: Array
    faces: Any


class Figure:
    """A link whose meshes are not on this machine gets plainer shapes, and is in `plain_links`."""

    def __init__(self, text: str, robot_name: str = "") -> None:
        self._urdf = Urdf(text, Path("robot_description"))
        xml = self._urdf.xml()
        self._kinematics = LinkPoses(self._urdf)
        self.mass = sum(float(mass.get("value", 0)) for mass in xml.iter("mass"))
        self.parts: list[LinkMesh] = []
        self.plain_links: list[str] = []
        for link in self._urdf.links:
            parts = _parts(xml, link, "visual")
            if parts is None:
                self.plain_links.append(link)
                parts = _built_in_parts(robot_name, link) or _parts(xml, link, "collision")
            self.parts += parts or self._bones(link, wanted=parts is None or not _has_shapes(xml))

    def poses(self, positions: Mapping[str, float]) -> dict[str, Pose]:
        """Each link in the base link's frame."""
        return self._kinematics(positions)

    def points(self, positions: Mapping[str, float]) -> Array:
        """(n, 3): every vertex and link origin, in the base link's frame."""
        poses = self.poses(positions)
        skin = [p.vertices @ poses[p.link].rotation.T + poses[p.link].position for p in self.parts]
        return np.vstack([*skin, *(pose.position for pose in poses.values())])

    def _bones(self, link: str, wanted: bool) -> list[LinkMesh]:
        """A ball, and a rod to each of the link's joints."""
        if not wanted:
            return []
        own = [joint.name for joint in self._urdf.joints if joint.parent == link]
        ends = [
            _origin(j).position for j in self._urdf.xml().findall("joint") if j.get("name") in own
        ]
        rods = [trimesh.creation.cylinder(0.006, segment=[0 * e, e]) for e in ends if e.any()]
        return [_merged(link, GREY, [trimesh.creation.icosphere(2, 0.01), *rods])]


def find_mesh(address: str) -> Path | None:
    """The file here, or the same file of the same package if the address is another machine's."""
    _, share, inside = address.rpartition("/share/")
    for candidate in (address, *([f"package://{inside}"] if share else [])):
        path = meshes.resolve(candidate, Path())
        if path and path.suffix.lower() in MESH_FORMATS:
            return path
    return None


def _has_shapes(xml: ET.Element) -> bool:
    return xml.find("link/visual") is not None


def _built_in_parts(robot_name: str, link: str) -> list[LinkMesh] | None:
    if robot_name not in built_in_robots():
        return None
    return _parts(load_robot(robot_name).urdf.xml(), link, "visual")


def _parts(xml: ET.Element, link: str, tag: str) -> list[LinkMesh] | None:
    """None if a shape cannot be made."""
    by_colour: dict[tuple[float, ...], list[Any]] = {}
    for owner in (element for element in xml.findall("link") if element.get("name") == link):
        for element in owner.findall(tag):
            if (mesh := _mesh(element.find("geometry/*"))) is None:
                return None
            origin = _origin(element)
            mesh.vertices = mesh.vertices @ origin.rotation.T + origin.position
            by_colour.setdefault(_colour(xml, element), []).append(mesh)
    return [_merged(link, rgba, shapes) for rgba, shapes in by_colour.items()] or (
        [] if tag == "visual" else None
    )


def _merged(link: str, rgba: tuple[float, ...], shapes: list[Any]) -> LinkMesh:
    whole: Any = trimesh.util.concatenate(shapes)
    return LinkMesh(link, rgba, np.asarray(whole.vertices), np.asarray(whole.faces))


def _mesh(shape: ET.Element | None) -> Any:
    if shape is None:
        return None
    radius, length = float(shape.get("radius", 0)), float(shape.get("length", 0))
    if shape.tag == "box":
        return trimesh.creation.box(_numbers(shape, "size", "0 0 0"))
    if shape.tag == "cylinder":
        return trimesh.creation.cylinder(radius, length, sections=64)
    if shape.tag == "sphere":
        return trimesh.creation.icosphere(3, radius)
    if (path := find_mesh(shape.get("filename", ""))) is None:
        return None
    try:
        mesh: Any = trimesh.load_mesh(path)
        mesh.apply_scale(_numbers(shape, "scale", "1 1 1"))
    except Exception:  # each format's reader has errors of its own
        return None
    return mesh if len(mesh.faces) else None


def _colour(xml: ET.Element, shape: ET.Element) -> tuple[float, ...]:
    if (own := shape.find("material")) is not None:
        for material in (own, *(m for m in xml.iter("material") if m.attrib == own.attrib)):
            if (colour := material.find("color")) is not None:
                return tuple(_numbers(colour, "rgba", "1 1 1 1").tolist())
    return GREY


def _origin(element: ET.Element) -> Pose:
    xyz, rpy = (_numbers(element.find("origin"), key, "0 0 0") for key in ("xyz", "rpy"))
    return Pose(xyz, rotation_from_rpy(rpy))


def _numbers(element: ET.Element | None, key: str, default: str) -> Array:
    return np.array((default if element is None else element.get(key, default)).split(), float)
