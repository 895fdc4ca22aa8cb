"""Pictures of a robot and its scene. Nothing is simulated here: both are put where they were."""

import importlib
import io
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ulna_client import Box
from ulna_client.records import Numbers
from ulna_core import RobotConfig
from ulna_core.cameras import JPEG_QUALITY, Camera
from ulna_core.geometry import Array, Pose, rotation_from_quaternion
from ulna_core.scene_file import TableSettings
from ulna_sim.objects import GEOM_TYPES, half_size
from ulna_sim.physics import place_mimics
from ulna_sim.spec import compile_spec, robot_spec

MAX_GEOMS = 10_000
NEAR, FAR = 0.005, 20.0
"""The clipping distances, m."""
_LAMP_LEVEL = 0.4
_SHELL = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
_OPTICAL_TO_MUJOCO = Pose(rotation=np.diag([1.0, -1.0, -1.0]))
"""MuJoCo's cameras look along -z, with y up."""


class CameraRenderer:
    """Renders on one of `gl.BACKENDS`. It must be used and closed on the thread that built it.

    `neighbours` are the bases of further robots of the same kind, in this one's base link.
    """

    def __init__(
        self,
        robot: RobotConfig,
        cameras: Sequence[Camera],
        backend: str,
        neighbours: Iterable[Pose] = (),
    ) -> None:
        self._robot, self._cameras = robot, cameras
        self._neighbours = {f"{index}/": base for index, base in enumerate(neighbours)}
        self._size = max(each.width for each in cameras), max(each.height for each in cameras)
        self._ground = robot.section("sim", TableSettings).table_height
        # MuJoCo's own Renderer takes the back end that was named when MuJoCo was imported.
        self._gl = importlib.import_module(f"mujoco.{backend}").GLContext(*self._size)
        self._gl.make_current()
        self._build({})

    def _build(self, meshes: dict[str, tuple[str, Numbers]]) -> None:
        """Primitives are added to each picture, but a mesh must be part of the model."""
        robot, cameras, self._meshes = self._robot, self._cameras, meshes
        spec = robot_spec(robot, visuals=True)
        for prefix, base in self._neighbours.items():
            frame = spec.worldbody.add_frame(pos=base.position, quat=np.roll(base.quaternion, 1))
            spec.attach(robot_spec(robot, visuals=True), prefix=prefix, frame=frame)
        _hide_collision_shapes(spec)
        _add_backdrop(spec)
        for name, (file, size) in meshes.items():
            label = f"scene/{name}"
            spec.add_mesh(name=label, file=file, scale=size, inertia=_SHELL)
            body = spec.worldbody.add_body(name=label, mocap=True)
            body.add_geom(name=label, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=label)
        for camera in cameras:
            pose = camera.pose @ _OPTICAL_TO_MUJOCO
            x, y, z, w = pose.quaternion
            spec.body(camera.link).add_camera(
                name=camera.name,
                pos=pose.position,
                quat=(w, x, y, z),
                fovy=math.degrees(camera.fov),
            )
        self._model = model = compile_spec(spec, robot)
        model.vis.global_.offwidth, model.vis.global_.offheight = self._size
        model.vis.map.znear, model.vis.map.zfar = NEAR / model.stat.extent, FAR / model.stat.extent
        # Without a GPU, shadows and multisampling make a frame ten times dearer.
        quality = model.vis.quality
        quality.offsamples, quality.shadowsize, quality.numslices = 0, 0, 16
        quality.numstacks, quality.numquads = 6, 1
        self._data = mujoco.MjData(model)
        names = [prefix + name for prefix in ("", *self._neighbours) for name in robot.names]
        self._joints = [model.joint(name).qposadr[0] for name in names]
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options = mujoco.MjvScene(model, MAX_GEOMS), mujoco.MjvOption()
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._view = mujoco.MjvCamera()
        self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0

    def arrange(self, position: Array, boxes: Sequence[Box]) -> None:
        """Put the joints at `position` in rad, the robot's then each neighbour's, in a scene."""
        self._gl.make_current()
        meshes = [box for box in boxes if box.mesh and Path(box.mesh).is_file()]
        if (wanted := {box.name: (box.mesh, box.size) for box in meshes}) != self._meshes:
            self._context.free()
            self._build(wanted)
        model, data = self._model, self._data
        data.qpos[self._joints] = position
        place_mimics(model, data.qpos)
        for box in meshes:
            mocap = model.body(f"scene/{box.name}").mocapid
            data.mocap_pos[mocap], data.mocap_quat[mocap] = box.position, np.roll(box.quaternion, 1)
            model.geom(f"scene/{box.name}").rgba = box.rgba
        mujoco.mj_kinematics(model, self._data)
        mujoco.mj_comPos(model, self._data)
        mujoco.mj_camlight(model, self._data)
        for box in boxes:
            if box.shape == "frame":
                self._apply_draw(box)
        # A table's underside, but not a cube's that has fallen off it.
        widest = max(boxes, key=lambda box: box.size[0] * box.size[1], default=None)
        self._data.geom("floor").xpos[2] = (
            widest.position[2] - widest.size[2] / 2 if widest else self._ground
        )
        self._fill_scene(box for box in boxes if box.shape != "frame" and box not in meshes)

    def render(self, camera: Camera) -> NDArray[np.uint8]:
        """Return what a camera sees, as (height, width, 3) RGB."""
        self._gl.make_current()
        scene = self._scene
        self._view.fixedcamid = self._model.cam(camera.name).id
        mujoco.mjv_updateCamera(self._model, self._data, self._view, scene)
        mujoco.mjv_makeLights(self._model, self._data, scene)  # the headlight follows the camera
        pixels = np.empty((camera.height, camera.width, 3), np.uint8)
        viewport = mujoco.MjrRect(0, 0, camera.width, camera.height)
        mujoco.mjr_render(viewport, scene, self._context)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels[::-1].copy()  # OpenGL's rows run upwards

    def jpeg(self, camera: Camera) -> bytes:
        """Return the same picture as a JPEG file."""
        file = io.BytesIO()
        Image.fromarray(self.render(camera)).save(file, "JPEG", quality=JPEG_QUALITY)
        return file.getvalue()

    def close(self) -> None:
        """Release OpenGL."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def _fill_scene(self, primitives: Iterable[Box]) -> None:
        scene, everything = self._scene, mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._view, everything, scene
        )
        geoms = scene.geoms  # each look-up makes a tuple of them all
        for box in islice(primitives, scene.maxgeom - scene.ngeom):
            mujoco.mjv_initGeom(geom := geoms[scene.ngeom], *_as_geom(box))
            geom.specular = 0
            scene.ngeom += 1

    def _apply_draw(self, frame: Box) -> None:
        """Change the lamp or a camera as the scene's `spread` has drawn it."""
        turn = rotation_from_quaternion(frame.quaternion)
        if frame.name == "light":
            self._model.light_diffuse[0] = 2 * _LAMP_LEVEL * np.array(frame.rgba[:3])
            self._data.light_xdir[0] = turn @ self._model.light_dir[0]
        elif (name := frame.name.removeprefix("camera/")) in (each.name for each in self._cameras):
            camera = self._data.cam(name)
            pose = Pose(camera.xpos, camera.xmat.reshape(3, 3)) @ _OPTICAL_TO_MUJOCO
            pose = pose @ Pose(np.array(frame.position), turn) @ _OPTICAL_TO_MUJOCO
            camera.xpos, camera.xmat = pose.position, pose.rotation.ravel()


@lru_cache(maxsize=256)
def _as_geom(box: Box) -> tuple[mujoco.mjtGeom, Array, Array, Array, NDArray[np.float32]]:
    """The arguments of `mjv_initGeom`. Most shapes stand still from one picture to the next."""
    return (
        GEOM_TYPES.get(box.shape, GEOM_TYPES["box"]),
        half_size(box.shape, np.array(box.size)),
        np.array(box.position),
        rotation_from_quaternion(box.quaternion).ravel(),
        np.array(box.rgba, dtype=np.float32),
    )


def _hide_collision_shapes(spec: mujoco.MjSpec) -> None:
    """Except on a link that has nothing else to show. MuJoCo draws groups 0 to 2."""
    for body in spec.bodies:
        if any(not geom.contype for geom in body.geoms):
            for geom in body.geoms:
                geom.group = 3 if geom.contype else 1


def _add_backdrop(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name="backdrop",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=(0.85, 0.88, 0.92),
        rgb2=(0.6, 0.63, 0.68),
        width=32,
        height=32 * 6,
    )
    spec.worldbody.add_geom(
        name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(3, 3, 6), rgba=(0.45, 0.47, 0.5, 1)
    )
    # The lamp is off to one side, so that each face of a box gets a shade of its own.
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=(0.25, 0.45, -1),
        diffuse=(_LAMP_LEVEL,) * 3,
        specular=(0, 0, 0),
        castshadow=False,
    )
    headlight = spec.visual.headlight
    headlight.ambient, headlight.diffuse = (0.42, 0.42, 0.42), (0.25, 0.25, 0.25)
    headlight.specular = (0, 0, 0)
