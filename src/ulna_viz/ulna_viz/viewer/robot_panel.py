"""One robot's share of the page."""

from collections.abc import Collection
from typing import Protocol

import viser

from ulna_client import Robot
from ulna_client.errors import ClientError
from ulna_client.records import Description, State
from ulna_viz.viewer import readout
from ulna_viz.viewer.controls import (
    GainControls,
    JointControls,
    ModeControls,
    ParameterControls,
    SagButton,
)
from ulna_viz.viewer.dragging import TargetGizmo, Tug
from ulna_viz.viewer.plots import Plots
from ulna_viz.viewer.remote import Remote
from ulna_viz.viewer.stage import Stage


class _Control(Protocol):
    def show(self, state: State | None) -> None: ...


class RobotPanel:
    """For real hardware no input is made at all, so there is none that a page could set."""

    def __init__(
        self, gui: viser.GuiApi, stage: Stage, client: Robot, description: Description
    ) -> None:
        self.stage, self._client, self._description = stage, client, description
        self._remote = remote = Remote(client, description.index)
        self._banner = gui.add_html("")
        self._controls: list[_Control] = []
        self._draggers: list[TargetGizmo | Tug] = []
        if description.simulated:
            self._controls.append(ModeControls(gui, description, remote))
            if description.command_interface == "effort":
                self._controls.append(GainControls(gui, remote))
            self._controls += [SagButton(gui, description, remote), ParameterControls(gui, remote)]
        else:
            self._controls.append(readout.JointTable(gui, description))
        self._plots = Plots(gui, description)
        if description.simulated:
            with gui.add_folder("Joints"):
                self._controls.append(JointControls(gui, description, remote))
            self._draggers.append(Tug(stage, remote))
            if description.tcp:
                self._draggers.append(TargetGizmo(stage, remote))
        plain = "some meshes are not on this machine, so plainer shapes stand in"
        self._remark = plain if stage.figure.plain_links else ""

    def stop(self) -> None:
        """Stop a simulated robot at once. Any thread may call it."""
        if self._description.simulated:
            self._remote.send("stop")

    def update(self, browsers: Collection[int], with_plots: bool) -> None:
        """Act on the page's events, and show the newest state. `browsers` are those connected."""
        state, problem = self._state()
        self._remote.run_events()
        for dragger in self._draggers:
            dragger.update(state, browsers)
        for control in self._controls:
            control.show(state)
        self._plots.add(state)
        if state is None:
            self.stage.fade()
            self._banner.content = readout.no_data(problem)
        else:
            self.stage.show(state, self._client.scene(self._description.index))
            remarks = [self._remote.notice, self._remark]
            self._banner.content = readout.status(self._description, state, remarks)
        if with_plots:
            self._plots.draw()

    def _state(self) -> tuple[State | None, str]:
        index = self._description.index
        try:
            if self._client.description(index) != self._description:
                return None, "the robot has changed"
            return self._client.state(index), ""
        except ClientError as error:
            return None, str(error)
