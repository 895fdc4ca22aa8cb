"""The files to print from, and the robot file that shows the real shapes."""

import csv
import io
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping
from pathlib import Path

import trimesh
from manifold3d import Manifold

from ulna_core.files import write_atomically
from ulna_ouro.dimensions import COLOURS
from ulna_ouro.parts.assembly import ORDER, Assembly, Segment
from ulna_ouro.parts.inertia import segment_inertia
from ulna_ouro.parts.report import parts_list
from ulna_ouro.parts.solids import bounds, mesh, union
from ulna_ouro.urdf import chain_urdf

MATERIALS = {
    "plastic": COLOURS["shell"],
    "servo": (0.36, 0.30, 0.52, 1.0),
    "nylon": (0.93, 0.92, 0.86, 1.0),
    "steel": (0.62, 0.64, 0.68, 1.0),
    "rubber": COLOURS["tread"],
    "board": COLOURS["board"],
    "battery": COLOURS["battery"],
    "connector": (0.92, 0.76, 0.18, 1.0),
}
_SPACING = 6.0
_ROBOT_FILE = """\
# Ouro with its real shapes: ulna sim robot:=THIS_FILE viewer:=true
version: 1
extends: ouro
urdf: ouro.urdf
"""


def write_prints(robot: Assembly, folder: Path) -> None:
    """Write each part as STL and 3MF in mm, the robot's parts as plates, and the parts list."""
    for name, solid in robot.parts.items():
        laid = solid.translate((_SPACING, _SPACING, 0) - bounds(solid)[0])
        write_atomically(folder / f"{name}.stl", _stl(laid))
        write_atomically(folder / f"{name}.3mf", _3mf({name: laid}))
    for stale in folder.glob("plate_[1-9].3mf"):
        stale.unlink()
    for number, plate in enumerate(plates(robot), 1):
        write_atomically(folder / f"plate_{number}.3mf", _3mf(plate))
    text = io.StringIO()
    csv.writer(text).writerows(parts_list(robot))
    write_atomically(folder / "parts.csv", text.getvalue().encode("utf-8-sig"))


def plates(robot: Assembly) -> Iterator[dict[str, Manifold]]:
    """Yield the nine segments' prints in a grid, as many at a time as the bed takes."""
    solids = [(f"{index}_{name}", robot.parts[name]) for index, name in enumerate(ORDER)]
    length, width = (max(bounds(s)[1, i] - bounds(s)[0, i] for _, s in solids) for i in (0, 1))
    cell = (length + _SPACING, width + _SPACING)
    columns, rows = (max(int((robot.sizes.printer.bed - _SPACING) // size), 1) for size in cell)
    for first in range(0, len(solids), columns * rows):
        plate = {}
        for slot, (name, solid) in enumerate(solids[first : first + columns * rows]):
            row, column = divmod(slot, columns)
            corner = (_SPACING + column * cell[0], _SPACING + row * cell[1], 0)
            plate[name] = solid.translate(corner - bounds(solid)[0])
        yield plate


def write_robot(robot: Assembly, folder: Path) -> None:
    """Write a robot file, and a URDF with the solids' meshes, masses and inertias."""
    links = {name: _link(segment, folder) for name, segment in robot.kinds.items()}
    text = chain_urdf("Made by `ulna ouro parts`.", MATERIALS, [links[name] for name in ORDER])
    write_atomically(folder / "ouro.urdf", text)
    write_atomically(folder / "ouro.yaml", _ROBOT_FILE)


def _link(segment: Segment, folder: Path) -> list[ET.Element]:
    own = segment_inertia(segment)
    inertial = ET.Element("inertial")
    ET.SubElement(inertial, "origin", xyz=" ".join(f"{value:.6g}" for value in own.centre))
    ET.SubElement(inertial, "mass", value=f"{own.mass:.6g}")
    keys = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
    ET.SubElement(
        inertial, "inertia", {k: f"{v:.6g}" for k, v in zip(keys, own.inertia, strict=True)}
    )
    elements = [inertial]
    for material in dict.fromkeys(piece.material for piece in segment.pieces):
        name = f"meshes/{segment.name}_{material}.stl"
        solid = union(piece.solid for piece in segment.pieces if piece.material == material)
        write_atomically(folder / name, _stl(solid.scale((0.001, 0.001, 0.001))))
        elements.append(visual := ET.Element("visual"))
        ET.SubElement(ET.SubElement(visual, "geometry"), "mesh", filename=name)
        ET.SubElement(visual, "material", name=material)
    return elements


def _trimesh(solid: Manifold) -> trimesh.Trimesh:
    return trimesh.Trimesh(*mesh(solid), process=False)


def _stl(solid: Manifold) -> bytes:
    return trimesh.exchange.stl.export_stl(_trimesh(solid))


def _3mf(solids: Mapping[str, Manifold]) -> bytes:
    scene = trimesh.Scene()
    for name, solid in solids.items():
        scene.add_geometry(_trimesh(solid), node_name=name, geom_name=name)
    return trimesh.exchange.threemf.export_3MF(scene)  # type: ignore[no-untyped-call]
