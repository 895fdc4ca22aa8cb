"""A mesh file as an object: something to draw, and convex parts that keep its hollows."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ulna_core import ConfigError
from ulna_core.errors import MissingExtra, one_line
from ulna_core.files import write_atomically
from ulna_core.geometry import Array
from ulna_core.paths import user_dir
from ulna_core.scene_settings import MAX_EXTENT

MAX_BYTES = 50 * 1024 * 1024
MAX_FACES = 200_000
"""MuJoCo's limit for an STL file."""
DECOMPOSITION = {"maxConvexHulls": 32, "resolution": 100_000, "asyncACD": False}
"""For V-HACD. MuJoCo collides the convex hull of a mesh, which would fill a cup."""


@dataclass(frozen=True, eq=False)
class MeshShape:
    """Centred on its bounding box, whose extents in metres are `size`."""

    size: Array
    unit_file: Path
    """An STL copy that fills the unit cube, as `Box.mesh` promises."""
    hulls: list[Array]
    """The vertices of each convex part, (n, 3) in metres."""


def load_mesh(path: Path, scale: float) -> MeshShape:
    """Return a mesh's shape. Its parts take seconds to find, so they are kept in `user_dir`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
        digest = hashlib.sha256(path.read_bytes() + repr((scale, DECOMPOSITION)).encode())
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    unit = user_dir() / "meshes" / f"{digest.hexdigest()[:24]}.stl"
    if not (unit.is_file() and unit.with_suffix(".npz").is_file()):
        _prepare(path, scale, unit)
    with np.load(unit.with_suffix(".npz")) as stored:
        size, *hulls = stored.values()
    return MeshShape(size, unit, hulls)


def _prepare(path: Path, scale: float, unit: Path) -> None:
    try:
        import trimesh
        import vhacdx
    except ImportError:
        raise MissingExtra("a mesh in a scene", "scenes") from None
    try:
        mesh: Any = trimesh.load_mesh(path)
    except Exception as error:  # each format's reader has errors of its own
        raise ConfigError(f"cannot read {path} as a mesh: {one_line(error)}") from None
    if not 0 < len(mesh.faces) <= MAX_FACES:
        raise ConfigError(f"{path} has {len(mesh.faces)} triangles; it needs 1 to {MAX_FACES}")
    mesh.apply_translation(-mesh.bounds.mean(axis=0))
    size = mesh.apply_scale(scale).extents.copy()
    if not 0.001 <= size.min() <= size.max() <= MAX_EXTENT:
        extents = " x ".join(f"{extent:.3g}" for extent in size)
        raise ConfigError(f"{path} is {extents} m; for a file in millimetres, add `scale: 0.001`")
    hulls = [mesh.vertices]
    if not mesh.is_convex:
        faces = np.column_stack((np.full(len(mesh.faces), 3), mesh.faces)).astype(np.uint32)
        parts = vhacdx.compute_vhacd(mesh.vertices, faces.ravel(), **DECOMPOSITION)
        # Voxels round a part outwards, and a standing object must not reach into the table.
        clipped = (np.clip(vertices, -size / 2, size / 2) for vertices, _ in parts)
        hulls = [v for v in clipped if np.linalg.matrix_rank(v - v.mean(axis=0), 1e-5) == 3]
    np.savez(file := io.BytesIO(), size, *hulls)
    write_atomically(unit, mesh.apply_scale(1 / size).export(file_type="stl"))
    write_atomically(unit.with_suffix(".npz"), file.getvalue())
