"""The text of urdf/ouro.urdf. Renew it with `python -m ulna_ouro.urdf > urdf/ouro.urdf`."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping, Sequence

from ulna_ouro import dimensions
from ulna_ouro.dimensions import JOINTS, SEGMENTS, Geom


def urdf() -> str:
    """Shapes and joints only. The tail is the base, so poses are relative to the tail."""
    links = [map(_visual, dimensions.shapes(index)) for index in range(len(SEGMENTS))]
    note = "Made by `python -m ulna_ouro.urdf`: edit dimensions.py, not this."
    return chain_urdf(note, dimensions.COLOURS, links)


def chain_urdf(
    note: str, colours: Mapping[str, Iterable[float]], links: Sequence[Iterable[ET.Element]]
) -> str:
    """Return Ouro's chain of joints as a URDF, with each segment's elements from `links`."""
    robot = ET.Element("robot", name="ouro")
    robot.append(ET.Comment(f" {note} "))
    for name, rgba in colours.items():
        ET.SubElement(ET.SubElement(robot, "material", name=name), "color", rgba=_words(rgba))
    for name, elements in zip(SEGMENTS, links, strict=True):
        ET.SubElement(robot, "link", name=name).extend(list(elements))
    for name, parent, child in zip(JOINTS, SEGMENTS[:-1], SEGMENTS[1:], strict=True):
        joint = _joint(name, "revolute", parent, child, (dimensions.PITCH, 0, 0))
        ET.SubElement(joint, "axis", xyz=_words(dimensions.AXIS))
        limits = {
            "lower": dimensions.LOWER,
            "upper": dimensions.UPPER,
            "effort": dimensions.STALL_TORQUE,
            "velocity": dimensions.MAX_SPEED,
        }
        ET.SubElement(joint, "limit", {key: f"{value:g}" for key, value in limits.items()})
        robot.append(joint)
    for imu in (dimensions.MID_IMU, dimensions.HEAD_IMU):
        ET.SubElement(robot, "link", name=imu.name)
        segment = SEGMENTS[imu.segment]
        robot.append(_joint(f"{imu.name}_mount", "fixed", segment, imu.name, imu.position))
    ET.indent(robot)
    return f'<?xml version="1.0"?>\n{ET.tostring(robot, encoding="unicode")}\n'


def _visual(shape: Geom) -> ET.Element:
    visual = ET.Element("visual")
    roll = math.pi / 2 if shape.kind == "cylinder" else 0
    ET.SubElement(visual, "origin", xyz=_words(shape.centre), rpy=_words((roll, 0, 0)))
    if shape.kind == "box":
        size = {"size": _words(2 * half for half in shape.size)}
    else:
        size = {"radius": f"{shape.size[0]:g}"}
    if shape.kind == "cylinder":
        size["length"] = f"{2 * shape.size[1]:g}"
    ET.SubElement(ET.SubElement(visual, "geometry"), shape.kind, size)
    ET.SubElement(visual, "material", name=shape.colour)
    return visual


def _joint(name: str, kind: str, parent: str, child: str, xyz: Iterable[float]) -> ET.Element:
    joint = ET.Element("joint", name=name, type=kind)
    ET.SubElement(joint, "parent", link=parent)
    ET.SubElement(joint, "child", link=child)
    ET.SubElement(joint, "origin", xyz=_words(xyz))
    return joint


def _words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:g}" for number in numbers)


if __name__ == "__main__":
    print(urdf(), end="")
