"""Finding and reading mesh files, and dressing a robot in the meshes of an optional package."""

import io
import logging
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from ulna_core.errors import ConfigError, one_line
from ulna_core.files import warn_once
from ulna_core.geometry import Array
from ulna_core.packages import package_folders
from ulna_core.urdf import Urdf

FORMATS = (".stl", ".obj", ".dae", ".glb", ".gltf", ".ply")
MAX_MESH_BYTES = 64 * 1024 * 1024
_LFS_POINTER = b"version https://git-lfs"


class Triangles(NamedTuple):
    """A mesh: (n, 3) vertices in metres before the URDF's `scale`, and (m, 3) indices of them."""

    vertices: Array
    faces: NDArray[np.int64]


def resolve(uri: str, folder: Path) -> Path | None:
    """Return the file behind a `package://` or `file://` address, or a path from `folder`."""
    spellings = dict.fromkeys((uri, unquote(uri).replace("\\", "/").strip()))
    candidates = (path for spelling in spellings for path in _candidates(spelling, folder))
    return next((path.resolve() for path in candidates if path.is_file()), None)


def _candidates(uri: str, folder: Path) -> Iterator[Path]:
    scheme, _, address = uri.rpartition("://")
    nearby = (folder, folder.resolve().parent)
    if scheme not in ("package", "model"):
        yield folder / address
        if "/share/" in address:  # as xacro expanded it on another machine
            yield from _candidates(f"package://{address.rpartition('/share/')[2]}", folder)
        return
    package, _, inside = address.lstrip("/").partition("/")
    if inside:
        yield from (root / inside for root in package_folders(package, folder))
    # CAD exporters write a package that never existed, or none, before a path from the URDF.
    yield from (root / rest for rest in (address.lstrip("/"), inside) for root in nearby)
    yield from (folder / beside / Path(address).name for beside in ("", "meshes", "assets"))


def load(uri: str, folder: Path) -> Triangles:
    """Return the mesh at an address of a URDF that lies in `folder`. Raises `ConfigError`."""
    if (path := resolve(uri, folder)) is None:
        raise ConfigError(f"cannot find the mesh {uri!r} from {folder}")
    return _read(path, path.stat().st_mtime_ns)


def or_warn(uri: str, folder: Path) -> Triangles | None:
    """As `load`, but a mesh that cannot be used gives None, and one warning with the cause."""
    try:
        return load(uri, folder)
    except ConfigError as error:
        warn_once(f"{error}; going on without it")
        return None


@lru_cache(maxsize=256)
def _read(path: Path, _modified: int) -> Triangles:
    import trimesh  # slow to import, and the built-in robots do without

    kind = path.suffix.lower()
    if kind not in FORMATS:
        raise ConfigError(f"the mesh {path} is none of {', '.join(FORMATS)}")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise ConfigError(f"the mesh {path} is larger than the limit of {MAX_MESH_BYTES >> 20} MB")
    logging.getLogger("trimesh").setLevel(logging.ERROR)  # it tells of each missing texture
    try:
        data = path.read_bytes()
        if data.startswith(_LFS_POINTER):
            raise ValueError("it is a Git LFS pointer; run `git lfs pull` to fetch the file")
        resolver = trimesh.resolvers.FilePathResolver(str(path))
        scene = trimesh.load_scene(io.BytesIO(data), kind[1:], resolver, skip_materials=True)
        vertices, faces, count = [], [], 0
        for node in scene.graph.nodes_geometry:
            placement, name = scene.graph[node]
            if isinstance(part := scene.geometry[name], trimesh.Trimesh) and len(part.faces):
                # COLLADA states its unit; the other formats leave that to the URDF's `scale`.
                unit = trimesh.units.unit_conversion(part.units or "m", "m")
                vertices.append(unit * trimesh.transform_points(part.vertices, placement))
                faces.append(np.asarray(part.faces) + count)
                count += len(part.vertices)
        if not faces or not np.isfinite(np.vstack(vertices)).all():
            raise ValueError("it holds no sound triangles")
        if count < 4:
            raise ValueError("it is flat, a single triangle")
    except Exception as error:  # each format's reader has errors of its own
        cause = one_line(error).removeprefix("ValueError: ")
        raise ConfigError(f"cannot read the mesh {path}: {cause}") from None
    return Triangles(np.vstack(vertices), np.vstack(faces))


def with_mesh_files(urdf: Urdf) -> Urdf:
    """Return a copy in which every mesh that can be found has a `file://` address."""
    xml = urdf.xml()
    for mesh in xml.iter("mesh"):
        if path := resolve(uri := mesh.get("filename", ""), urdf.path.parent):
            mesh.set("filename", f"file://{path}")
        else:
            warn_once(f"cannot find the mesh {uri!r} from {urdf.path.parent}; going on without it")
    return urdf.edited(xml)


def with_visuals_of(urdf: Urdf, donor: Urdf) -> Urdf:
    """Return a copy that looks like `donor`, link by link. Its physics stays as it was."""
    xml, looks = urdf.xml(), with_mesh_files(donor).xml()
    own_materials = {material.get("name") for material in xml.findall("material")}
    xml[:0] = [m for m in looks.findall("material") if m.get("name") not in own_materials]
    visuals = {link.get("name"): link.findall("visual") for link in looks.findall("link")}
    for link in xml.findall("link"):
        if borrowed := visuals.get(link.get("name")):
            link[:] = [child for child in link if child.tag != "visual"] + borrowed
    return urdf.edited(xml)
