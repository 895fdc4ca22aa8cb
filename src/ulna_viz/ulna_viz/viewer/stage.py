"""One robot in 3D: its links, its scene, and where its TCP has been and is sent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
import viser

from ulna_client import Contact
from ulna_client.records import Box, Description, State
from ulna_core.geometry import Array, Pose
from ulna_viz.trail import Trail
from ulna_viz.viewer import look
from ulna_viz.viewer.figure import Figure, find_mesh

STALE_OPACITY = 0.25


class Line:
    """A polyline that is hidden while it has no length."""

    def __init__(
        self, scene: viser.SceneApi, name: str, colour: tuple[int, int, int], pixels: float
    ) -> None:
        self._node = scene.add_line_segments(
            name,
            np.zeros((1, 2, 3)),
            colour,
            thickness=pixels,
            thickness_units="screen",
            visible=False,
        )

    def draw(self, points: Array | Sequence[Any]) -> None:
        """Pass through these points, (n, 3) in metres."""
        path = np.array(points, dtype=np.float32)
        self._node.visible = shown = len(path) > 1 and bool(np.ptp(path, axis=0).max() > 2e-4)
        if shown:
            self._node.points = np.stack([path[:-1], path[1:]], axis=1)


class Stage:
    """Everything under `path` is in the base link's frame, which stands at `base`."""

    def __init__(
        self, scene: viser.SceneApi, description: Description, figure: Figure, base: Pose
    ) -> None:
        self.scene, self.figure, self.base = scene, figure, base
        self.path = f"/robot{description.index}"
        self._names = description.joint_names
        self._root = scene.add_frame(self.path, show_axes=False)
        look.place(self._root, base)
        self.poses: dict[str, Pose] = {}
        # Until a state has come, where the robot is is not known.
        self._body = scene.add_frame(f"{self.path}/body", show_axes=False, visible=False)
        self.meshes = [
            scene.add_mesh_simple(
                f"{self.path}/body/{number}",
                part.vertices,
                part.faces,
                color=look.rgb(part.rgba),
                opacity=_opacity(part.rgba),
                flat_shading=True,
                receive_shadow=False,
            )
            for number, part in enumerate(figure.parts)
        ]
        self._boxes: dict[tuple[Any, ...], Any] = {}
        self._trail, self._trail_line = Trail(), Line(scene, f"{self.path}/trail", look.TRAIL, 2.5)
        self._error = Line(scene, f"{self.path}/error", look.ERROR, 3)
        self._target = scene.add_icosphere(
            f"{self.path}/target", 0.005, look.TARGET, cast_shadow=False, visible=False
        )
        self._near = [
            scene.add_icosphere(f"{self.path}/near{end}", 0.007, look.CONTACT, visible=False)
            for end in range(2)
        ]
        self._drawn: tuple[float, ...] = ()
        self._drawn_boxes: Sequence[Box] = ()
        self._stale = False

    def show(self, state: State, boxes: Sequence[Box]) -> None:
        """Draw a state, and the scene's objects."""
        self._set_stale(False)
        if not self._drawn or not np.allclose(state.q, self._drawn, rtol=0, atol=1e-5):
            self._drawn = state.q
            self.poses = self.figure.poses(dict(zip(self._names, state.q, strict=True)))
            for part, mesh in zip(self.figure.parts, self.meshes, strict=True):
                look.place(mesh, self.poses[part.link])
            self._body.visible = True
        if boxes != self._drawn_boxes:
            self._show_boxes(boxes)
        self._show_contact(state.status.contact)
        if state.tcp and self._trail.add(np.array(state.tcp), state.time):
            self._trail_line.draw(self._trail.points)
        if state.tcp and state.target:
            self._target.position, self._target.visible = np.round(state.target, 5), True
            self._error.draw([state.tcp, state.target])

    def fade(self) -> None:
        """The last pose stays, as a ghost, so that it is not taken for the present."""
        self._set_stale(True)
        self._target.visible = False
        self._error.draw([])
        self._show_contact(None)

    def remove(self) -> None:
        """Take everything out of the scene."""
        self._root.remove()

    def _set_stale(self, stale: bool) -> None:
        if stale != self._stale:
            self._stale = stale
            for part, mesh in zip(self.figure.parts, self.meshes, strict=True):
                mesh.opacity = STALE_OPACITY if stale else _opacity(part.rgba)

    def _show_contact(self, contact: Contact | None) -> None:
        for end, ball in enumerate(self._near):
            ball.visible = contact is not None
            if contact:
                ball.position = np.round(contact.points[end], 4)

    def _show_boxes(self, boxes: Sequence[Box]) -> None:
        wanted = {(b.name, b.shape, b.mesh, b.size, b.rgba): b for b in boxes if b.shape != "frame"}
        for key in self._boxes.keys() - wanted.keys():
            self._boxes.pop(key).remove()
        for key, box in wanted.items():
            if key not in self._boxes:
                self._boxes[key] = self.scene.add_mesh_simple(
                    f"{self.path}/scene/{box.name.replace('/', ' ')}",  # or it would be a child
                    *triangles(box),
                    color=look.rgb(box.rgba),
                    opacity=_opacity(box.rgba),
                    flat_shading=box.shape != "sphere",
                )
            if box not in self._drawn_boxes:
                look.place(self._boxes[key], look.pose_of(box.position, box.quaternion))
        self._drawn_boxes = boxes


def triangles(box: Box) -> tuple[Array, Any]:
    """Return a shape's vertices in metres, and its faces. A mesh that is not here is its box."""
    unit: Any
    if box.shape == "cylinder":
        unit = trimesh.creation.cylinder(0.5, 1.0, sections=48)
    elif box.shape == "sphere":
        unit = trimesh.creation.icosphere(3, 0.5)
    elif box.shape == "mesh" and (path := find_mesh(box.mesh)):
        unit = trimesh.load_mesh(path)
    else:
        unit = trimesh.creation.box()
    return np.asarray(unit.vertices) * box.size, np.asarray(unit.faces)


def _opacity(rgba: Sequence[float]) -> float | None:
    return rgba[3] if rgba[3] < 1 else None
