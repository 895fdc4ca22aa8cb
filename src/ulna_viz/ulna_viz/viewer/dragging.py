"""What the mouse does in the 3D view: drag the target, and tug on a link."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ulna_client.records import State
from ulna_core.geometry import Array, Pose
from ulna_core.modes import MODES, Space
from ulna_viz.handle import Handle
from ulna_viz.viewer import look
from ulna_viz.viewer.remote import Remote
from ulna_viz.viewer.stage import Line, Stage

SPRING, MAX_PULL = 60.0, 30.0
"""N/m and N, for each kilogram of the robot."""
USUAL_MASS = 0.5


def takes(state: State, *spaces: Space) -> bool:
    """Whether the robot would now obey a target of a mode in one of these spaces."""
    free = state.status.can_command
    return free and state.mode in MODES and MODES[state.mode].space in spaces


class TargetGizmo:
    """Its arrows start along the base's axes, and a turn is added to the target's orientation."""

    def __init__(self, stage: Stage, remote: Remote) -> None:
        self._remote, self._handle = remote, Handle()
        self._gizmo = stage.scene.add_transform_controls(
            f"{stage.path}/gizmo", scale=0.075, line_width=3, depth_test=False, visible=False
        )
        self._gizmo.on_update(
            remote.handler(lambda e: (e.phase, e.client_id, look.placed(e.target)), self._dragged)
        )
        self._orientation = Pose()
        self._holder: int | None = None
        self._unsent = False

    def update(self, state: State | None, browsers: Collection[int]) -> None:
        """Send a drag, if there is one, or else follow the robot's target."""
        handle, now, unsent = self._handle, time.monotonic(), self._unsent
        self._unsent = False
        if state is None or state.target is None or state.target_quaternion is None:
            self._gizmo.visible = False
            return
        if self._holder in browsers:
            handle.touch(now)
        if unsent and handle.pose:
            turn = {"orientation": list(handle.pose.quaternion)} if handle.oriented else {}
            self._remote.send("tcp", position=handle.pose.position.tolist(), **turn)
        target = look.pose_of(state.target, state.target_quaternion)
        if handle.follow(target, now):
            self._orientation = Pose(rotation=target.rotation)
            look.place(self._gizmo, Pose(target.position))
        self._gizmo.visible = takes(state, Space.TASK, Space.CUSTOM)

    def _dragged(self, event: tuple[str, int, Pose]) -> None:
        phase, browser, pose = event
        self._holder = None if phase == "end" else browser
        self._handle.drag(pose @ self._orientation, time.monotonic())
        self._unsent |= phase == "update"


@dataclass(frozen=True, eq=False)
class _Grip:
    link: str
    point: Array
    """In the link's frame."""


class Tug:
    """A spring from the point that was grabbed to the pointer. The simulator ends each push after
    0.2 s, so it is sent again at each update."""

    def __init__(self, stage: Stage, remote: Remote) -> None:
        self._stage, self._remote = stage, remote
        self._mass = stage.figure.mass or USUAL_MASS
        self._line = Line(stage.scene, f"{stage.path}/tug", look.TUG, 4)
        self._grip: _Grip | None = None
        self._pointer = np.zeros(3)
        for part, mesh in zip(stage.figure.parts, stage.meshes, strict=True):
            mesh.on_drag(remote.handler(lambda event: event, partial(self._dragged, part.link)))

    def update(self, state: State | None, browsers: Collection[int]) -> None:
        """Push for as long as a link is held."""
        if state is None or not browsers:
            self._grip = None
        if self._grip is None:
            self._line.draw([])
            return
        link = self._stage.poses[self._grip.link]
        lever = link.rotation @ self._grip.point
        pull = SPRING * (self._pointer - link.position - lever)
        force = self._mass * pull * MAX_PULL / max(float(np.linalg.norm(pull)), MAX_PULL)
        torque = np.cross(lever, force)
        self._remote.send(
            "push", link=self._grip.link, force=force.tolist(), torque=torque.tolist()
        )
        self._line.draw([link.position + lever, self._pointer])

    def _dragged(self, link: str, event: Any) -> None:
        from_world = self._stage.base.inverse()
        self._pointer = (from_world @ Pose(np.array(event.end_position))).position
        if event.phase == "start" and link in self._stage.poses:
            grabbed = from_world @ Pose(np.array(event.start_position))
            self._grip = _Grip(link, (self._stage.poses[link].inverse() @ grabbed).position)
        elif event.phase == "end" and self._grip:
            self._remote.send("push", link=self._grip.link, force=[0.0, 0.0, 0.0])
            self._grip = None
