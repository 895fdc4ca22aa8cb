"""What stands around the robot. Every object is a box, so that any viewer can draw it."""

import mujoco
import numpy as np

from ulna_core import ConfigError, RobotConfig
from ulna_core.errors import unknown
from ulna_core.schema import (
    Number,
    OpenSection,
    Pair,
    Section,
    Text,
)

SCENES = ("empty", "cube")
CUBE_SIZE, CUBE_MASS = 0.025, 0.02
TRAY_SIZE, TRAY_HEIGHT, TRAY_WALL = 0.09, 0.016, 0.004
SPREAD = (0.03, 0.03, 0.6)
"""Half-widths of a seeded start: x and y in metres, and yaw in rad."""


class TableSettings(OpenSection):
    """What is drawn around any simulator's robot."""

    table_height: Number = 0.0


class SimSettings(Section):
    """A robot file's `sim` section, for Ulna's own simulator. Places are (x, y) in metres."""

    simulator: Text | None = None
    table_height: Number = 0.0
    cube: Pair = (0.235, 0.0)
    tray: Pair = (0.2, 0.13)


def add_scene(spec: mujoco.MjSpec, robot: RobotConfig, scene: str) -> list[str]:
    """Add a scene's boxes, and return the names of their geoms."""
    if scene not in SCENES:
        raise ConfigError(unknown("scene", scene, SCENES))
    settings = robot.section("sim", SimSettings)
    if scene == "empty":
        spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        return []
    top = settings.table_height
    cube_x, cube_y = settings.cube
    tray_x, tray_y = settings.tray
    names = []

    def box(
        body: mujoco.MjsBody,
        name: str,
        centre: tuple[float, float, float],
        size: tuple[float, float, float],
        rgb: tuple[float, float, float],
    ) -> mujoco.MjsGeom:
        names.append(name)
        half = [extent / 2 for extent in size]
        return body.add_geom(
            name=name, type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=half, rgba=(*rgb, 1)
        )

    world, blue = spec.worldbody, (0.2, 0.45, 0.75)
    box(world, "table", (0.17, 0, top - 0.015), (0.7, 0.8, 0.03), (0.76, 0.68, 0.56))
    floor = (TRAY_SIZE, TRAY_SIZE, TRAY_WALL)
    box(world, "tray", (tray_x, tray_y, top + TRAY_WALL / 2), floor, blue)
    reach = (TRAY_SIZE - TRAY_WALL) / 2
    for side, (x, y) in {"far": (1, 0), "near": (-1, 0), "left": (0, 1), "right": (0, -1)}.items():
        centre = (tray_x + x * reach, tray_y + y * reach, top + TRAY_HEIGHT / 2)
        size = (TRAY_WALL if x else TRAY_SIZE, TRAY_WALL if y else TRAY_SIZE, TRAY_HEIGHT)
        box(world, f"tray_{side}", centre, size, blue)

    cube = world.add_body(name="cube", pos=(cube_x, cube_y, top + CUBE_SIZE / 2))
    cube.add_freejoint()
    box(cube, "cube", (0, 0, 0), (CUBE_SIZE, CUBE_SIZE, CUBE_SIZE), (0.85, 0.2, 0.17))
    cube.mass, cube.explicitinertial, cube.ipos = CUBE_MASS, True, (0, 0, 0)
    cube.inertia = [CUBE_MASS * CUBE_SIZE**2 / 6] * 3

    # With MuJoCo's default contacts the fingers sink 7 mm into the cube, and it slips out.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    for geom in spec.geoms:
        geom.solref = (0.004, 1)
    return names


def scatter(model: mujoco.MjModel, data: mujoco.MjData, random: np.random.Generator) -> None:
    """Move each loose object from its start by a uniform draw within `SPREAD`."""
    for address in model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]:
        x, y, yaw = random.uniform(-1, 1, 3) * SPREAD
        data.qpos[address : address + 2] += (x, y)
        data.qpos[address + 3 : address + 7] = (np.cos(yaw / 2), 0, 0, np.sin(yaw / 2))
