"""Finding mesh files, and dressing a robot in the meshes of an optional package."""

import os
import sys
from pathlib import Path

from ulna_core.urdf import Urdf


def resolve(uri: str, folder: Path) -> Path | None:
    """The file behind a `package://` or `file://` address, or a path relative to `folder`."""
    if uri.startswith("package://"):
        ament = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        prefixes = [*filter(None, ament), *(f"{entry}/cmeel.prefix" for entry in sys.path)]
        roots = [*folder.resolve().parents, *(Path(prefix, "share") for prefix in prefixes)]
        candidates = [root / uri.removeprefix("package://") for root in roots]
    else:
        candidates = [folder / uri.removeprefix("file://")]
    return next((path.resolve() for path in candidates if path.is_file()), None)


def with_mesh_files(urdf: Urdf) -> Urdf:
    """A copy in which every mesh that can be found has a `file://` address."""
    xml = urdf.xml()
    for mesh in xml.iter("mesh"):
        if path := resolve(mesh.get("filename", ""), urdf.path.parent):
            mesh.set("filename", f"file://{path}")
    return urdf.edited(xml)


def with_visuals_of(urdf: Urdf, donor: Urdf) -> Urdf:
    """A copy that looks like `donor`, link by link. Its physics stays as it was."""
    xml, looks = urdf.xml(), with_mesh_files(donor).xml()
    own_materials = {material.get("name") for material in xml.findall("material")}
    xml[:0] = [m for m in looks.findall("material") if m.get("name") not in own_materials]
    visuals = {link.get("name"): link.findall("visual") for link in looks.findall("link")}
    for link in xml.findall("link"):
        if borrowed := visuals.get(link.get("name")):
            link[:] = [child for child in link if child.tag != "visual"] + borrowed
    return urdf.edited(xml)
