"""The simulated cameras of one robot: they render what its port says of it and its scene."""

from typing import TYPE_CHECKING

import numpy as np

from ulna_client import State
from ulna_core import load_robot
from ulna_core.cameras import Intrinsics, camera_names, load_camera, resized
from ulna_core.component import CameraOutput, Component, Host
from ulna_core.geometry import Array
from ulna_core.scene_file import load_scene
from ulna_sim.cameras import gl
from ulna_sim.cameras.snapshots import RateLimiter, Snapshot, SnapshotSynchronizer

if TYPE_CHECKING:
    from ulna_sim.cameras.renderer import CameraRenderer


class SimCameras(Component):
    """Renders each camera at its rate, for as long as someone watches it."""

    period = 0.004

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        robot = load_robot(host.setting("robot", "so101", "a name or YAML file"))
        scene = load_scene(host.setting("scene", "empty", "a scene, for its cameras"), robot)
        self._robot = robot = scene.with_cameras(robot)
        names = host.setting("cameras", ",".join(camera_names(robot)), "names, comma-separated")
        size = host.setting("image_size", "", "WIDTHxHEIGHT, in place of each camera's own")
        self.cameras = {name: resized(load_camera(robot, name), size) for name in names.split(",")}
        self._neighbours = scene.neighbours(host.namespace)
        self._rates = {name: RateLimiter(camera.rate) for name, camera in self.cameras.items()}
        self._outputs: dict[str, CameraOutput] = {}
        self._renderer: CameraRenderer | None = None
        self._snapshots, self._scene_stamp = SnapshotSynchronizer(), -1

    def start(self) -> str:
        """Open OpenGL. Returns a note if there is none, and then there are no cameras."""
        self._port = self.host.port(self.host.namespace, streams=["joints", "scene"])
        self._others = [self.host.port(name, streams=["joints"]) for name in self._neighbours]
        if (backend := gl.choose_backend()) is None:
            return f"cameras: off, because no OpenGL library works; {gl.HINT}"
        from ulna_sim.cameras.renderer import CameraRenderer

        cameras = list(self.cameras.values())
        self._renderer = CameraRenderer(self._robot, cameras, backend, self._neighbours.values())
        for name, camera in self.cameras.items():
            self._outputs[name] = self.host.camera(name, Intrinsics.pinhole(camera))
        return ""

    def update(self) -> None:
        """Render the newest snapshot, for each camera that is watched and due."""
        view = self._port.view
        for state in self._port.poll():
            self._snapshots.add_state(state.stamp, self._joints(state))
        if (stamp := view.scene_stamp) is not None and stamp != self._scene_stamp:
            self._scene_stamp = stamp
            self._snapshots.add_scene(stamp, view.scene)
        snapshot, now = self._snapshots.take(), self.host.clock.now()
        if snapshot:
            watched = (name for name, output in self._outputs.items() if output.watched)
            self._render([name for name in watched if self._rates[name].opens(now)], snapshot)

    def capture(self, name: str | None = None) -> None:
        """Render one camera, or all that are watched, from the port's newest state and scene."""
        view = self._port.view
        names = [
            n for n, output in self._outputs.items() if (n == name if name else output.watched)
        ]
        if view.state:
            self._render(names, Snapshot(view.state.stamp, self._joints(view.state), view.scene))

    def close(self) -> None:
        """Release OpenGL."""
        if self._renderer:
            self._renderer.close()

    def _joints(self, state: State) -> Array:
        others = (port.view.state for port in self._others)
        return np.concatenate([state.q, *(s.q if s else self._robot.home for s in others)])

    def _render(self, names: list[str], snapshot: Snapshot) -> None:
        if not (names and self._renderer):
            return
        self._renderer.arrange(snapshot.position, snapshot.boxes)
        for name in names:
            self._outputs[name].publish(snapshot.stamp, self._renderer.jpeg(self.cameras[name]))
