"""The browser viewer, driven by the mouse in headless Chromium."""

import math
import re
import socket
import threading
import time
from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from sensor_msgs.msg import JointState

from browser import open_page, require_chromium
from processes import ULNA, wait_for
from ulna_client import Robot
from ulna_core import load_robot
from ulna_core.model import Model
from ulna_viz.viewer.remote import Remote
from ulna_viz.viewer.viewer import Viewer

WIDTH, HEIGHT, DISTANCE = 760, 400, 0.7
SCALE = HEIGHT / 2 / math.tan(math.radians(20)) / DISTANCE
"""Pixels a metre in the plane y = 0, seen from the side."""
PATIENCE = 180.0
"""Without a GPU, a busy machine takes seconds to draw a frame."""


def visit(page, url, look_at=(0, 0, 0)):
    x, y, z = look_at
    camera = f"initialCameraLookAt={x},{y},{z}&initialCameraPosition={x},{y - DISTANCE},{z}"
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{url}/?fixedDpr=0.25&{camera}")
    page.add_style_tag(content=".mantine-Notification-root { display: none }")


def drag_until(page, start, end, condition):
    """Hold the mouse at `end` until the condition is met. A grab before the first frame misses."""
    deadline = time.monotonic() + PATIENCE
    while True:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        try:
            return wait_for(condition, "the drag to act", timeout=15)
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        finally:
            page.mouse.up()
        page.reload()  # the miss has turned the camera
        page.add_style_tag(content=".mantine-Notification-root { display: none }")
        drawn(page)


def drawn(page):
    page.get_by_text("TCP error").first.wait_for()
    for _ in range(3):
        page.evaluate("new Promise(requestAnimationFrame)")


@pytest.mark.timeout(900)
def test_the_mouse_drags_the_target_tugs_a_link_and_sets_the_mode(ros):
    require_chromium()
    launch = ros.launch("sim", robot="arm6", viewer=True, natural_frequency=15)
    url, arm = f"http://127.0.0.1:{launch.given['viewer_port']}", ros.robot()
    assert f"viewer: {url}" in launch.output
    robot, home = load_robot("arm6"), arm.tcp
    with open_page(WIDTH, HEIGHT) as page:
        visit(page, url, look_at=home + np.array([-0.05, 0, 0.05]))
        drawn(page)
        canvas = page.locator("canvas[data-engine]").bounding_box()

        def pixel(point):
            right, _, up = SCALE * (point - home - (-0.05, 0, 0.05))
            return canvas["width"] / 2 + right, canvas["height"] / 2 - up

        x, y = pixel(Model(robot).pose(robot.home, "forearm_link").position)
        drag_until(page, (x, y), (x, y - 60), lambda: arm.tcp[2] > home[2] + 0.001)
        arm.wait_for_tcp(home, 0.001)

        x, y = pixel(home + np.array([0.06, 0, 0]))  # on the arrow for x
        drag_until(page, (x, y), (x - 0.04 * SCALE, y), lambda: arm.tcp[0] < home[0] - 0.01)
        arm.wait_for_tcp(home - (0.04, 0, 0), 0.004)

        page.locator("input[value=task_pd_compensated]").first.click()
        page.get_by_role("option", name="joint_pd_raw").click()
        arm.wait_for_status(mode="joint_pd_raw")
        page.locator("input[value='15']:not([type=hidden])").focus()
        page.keyboard.type("30\n")
        arm.wait_for_status(natural_frequency="30")
        page.get_by_role("button", name="Stop").click()
        arm.wait_for_status(state="stopped")
        page.get_by_role("button", name="Home").click()
        page.get_by_text("the robot is stopped; call `enable`").wait_for()
        assert page.errors == []
        assert all(address.startswith((url, "blob:", "data:")) for address in page.requested)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


class Running(Viewer):
    """In this process, so that what it shows can be read without a browser."""

    def __init__(self, client):
        super().__init__(client, 0, "--port")
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def _run(self):
        while not self._done.wait(0.1):
            self.update()

    def close(self):
        self._done.set()
        self._thread.join()
        super().close()

    def page(self):
        """The kinds of message that a browser would get on joining now, and the panel's text."""
        buffer = self.server._websock_server._broadcast_buffer
        with buffer.buffer_lock:
            sent = list(buffer.message_from_id.values())
        texts = [getattr(message, "updates", {}).get("content", "") for message in sent]
        return " ".join([*texts, *(type(message).__name__ for message in sent)])


def test_it_follows_an_outage_from_two_simulations_to_read_only_hardware(ros, tmp_path):
    (tmp_path / "robot.yaml").write_text(f"urdf: {load_robot('arm6').urdf.path}")  # no TCP
    launch = ros.launch("sim", robot=tmp_path / "robot.yaml", namespace="left,right")
    port = launch.given["port"]
    with (
        Robot(f"ws://127.0.0.1:{port}", 30, wait=None) as client,
        closing(Running(client)) as viewer,
    ):
        wait_for(lambda: len(viewer.views) == 2 and all(v.stage.poses for v in viewer.views))
        left, right = (view.stage for view in viewer.views)
        assert left.base.position[1] > right.base.position[1]
        wait_for(lambda: "simulated" in viewer.page())
        assert "GuiSliderMessage" in viewer.page()
        assert "TransformControlsMessage" not in viewer.page()

        assert launch.stop() == 0
        wait_for(lambda: "no data" in viewer.page() and left.meshes[0].opacity == 0.25)

        arm = load_robot("so101")
        plant = ros.node.create_publisher(JointState, "/robot_joint_states", 1)
        still = JointState(name=arm.names, position=arm.home.tolist())
        ros.node.create_timer(0.05, lambda: plant.publish(still))
        ros.launch("hardware", hardware_type="topic", port=port)
        wait_for(lambda: "hardware, read-only" in viewer.page())
        assert not re.search("Gui(Slider|Button|Dropdown)|TransformControlsMessage", viewer.page())
        remote = Remote(client, 0)
        remote.send("stop")
        assert remote.notice == "the viewer does not command real hardware"


def test_ulna_view_serves_a_page_or_names_what_is_wrong(ros):
    url = f"ws://127.0.0.1:{ros.launch('sim').given['port']}"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = ros.start(*ULNA, "view", "--url", url, "--port", taken.getsockname()[1])
        served = ros.start(*ULNA, "view", "--url", url, "--port", 0)
        assert refused.wait() == 1
    assert re.fullmatch(r"ulna: the viewer cannot use port \d+: .* --port\n", refused.output)
    served.wait_for_output("viewer: http://127.0.0.1:")
    assert served.stop() == 130
    assert "Traceback" not in served.output
