"""A URDF or xacro file, checked once so that Pinocchio and MuJoCo are given a sound tree."""

import copy
import math
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ulna_core.errors import ConfigError, one_line, unknown
from ulna_core.files import read_text
from ulna_core.geometry import Vector
from ulna_core.schema import (
    to_number,
)

MAX_URDF_BYTES = 8 * 1024 * 1024
JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed")
_SCALARS = "lower upper effort velocity damping friction radius length value multiplier offset"
_MOMENTS = "ixx iyy izz ixy ixz iyz"
_NUMBERS = {"xyz": 3, "rpy": 3, "size": 3, "rgba": 4}
_NUMBERS |= dict.fromkeys(f"{_SCALARS} {_MOMENTS}".split(), 1)
"""How many numbers each numeric attribute holds."""


@dataclass(frozen=True)
class UrdfJoint:
    """What the file says of a joint. A limit that it leaves out is infinite."""

    name: str
    type: str
    parent: str
    child: str
    lower: float
    upper: float
    effort: float
    velocity: float
    damping: float
    friction: float
    mimics: str | None

    @property
    def driven(self) -> bool:
        return self.type != "fixed" and self.mimics is None


class Urdf:
    """A kinematic tree. Joints are listed depth first and siblings by name, as in Pinocchio."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        try:
            self._xml = ET.fromstring(text.lstrip())
        except ET.ParseError as error:
            raise self._error(f"not valid XML: {error}") from None
        if self._xml.tag != "robot":
            raise self._error(f"not a URDF: it starts with <{self._xml.tag}>, not <robot>")
        self.name = self._xml.attrib.setdefault("name", path.stem)
        self.links = self._names("link")
        self._names("joint")
        self._check_numbers()
        joints = [self._joint(element) for element in self._xml.findall("joint")]
        self.root, self.joints = self._tree(joints)

    @classmethod
    def load(cls, path: Path) -> "Urdf":
        text = read_text(path, MAX_URDF_BYTES)
        return cls(_expand_xacro(path) if "xmlns:xacro" in text else text, path)

    @property
    def text(self) -> str:
        return ET.tostring(self._xml, encoding="unicode")

    @property
    def has_inertia(self) -> bool:
        return any(float(mass.get("value", 0)) > 0 for mass in self._xml.iter("mass"))

    def xml(self) -> ET.Element:
        """A copy of the document, free to edit."""
        return copy.deepcopy(self._xml)

    def edited(self, xml: ET.Element) -> "Urdf":
        return Urdf(ET.tostring(xml, encoding="unicode"), self.path)

    def chain(self, link: str) -> list[UrdfJoint]:
        """The joints from the root down to a link."""
        if link not in self.links:
            raise self._error(unknown("link", link, self.links))
        above = {joint.child: joint for joint in self.joints}
        chain: list[UrdfJoint] = []
        while link in above:
            chain.insert(0, above[link])
            link = above[link].parent
        return chain

    def attach(
        self,
        link: str,
        parent: str,
        xyz: Vector = (0, 0, 0),
        rpy: Vector = (0, 0, 0),
        mass: float = 0.0,
    ) -> "Urdf":
        """A copy with one more fixed link: a frame or, with a mass in kg, a small load."""
        xml = self.xml()
        element = ET.SubElement(xml, "link", name=link)
        if mass:
            inertial = ET.SubElement(element, "inertial")
            ET.SubElement(inertial, "mass", value=str(mass))
            moment = str(0.4 * mass * 0.01**2)  # a ball of 1 cm radius
            diagonal = dict.fromkeys(("ixx", "iyy", "izz"), moment)
            ET.SubElement(inertial, "inertia", diagonal, ixy="0", ixz="0", iyz="0")
        joint = ET.SubElement(xml, "joint", name=f"{link}_joint", type="fixed")
        ET.SubElement(joint, "parent", link=parent)
        ET.SubElement(joint, "child", link=link)
        ET.SubElement(joint, "origin", xyz=" ".join(map(str, xyz)), rpy=" ".join(map(str, rpy)))
        return self.edited(xml)

    def _error(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.path}: {problem}")

    def _names(self, tag: str) -> list[str]:
        names = [element.get("name", "") for element in self._xml.findall(tag)]
        for name in names:
            if not name or names.count(name) > 1:
                raise self._error(f"each <{tag}> needs a name of its own; found {name!r}")
        return names

    def _check_numbers(self) -> None:
        for owner in (*self._xml.findall("link"), *self._xml.findall("joint")):
            for element in owner.iter():
                for key in _NUMBERS.keys() & element.attrib.keys():
                    numbers = [to_number(word) for word in element.attrib[key].split()]
                    if len(numbers) != _NUMBERS[key] or None in numbers:
                        raise self._error(
                            f"{owner.tag} {owner.get('name')!r}: <{element.tag} {key}> must be "
                            f"{_NUMBERS[key]} finite number(s), not {element.attrib[key]!r}"
                        )

    def _joint(self, element: ET.Element) -> UrdfJoint:
        def attribute(tag: str, key: str) -> str | None:
            child = element.find(tag)
            return None if child is None else child.get(key)

        def number(tag: str, key: str) -> float:
            return float(attribute(tag, key) or 0)

        name, kind = element.attrib["name"], element.get("type", "")
        if kind not in JOINT_TYPES:
            raise self._error(f"joint {name!r}: {unknown('type', kind, JOINT_TYPES)}")
        parent, child = (attribute(tag, "link") or "" for tag in ("parent", "child"))
        for link in (parent, child):
            if link not in self.links:
                raise self._error(f"joint {name!r}: {unknown('link', link, self.links)}")
        lower, upper = number("limit", "lower"), number("limit", "upper")
        if kind == "continuous":
            lower, upper = -math.inf, math.inf
        elif kind != "fixed" and lower >= upper:
            raise self._error(f"joint {name!r} needs a <limit> whose lower is below its upper")
        if kind != "fixed" and not any(map(float, (attribute("axis", "xyz") or "1").split())):
            raise self._error(f"joint {name!r} has an axis of zero length")
        effort, velocity = (number("limit", key) or math.inf for key in ("effort", "velocity"))
        damping, friction = number("dynamics", "damping"), number("dynamics", "friction")
        mimics = attribute("mimic", "joint")
        return UrdfJoint(
            name, kind, parent, child, lower, upper, effort, velocity, damping, friction, mimics
        )

    def _tree(self, joints: list[UrdfJoint]) -> tuple[str, list[UrdfJoint]]:
        def below(link: str) -> Iterator[UrdfJoint]:
            for joint in sorted((j for j in joints if j.parent == link), key=lambda j: j.name):
                yield joint
                yield from below(joint.child)

        children = [joint.child for joint in joints]
        for link in children:
            if children.count(link) > 1:
                raise self._error(f"link {link!r} is the child of more than one joint")
        roots = [link for link in self.links if link not in children]
        if len(roots) != 1:
            raise self._error(f"exactly one link must have no parent; found {roots}")
        ordered = list(below(roots[0]))
        if len(ordered) != len(joints):
            looped = [joint.name for joint in joints if joint not in ordered]
            raise self._error(f"the joints {looped} form a loop")
        driven = [joint.name for joint in ordered if joint.driven]
        for joint in ordered:
            if joint.mimics is not None and joint.mimics not in driven:
                raise self._error(f"{joint.name!r} mimics {unknown('joint', joint.mimics, driven)}")
        return roots[0], ordered


def _expand_xacro(path: Path) -> str:
    import xacro  # slow to import, and seldom needed

    try:
        return str(xacro.process_file(str(path)).toxml())
    except Exception as error:  # xacro lets the errors of evaluated expressions through
        raise ConfigError(f"{path}: xacro failed: {one_line(error)}") from None
