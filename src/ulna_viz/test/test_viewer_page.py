"""The viewer in a real browser, on a stepped simulation."""

import math

import numpy as np
import pytest

pytest.importorskip("viser")

import ulna
from browser import open_page, require_chromium
from processes import wait_for
from ulna_viz.viewer.viewer import Viewer

WIDTH, HEIGHT, DISTANCE = 760, 480, 0.7
SCALE = HEIGHT / 2 / math.tan(math.radians(20)) / DISTANCE
"""Pixels a metre in the plane y = 0, seen from the side."""
PATIENCE = 180
NO_PIXELS = """
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
  WebGL2RenderingContext.prototype[name] = () => {};
}"""
"""Without a GPU each frame takes seconds, and finding what the pointer is over needs no pixels."""


class Bench:
    """Nothing moves, and the page is told nothing, but in `until`. `sent` lists its commands."""

    def __init__(self, robot, page):
        self.robot, self.page, self.sent = robot, page, []
        send = robot.send
        robot.send = lambda command: (self.sent.append(command), send(command))[1]
        self.viewer = Viewer(robot, 0, "--port")

    def until(self, condition, what="", timeout=PATIENCE):
        def step():
            self.viewer.update()
            self.page.evaluate("new Promise(requestAnimationFrame)")
            return condition()

        return wait_for(step, what, timeout)

    def shows(self, text):
        self.until(self.page.get_by_text(text).count, text)

    def box(self, label):
        row = self.page.get_by_text(label, exact=True).last.locator(
            "xpath=ancestor::div[.//input][1]"
        )
        return row.locator(".mantine-NumberInput-input")

    def enter(self, label, text):
        self.until(lambda: self.box(label).count() and self.box(label).is_enabled(), label)
        self.box(label).focus()
        for key in text:
            self.page.keyboard.type(key)
            self.viewer.update()
        self.page.keyboard.press("Enter")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).dispatch_event("click")


@pytest.mark.timeout(900)
def test_each_input_does_what_was_meant_and_the_page_comes_back():
    require_chromium()
    with ulna.simulate() as robot, open_page(WIDTH, HEIGHT) as page:
        bench, (x, y, z) = Bench(robot, page), robot.state().tcp
        sent = bench.sent
        try:
            page.add_init_script(NO_PIXELS)
            page.set_default_timeout(PATIENCE * 1000)
            camera = f"initialCameraLookAt={x},{y},{z}&initialCameraPosition={x},{y - DISTANCE},{z}"
            page.goto(f"{bench.viewer.server.url}/?fixedDpr=0.25&{camera}")
            bench.shows("TCP error")
            page.add_style_tag(content=".mantine-Notification-root { display: none }")
            assert page.title() == "Ulna"

            # The arrow for z starts inside the gripper, whose skin is nearer to the camera.
            canvas = page.locator("canvas[data-engine]").bounding_box()
            frames = iter(range(6))
            bench.until(lambda: next(frames) == 5)
            across, down = canvas["width"] / 2, canvas["height"] / 2
            page.mouse.move(across, down - 0.008 * SCALE)
            page.mouse.down()
            page.mouse.move(across, down - 0.048 * SCALE, steps=3)
            bench.until(lambda: sent and (sent[-1].op != "tcp" or sent[-1].position[2] > z + 0.03))
            page.mouse.up()
            assert {command.op for command in sent} == {"tcp"}

            # A number is sent once, when it is entered, and one out of range is not sent at all.
            robot.set_mode("joint_pd_compensated")
            bench.enter("shoulder_pan", "25")
            bench.shows("shoulder_pan must be from")
            bench.enter("ωn, rad/s", "500")
            bench.shows("must be from 5 to 100, not 500")
            bench.enter("shoulder_pan", "-0.5")
            bench.until(lambda: sent[-1].op == "joints")
            typed = [command.joints for command in sent if command.op in ("joints", "gains")]
            assert typed == [{"shoulder_pan": -0.5}]

            # Stop keeps its place through a notice and a scroll, and Reset does not undo it.
            stop = page.get_by_role("button", name="Stop")
            place = stop.bounding_box()
            bench.press("Stop")
            bench.shows("stopped")
            bench.press("Reset")
            bench.shows("a reset would move the stopped arm")
            assert robot.status().resets == 0 and stop.bounding_box() == place
            bench.box("gripper").evaluate("box => box.scrollIntoView()")
            assert stop.bounding_box()["y"] == pytest.approx(place["y"], abs=12)

            bench.press("Enable")
            bench.until(lambda: robot.status().can_command)
            bench.press("Show sag")
            bench.until(lambda: robot.status().mode == "joint_pd_raw")
            robot.sleep(2)
            assert np.isfinite(sag := robot.state().tcp_error) and sag > 0.02

            # On a narrow screen the panel is under the view, and as wide.
            def stacked():
                view, button = page.locator("canvas[data-engine]"), stop.bounding_box()
                view = view.bounding_box()
                below = view and button and view["y"] + view["height"] < button["y"]
                return below and button["width"] > 340

            page.set_viewport_size({"width": 390, "height": 740})
            bench.until(stacked, "the panel to be under the view")

            # Without the focus, and after more failed tries than a browser likes.
            port = bench.viewer.server.get_port()
            page.evaluate("document.hasFocus = () => false")
            bench.viewer.close()
            tries = len(page.requested)
            wait_for(lambda: page.wait_for_timeout(200) or len(page.requested) > tries + 2)
            robot.stop()
            bench.viewer = Viewer(robot, port, "--port")
            bench.shows("stopped")
            assert page.errors == []
        finally:
            bench.viewer.close()
