"""What the viewer would show, read without a browser."""

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("viser")

import trimesh

import ulna
from ulna_client import Box, Contact
from ulna_viz.viewer import readout
from ulna_viz.viewer.stage import triangles
from ulna_viz.viewer.viewer import Viewer


class PD(ulna.Controller):
    kp = ulna.Parameter(20, 0, 60, "N m/rad")
    goal = None

    def set_target(self, target):
        self.goal = target.position

    def update(self, state, reference, dt):
        goal = self.robot.home if self.goal is None else self.goal
        return ulna.JointCommand(effort=self.kp * (goal - state.position) / (self.kp != 13))


def page(viewer):
    """What a browser would be sent on joining now."""
    viewer.update()
    buffer = viewer.server._websock_server._broadcast_buffer
    with buffer.buffer_lock:
        return " ".join(map(repr, buffer.message_from_id.values()))


def test_a_controller_gets_sliders_a_measured_step_and_its_error_shown():
    with ulna.simulate(controller=PD) as robot, closing(Viewer(robot, 0, "")) as viewer:
        robot.move_to(robot.description().home)
        for frame in range(60):
            if frame == 20:
                robot.move_to({"shoulder_pan": 0.3})
            robot.sleep(1 / 30)
            viewer.update()
        shown = page(viewer)
        assert "kp, N m/rad" in shown
        assert all(word in shown for word in ("rise time 0.", "overshoot", "steady error"))
        robot.set_parameter("kp", 13)
        with np.errstate(all="raise"):
            robot.sleep(0.1)
        assert re.search(r"divide by zero.* \(test_viewer_panel.py:\d+\)", page(viewer))


@pytest.mark.parametrize(
    ("shape", "share"),
    [("box", 1), ("cylinder", np.pi / 4), ("sphere", np.pi / 6), ("mesh", 1 / 3)],
)
def test_each_shape_fills_its_size(shape, share, tmp_path):
    pyramid = trimesh.creation.cone(0.5**0.5, 1, sections=4)
    pyramid.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 4, (0, 0, 1)))
    pyramid.apply_translation((0, 0, -0.5)).export(tmp_path / "pyramid.stl")
    size, file = (0.02, 0.02, 0.05), str(tmp_path / "pyramid.stl")
    box = Box("thing", (0, 0, 0), (0, 0, 0, 1), size, (1, 0, 0, 1), shape, file)
    mesh = trimesh.Trimesh(*triangles(box))
    assert mesh.extents == pytest.approx(size, rel=0.01)
    assert mesh.volume == pytest.approx(share * np.prod(size), rel=0.02)


def test_a_pause_a_near_contact_and_temperatures_are_shown():
    with ulna.simulate() as robot, closing(Viewer(robot, 0, "")) as viewer:
        viewer.update()
        description, state, stage = robot.description(), robot.state(), viewer.views[0].stage
        contact = Contact(("<jaw>", "table"), 0.004, ((0.2, 0, 0.004), (0.2, 0, 0)))
        heat = {"temperature": "31,32,33,34,35,66"}
        status = replace(state.status, contact=contact, real_time_factor=0.0, details=heat)
        state = replace(state, status=status)

        banner = readout.status(description, state, [])
        assert ">paused<" in banner and "&lt;jaw&gt; is 4 mm from table" in banner
        stage.show(state, ())
        assert [(ball.visible, ball.position[2]) for ball in stage._near] == [
            (True, 0.004),
            (True, 0),
        ]
        readout.JointTable(viewer.server.gui, description).show(state)
        assert "66 °C" in (shown := page(viewer)) and "0.500 rad" in shown
        assert not any(ball.visible for ball in stage._near)
