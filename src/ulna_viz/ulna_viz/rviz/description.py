"""A robot's URDF as RViz and robot_state_publisher need it."""

import xml.etree.ElementTree as ET
from collections import defaultdict


def for_display(urdf: str) -> str:
    """Return the URDF without inertias, and with a fixed link for each further colour of a link.

    KDL warns of an inertia in the root link, and RViz paints a link in its first visual's colour.
    """
    xml = ET.fromstring(urdf)
    for link in xml.findall("link"):
        by_material = defaultdict[bytes, list[ET.Element]](list)
        for visual in link.findall("visual"):
            by_material[b"".join(ET.tostring(m).strip() for m in visual.iter("material"))] += [
                visual
            ]
        first, *others = [*by_material.values()] or [[]]
        link[:] = [*first, *link.findall("collision")]
        for number, visuals in enumerate(others, 2):
            name = f"{link.attrib['name']}_colour_{number}"
            ET.SubElement(xml, "link", name=name).extend(visuals)
            joint = ET.SubElement(xml, "joint", name=f"{name}_joint", type="fixed")
            ET.SubElement(joint, "parent", link=link.attrib["name"])
            ET.SubElement(joint, "child", link=name)
    return ET.tostring(xml, encoding="unicode")
