"""The real page in Chromium, with iwer as a Quest 3. Screenshots are left in each `tmp_path`."""

import io

import numpy as np
import pytest

pytest.importorskip("rclpy")

from PIL import Image

from browser import missing
from headsets import page_headset, require_iwer
from pilot import Pilot
from processes import wait_for


def look(page, path, size=(960, 720)):
    """A screenshot, as an array of red, green and blue."""
    before = page.viewport_size
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.evaluate(
        "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"
    )
    picture = Image.open(io.BytesIO(page.screenshot(path=path))).convert("RGB")
    page.set_viewport_size(before)
    return np.moveaxis(np.asarray(picture, dtype=int), 2, 0)


def test_a_quest_picks_up_the_cube_feels_the_grasp_and_sees_the_camera(ros, tmp_path):
    require_iwer()
    launch = ros.launch("sim", scene="cube", teleop=True, cameras=True)
    if "cameras: off" in launch.output:
        missing("OpenGL", "apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")
    port, arm = launch.given["teleop_port"], ros.robot()
    with page_headset(port) as quest:
        pilot = Pilot(ros, quest, arm)
        resting = pilot.where("cube")
        pilot.pick_cube()
        wait_for(lambda: pilot.where("cube")[2] > resting[2] + 0.04, "the cube to be lifted")
        pilot.feel(0.8)
        assert quest.pulse["left"] == 0

        def sees_the_cube():
            red, green, _ = look(quest.page, tmp_path / "vr.png")
            return ((red > 2 * green + 20)[:, 480:]).sum() > 200  # the wrist camera is on the right

        wait_for(sees_the_cube, "the red cube on the wrist camera's panel")
        assert quest.page.errors == []
        assert all(url.startswith(f"http://127.0.0.1:{port}/") for url in quest.page.requested)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output
