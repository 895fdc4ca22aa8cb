"""A scene's table and objects as MuJoCo bodies, and as the shapes that viewers draw."""

import math
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from ulna_core import ConfigError
from ulna_core.geometry import Array
from ulna_core.scene_file import TRAY_SIDES, Scene
from ulna_core.scene_settings import TRAY_WALL, SceneObject
from ulna_core.schema import fail
from ulna_sim.mesh_shapes import load_mesh

TABLE_THICKNESS = 0.03
GEOM_TYPES = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "sphere": mujoco.mjtGeom.mjGEOM_SPHERE,
}
_SCENE_BIT, _EVERYTHING = 1 << 15, 0xFFFF


@dataclass(frozen=True, eq=False)
class Part:
    """One shape to draw. `offset` and `size` are in metres, in its object's frame."""

    name: str
    shape: str
    offset: Array
    size: tuple[float, float, float]
    mesh: str = ""


@dataclass(frozen=True, eq=False)
class Body:
    """An object of the scene. `size` is its bounding box, and `start` that box's centre."""

    name: str
    settings: SceneObject
    size: Array
    start: Array
    parts: list[Part]


def add_objects(spec: mujoco.MjSpec, scene: Scene) -> list[Body]:
    """Add the table and the objects to a model. Returns them, the table first."""
    if scene.table_height is None:
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        return []
    table = scene.settings.table
    top = SceneObject(
        box=(*table.size, TABLE_THICKNESS),
        at=(*table.at, scene.table_height - TABLE_THICKNESS / 2),
        fixed=True,
        color=table.color,
    )
    objects = {"table": top, **scene.settings.objects}
    bodies = [_add(spec, scene, name, given) for name, given in objects.items()]
    # With MuJoCo's default contacts the fingers sink 7 mm into a cube, and it slips out.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    for geom in spec.geoms:
        geom.solref = (0.004, 1)
    return bodies


def half_size(shape: str, size: Array) -> Array:
    """Return MuJoCo's `size` of a primitive that fills a box of `size`."""
    return size[[0, 2, 1] if shape == "cylinder" else [0, 1, 2]] / 2


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    """Return a turn about z in MuJoCo's order, w first."""
    return math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)


def _add(spec: mujoco.MjSpec, scene: Scene, name: str, given: SceneObject) -> Body:
    assert scene.path is not None and scene.table_height is not None
    body = spec.worldbody.add_body(name=name, quat=yaw_quaternion(given.yaw), mocap=given.fixed)
    if given.mesh is None:
        size, parts = _primitives(name, given)
        for part in parts:
            half = half_size(part.shape, np.array(part.size))
            body.add_geom(name=part.name, type=GEOM_TYPES[part.shape], pos=part.offset, size=half)
    else:
        try:
            shape = load_mesh(scene.path.parent / Path(given.mesh).expanduser(), given.scale)
        except ConfigError as error:
            fail(scene.path, ("objects", name, "mesh"), str(error))
        size = shape.size
        parts = [Part(name, "mesh", np.zeros(3), tuple(size.tolist()), str(shape.unit_file))]
        for index, hull in enumerate(shape.hulls):
            mesh = spec.add_mesh(name=f"{name}/{index}", uservert=hull.ravel())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)
    start = np.array((*given.at, scene.table_height + size[2] / 2)[:3])
    body.pos = start
    for geom in body.geoms:
        geom.contype, geom.conaffinity = _SCENE_BIT, _EVERYTHING
        # A contact takes the friction of the geom with the higher priority.
        geom.priority = 2 if "friction" in given.model_fields_set else 0
        geom.friction = (given.friction, 0.005, 0.0002)
        geom.condim = 6 if given.shape in ("sphere", "cylinder") else 3  # or they roll for ever
    if not given.fixed:
        body.add_freejoint()
        body.mass, body.explicitinertial, body.ipos = given.mass, True, (0, 0, 0)
        body.inertia = given.mass * _unit_inertia(given.shape, size)
    return Body(name, given, size, start, parts)


def _primitives(name: str, given: SceneObject) -> tuple[Array, list[Part]]:
    extents = getattr(given, given.shape)
    x, y, z = extents[0], extents[-2 if len(extents) > 1 else 0], extents[-1]
    if given.shape != "tray":
        return np.array((x, y, z)), [Part(name, given.shape, np.zeros(3), (x, y, z))]
    parts = [Part(name, "box", np.array((0, 0, (TRAY_WALL - z) / 2)), (x, y, TRAY_WALL))]
    for side, (along, across) in TRAY_SIDES.items():
        offset = np.array((along * (x - TRAY_WALL) / 2, across * (y - TRAY_WALL) / 2, 0))
        wall = (TRAY_WALL if along else x, TRAY_WALL if across else y, z)
        parts.append(Part(f"{name}_{side}", "box", offset, wall))
    return np.array((x, y, z)), parts


def _unit_inertia(shape: str, size: Array) -> Array:
    """Of 1 kg spread evenly. A tray or a mesh is taken as its bounding box."""
    divisors = {"sphere": (20, 20, 20), "cylinder": (16, 16, 12)}.get(shape, (12, 12, 12))
    second_moments = size**2 / divisors
    inertia: Array = second_moments.sum() - second_moments
    return inertia
