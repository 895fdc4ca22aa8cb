"""A URDF or xacro file, checked once so that Pinocchio and MuJoCo are given a sound tree."""

import copy
import io
import math
import re
import xml.etree.ElementTree as ET
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ulna_core.errors import ConfigError, unknown
from ulna_core.files import MAX_DEPTH, read_text
from ulna_core.geometry import Vector
from ulna_core.schema import to_number

MAX_URDF_BYTES = 8 * 1024 * 1024
MAX_JOINTS = 1000
MAX_MOVING_JOINTS = 200
"""The memory that Pinocchio takes grows with the cube of their number."""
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
    """The driven joint that this one follows, through however many others."""
    multiplier: float = 1.0
    offset: float = 0.0
    """A follower's position is `multiplier` times that joint's, plus `offset`."""

    @property
    def driven(self) -> bool:
        """Whether the joint moves, and not by following another."""
        return self.type != "fixed" and self.mimics is None


class Urdf:
    """A kinematic tree. Joints are listed depth first and siblings by name, as in Pinocchio."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._xml = _parse(text, path)
        if self._xml.tag != "robot":
            raise self._error(f"not a URDF: it starts with <{self._xml.tag}>, not <robot>")
        self.name = self._xml.attrib.setdefault("name", path.stem)
        self.links = self._names("link")
        if (count := len(self._names("joint"))) > MAX_JOINTS:
            raise self._error(f"it has {count:,} joints, and the limit is {MAX_JOINTS:,}")
        self._check_numbers()
        joints = [self._joint(element) for element in self._xml.findall("joint")]
        if (count := sum(joint.type != "fixed" for joint in joints)) > MAX_MOVING_JOINTS:
            raise self._error(f"{count} of its joints move, and the limit is {MAX_MOVING_JOINTS}")
        self.root, ordered = self._tree(joints)
        by_name = {joint.name: joint for joint in ordered}
        self.joints = [self._following(joint, by_name) for joint in ordered]

    @classmethod
    def load(cls, path: Path, xacro_args: Mapping[str, str] | None = None) -> "Urdf":
        """Read a URDF, or a xacro file with its arguments. Raises `ConfigError`."""
        text = read_text(path, MAX_URDF_BYTES)
        if "xmlns:xacro" in text and re.search(r"xacro:|\$[{(]", text):
            from ulna_core.xacro_process import expand_xacro  # which is also run as a program

            _parse(text, path)
            text = expand_xacro(text, path, xacro_args or {})
            if len(text) > MAX_URDF_BYTES:
                raise ConfigError(f"{path} expands past the limit of {MAX_URDF_BYTES >> 10} kB")
        return cls(text, path)

    @property
    def text(self) -> str:
        """The document as XML."""
        return ET.tostring(self._xml, encoding="unicode")

    @property
    def has_inertia(self) -> bool:
        """Whether any link has a mass."""
        return any(float(mass.get("value", 0)) > 0 for mass in self._xml.iter("mass"))

    def xml(self) -> ET.Element:
        """A copy of the document, free to edit."""
        return copy.deepcopy(self._xml)

    def edited(self, xml: ET.Element) -> "Urdf":
        """Return the URDF that an edited copy of the document describes."""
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
        for name, count in Counter(names).items():
            if not name or count > 1:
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
        elif kind != "fixed" and lower >= upper and element.find("mimic") is None:
            raise self._error(f"joint {name!r} needs a <limit> whose lower is below its upper")
        if kind != "fixed" and not any(map(float, (attribute("axis", "xyz") or "1").split())):
            raise self._error(f"joint {name!r} has an axis of zero length")
        effort, velocity = (number("limit", key) or math.inf for key in ("effort", "velocity"))
        damping, friction = number("dynamics", "damping"), number("dynamics", "friction")
        limits = lower, upper, effort, velocity
        mimics = None if kind == "fixed" else attribute("mimic", "joint")
        coupling = float(attribute("mimic", "multiplier") or 1), number("mimic", "offset")
        return UrdfJoint(name, kind, parent, child, *limits, damping, friction, mimics, *coupling)

    def _tree(self, joints: list[UrdfJoint]) -> tuple[str, list[UrdfJoint]]:
        parents = Counter(joint.child for joint in joints)
        for link, count in parents.items():
            if count > 1:
                raise self._error(f"link {link!r} is the child of more than one joint")
        roots = [link for link in self.links if link not in parents]
        if len(roots) != 1:
            hint = "; is it a file of macros, which another includes?" if not self.links else ""
            raise self._error(f"exactly one link must have no parent; found {roots[:10]}{hint}")
        below = defaultdict[str, list[UrdfJoint]](list)
        for joint in sorted(joints, key=lambda joint: joint.name, reverse=True):
            below[joint.parent].append(joint)
        ordered, waiting = [], below[roots[0]]
        while waiting:
            ordered.append(joint := waiting.pop())
            waiting += below[joint.child]
        if looped := sorted(joint.name for joint in {*joints} - {*ordered}):
            raise self._error(f"the joints {looped} form a loop")
        return roots[0], ordered

    def _following(self, joint: UrdfJoint, joints: Mapping[str, UrdfJoint]) -> UrdfJoint:
        """The joint, with a chain of mimics reduced to one step."""
        seen = {joint.name}
        while joint.mimics is not None:
            leader = joints.get(joint.mimics)
            if leader is None or leader.type == "fixed":
                moving = [name for name, each in joints.items() if each.type != "fixed"]
                raise self._error(f"{joint.name!r} mimics {unknown('joint', joint.mimics, moving)}")
            if leader.driven:
                break
            if leader.name in seen:
                raise self._error(f"the joints {sorted(seen)} mimic each other in a loop")
            seen.add(leader.name)
            joint = replace(
                joint,
                mimics=leader.mimics,
                multiplier=joint.multiplier * leader.multiplier,
                offset=joint.multiplier * leader.offset + joint.offset,
            )
        return joint


def _parse(text: str, path: Path) -> ET.Element:
    """Depth is checked as the text is read, since copying a very deep tree crashes Python."""
    depth = 0
    try:
        for event, element in ET.iterparse(io.StringIO(text.lstrip()), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise ConfigError(f"{path}: tags nest deeper than the limit of {MAX_DEPTH}")
            root: ET.Element = element
    except ET.ParseError as error:
        raise ConfigError(f"{path}: not valid XML: {error}") from None
    return root
