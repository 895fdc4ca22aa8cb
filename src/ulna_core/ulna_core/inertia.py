"""Mending the inertias of a URDF, which exporters and people often leave impossible."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator

import numpy as np

from ulna_core.urdf import Urdf

STAND_IN_MASS = 0.01
"""kg, for a moving body that has none."""
_LEAST_MASS = 1e-9
_STAND_IN_RADIUS = 0.01
"""m: a body without moments becomes a solid ball of this size."""
_ENTRIES = {
    "ixx": (0, 0),
    "iyy": (1, 1),
    "izz": (2, 2),
    "ixy": (0, 1),
    "ixz": (0, 2),
    "iyz": (1, 2),
}


def with_sound_inertias(urdf: Urdf) -> tuple[Urdf, list[str]]:
    """Return a copy whose every body could exist, and a line for each link that was mended."""
    xml = urdf.xml()
    links = {link.attrib["name"]: link for link in xml.findall("link")}
    for link in links.values():
        if _mass(link) < _LEAST_MASS:
            link[:] = [child for child in link if child.tag != "inertial"]
    notes = []
    for name in list(_massless_bodies(urdf, links)):
        inertial = ET.SubElement(links[name], "inertial")
        ET.SubElement(inertial, "mass", value=str(STAND_IN_MASS))
        _mend_moments(inertial, STAND_IN_MASS)
        notes.append(f"link {name!r} moves but has no mass; using {STAND_IN_MASS:g} kg")
    for name, link in links.items():
        for inertial in link.findall("inertial"):
            if problem := _mend_moments(inertial, _mass(link)):
                notes.append(f"the inertia of link {name!r} {problem}")
    return urdf.edited(xml), notes


def _mass(link: ET.Element) -> float:
    mass = link.find("inertial/mass")
    return 0.0 if mass is None else float(mass.get("value", 0))


def _massless_bodies(urdf: Urdf, links: dict[str, ET.Element]) -> Iterator[str]:
    """The children of moving joints that weigh nothing, with all that is fixed to them."""
    mass = {name: _mass(link) for name, link in links.items()}
    for joint in reversed(urdf.joints):
        if joint.type == "fixed":
            mass[joint.parent] += mass[joint.child]
        elif not mass[joint.child]:
            yield joint.child


def _mend_moments(inertial: ET.Element, mass: float) -> str:
    """Make the principal moments positive, and no one more than the other two. Say what was not."""
    element = inertial.find("inertia")
    element = ET.SubElement(inertial, "inertia") if element is None else element
    tensor = np.zeros((3, 3))
    for key, (row, column) in _ENTRIES.items():
        tensor[row, column] = tensor[column, row] = float(element.attrib.setdefault(key, "0"))
    moments, axes = np.linalg.eigh(tensor)
    problem = ""
    if moments[0] < 1e-13:
        moments = np.maximum(np.abs(moments), 0.4 * mass * _STAND_IN_RADIUS**2)
        problem = "has a principal moment that is not positive; using a small one"
    # The largest moment is kept, as too much inertia is the safer error for a simulation.
    order = np.argsort(moments)
    lack = moments[order[2]] * (1 + 1e-9) - moments[order[:2]].sum()
    if lack > 1e-3 * moments.max():  # less is the rounding of a thin plate's moments
        problem = problem or "breaks the triangle inequality; raising its two smaller moments"
    if lack > 0:
        moments[order[:2]] += lack / 2
    if problem or lack > 0:
        tensor = axes @ np.diag(moments) @ axes.T
        element.attrib.update({key: repr(float(tensor[at])) for key, at in _ENTRIES.items()})
    return problem
