import numpy as np
import pytest

from ulna_client import Contact, Status
from ulna_client.status import Lifecycle
from ulna_core import load_robot
from ulna_core.geometry import Pose, rotation_from_rpy
from ulna_core.model import Model
from ulna_viz.handle import Handle
from ulna_viz.rviz.overlay import ERROR, FULL_ARROW, TARGET, Overlay
from ulna_viz.trail import Trail


def at(x, yaw=0.0):
    return Pose(np.array([x, 0.0, 0.0]), rotation_from_rpy((0, 0, yaw)))


def test_the_handle_stays_in_the_hand_and_then_returns_to_the_target():
    handle = Handle()
    assert handle.follow(at(0.1), now=0)
    assert not handle.follow(at(0.1), now=1)
    handle.drag(at(0.2), now=2)
    assert not handle.follow(at(0.1), now=2.1)
    assert handle.pose.position[0] == 0.2
    assert handle.follow(at(0.1), now=3)  # the drag was refused
    assert handle.pose.position[0] == 0.1


def test_the_handle_asks_for_an_orientation_only_once_it_is_turned():
    handle = Handle()
    handle.follow(at(0.1, yaw=0.3), now=0)
    for x in (0.11, 0.12):
        handle.drag(at(x, yaw=0.25), now=1)
    assert not handle.oriented
    handle.drag(at(0.12, yaw=0.5), now=1)
    handle.follow(at(0.12, yaw=0.5), now=2)
    assert handle.oriented
    handle.follow(at(0.3), now=3)
    assert not handle.oriented


def test_the_trail_fades_and_does_not_cross_a_reset():
    trail = Trail()
    for step in range(100):
        trail.add(np.array([step * 0.002, 0, 0]), now=step * 0.1)
    assert len(trail.points) in (60, 61)
    trail.add(np.array([0.0, 0.2, 0]), now=10)
    assert trail.points.tolist() == [[0, 0.2, 0]]


def test_the_overlay_shows_the_error_and_each_torque_along_its_axis():
    robot = load_robot("arm6")
    tcp = Model(robot).pose(robot.home).position
    effort, target = np.zeros(robot.dof), tcp + np.array([0, 0.03, 0.04])
    effort[robot.index("shoulder_pitch")] = -2.5
    drawn = Overlay(robot).shapes(robot.home, effort, tcp, target, 0)
    shapes = {(shape.group, shape.kind): shape for shape in drawn}
    assert shapes["error", "line"].points == pytest.approx(np.array([tcp, target]))
    assert shapes["error", "text"].text == "50.0mm"
    tail, head = shapes["torque", "arrow"].points
    assert head - tail == pytest.approx([0, -FULL_ARROW * 0.5**0.5, 0])


def test_a_calibrated_tool_that_is_on_target_shows_no_error():
    robot = load_robot("so101")
    tip = (Model(robot).pose(robot.home) @ at(0.05)).position
    shapes = Overlay(robot).shapes(robot.home, None, tip, tip, 0)
    assert [(shape.text, shape.rgb) for shape in shapes if shape.text] == [("0.0mm", TARGET)]


def test_a_fault_a_stop_and_a_near_contact_are_drawn():
    drawn = Overlay(load_robot("so101")).status_shapes
    assert drawn(Status(lifecycle=Lifecycle.ACTIVE)) == []
    assert [shape.text for shape in drawn(Status(lifecycle=Lifecycle.STOPPED))] == ["STOPPED"]
    (fault,) = drawn(Status(lifecycle=Lifecycle.FAULT_SILENT, fault="no reply"))
    assert (fault.text, fault.rgb) == ("FAULT\nno_reply", ERROR)
    contact = Contact(("wrist_link", "table"), 0.004, ((0.2, 0, 0.004), (0.2, 0, 0)))
    *balls, label = drawn(Status(lifecycle=Lifecycle.ACTIVE, contact=contact))
    assert [tuple(ball.points[0]) for ball in balls] == list(contact.points)
    assert label.text == "wrist_link\ntable\n4.0mm"
