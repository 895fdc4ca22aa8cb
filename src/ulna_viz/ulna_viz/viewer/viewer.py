"""The page: every robot behind one gateway."""

from contextlib import nullcontext

import numpy as np

from ulna_client import Robot
from ulna_client.errors import ClientError
from ulna_client.records import Description
from ulna_core.errors import MissingExtra
from ulna_core.geometry import Pose

try:
    import viser

    from ulna_viz.viewer import look, readout
    from ulna_viz.viewer.figure import Figure
    from ulna_viz.viewer.robot_panel import RobotPanel
    from ulna_viz.viewer.server import LocalServer
    from ulna_viz.viewer.stage import Stage
except ModuleNotFoundError as error:
    if error.name != "viser":
        raise
    raise MissingExtra("the browser viewer", "viewer") from None

RATE = 30
"""Hz at which `update` should be called."""
PLOT_EVERY = 6
"""Each message makes the browser draw the whole scene again, so plots go out at 5 Hz."""
APART = 0.85
"""m between robots that would otherwise stand in one place. A simulated table is 0.8 m wide."""


class Viewer:
    """It follows the client through outages, and builds the page anew if the robots change."""

    def __init__(self, client: Robot, port: int, port_option: str, only: int | None = None) -> None:
        self._client, self._only = client, only
        client.timeout = 0  # what is not there yet is shown as missing, not waited for
        self.server = server = LocalServer(port, port_option)
        self.sun = look.light(server.scene)
        self.views: list[RobotPanel] = []
        self._described: list[Description] = []
        self._updates = 0
        self._clear_panel()
        self._waiting = server.gui.add_html("")

    def update(self) -> None:
        """Act on the page's events, and show the newest state."""
        try:
            described = [d for d in self._client.describe() if self._only in (None, d.index)]
        except ClientError as error:
            described = self._described
            if not described:
                self._waiting.content = readout.no_data(str(error))
        if described and described != self._described:
            self._build(described)
        self._updates += 1
        browsers = self.server.get_clients().keys()
        with self.server.atomic():
            for view in self.views:
                view.update(browsers, with_plots=self._updates % PLOT_EVERY == 0)

    def close(self) -> None:
        """Stop the page's server. The client stays open."""
        self.server.stop()

    def _stop(self) -> None:
        for view in self.views:
            view.stop()

    def _clear_panel(self) -> None:
        self.server.gui.reset()
        self.server.gui.configure_theme(
            control_width="large",
            show_logo=False,
            show_share_button=False,
            brand_color=look.ACCENT,
        )
        self.server.gui.main_panel.dock_right()

    def _build(self, described: list[Description]) -> None:
        gui, scene = self.server.gui, self.server.scene
        for view in self.views:
            view.stage.remove()
        self._clear_panel()
        self.views, self._described, outlines = [], described, []
        if any(description.simulated for description in described):  # first, so nothing shifts it
            stop = gui.add_button("Stop", color="red", icon=viser.Icon.HAND_STOP)
            stop.on_click(lambda _: self._stop())
        tabs = gui.add_tab_group() if len(described) > 1 else None
        for description, base in zip(described, bases(described), strict=True):
            figure = Figure(description.urdf, description.name)
            stage = Stage(scene, description, figure, base)
            points = figure.points(
                dict(zip(description.joint_names, description.home, strict=True))
            )
            outlines.append(points @ base.rotation.T + base.position)
            if tabs:
                above = (0, 0, points[:, 2].max() + 0.06)
                scene.add_label(f"{stage.path}/name", description.namespace, position=above)
            with tabs.add_tab(description.namespace) if tabs else nullcontext():
                self.views.append(RobotPanel(gui, stage, self._client, description))
        shadows = gui.add_checkbox("Shadows", self.sun.cast_shadow)
        shadows.on_update(lambda _: setattr(self.sun, "cast_shadow", shadows.value))
        look.frame(self.server, np.vstack(outlines))


def bases(described: list[Description]) -> list[Pose]:
    """Where each base is drawn: at its `base_pose`, but side by side if two share a place."""
    poses = [look.pose_of(d.base_position, d.base_quaternion) for d in described]
    if len({d.base_position for d in described}) == len(described):
        return poses
    shifts = APART * ((len(poses) - 1) / 2 - np.arange(len(poses)))
    return [Pose(np.array([0, y, 0])) @ pose for y, pose in zip(shifts, poses, strict=True)]
