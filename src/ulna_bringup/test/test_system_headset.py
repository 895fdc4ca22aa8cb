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

SMALL_CAMERAS = """
extends: so101
cameras:
  wrist: {width: 240, height: 180, rate: 5}
  overhead: {width: 240, height: 180, rate: 5}
"""


def red_pixels(png):
    """Of a screenshot: the cube, or the words that say that it is recording."""
    red, green, _ = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int).T
    return (red > 2 * green + 20).T


def test_a_quest_picks_up_the_cube_feels_the_grasp_and_sees_the_camera(ros, tmp_path):
    require_iwer()
    (robot := tmp_path / "robot.yaml").write_text(SMALL_CAMERAS)
    launch = ros.launch(
        "sim", robot=robot, scene="cube", teleop=True, cameras=True, record=tmp_path / "bag"
    )
    assert "Traceback" not in launch.output  # a node that crashed is restarted, and gets ready
    if "cameras: off" in launch.output:
        missing("OpenGL", "apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")
    port, arm = launch.given["teleop_port"], ros.robot()

    def relaying():
        readers = ros.node.get_subscriptions_info_by_topic("/wrist_camera/image_raw/compressed")
        return any(reader.node_name == "teleop" for reader in readers)

    with page_headset(port) as quest:
        pilot = Pilot(ros, quest, arm)
        resting = pilot.where("cube")

        def red(name):
            """On the wrist camera's panel, and on the status panel below it."""
            pixels = red_pixels(quest.screenshot(tmp_path / name))
            return pixels[:390, 480:].sum(), pixels[400:480].sum()

        pilot.start_episode()
        pilot.pick_cube()
        wait_for(lambda: pilot.where("cube")[2] > resting[2] + 0.04, "the cube to be lifted")
        pilot.feel(0.8)
        assert quest.pulse["left"] == 0
        wait_for(lambda: min(red("recording.png")) > 100, "the cube and the recording sign")
        pilot.keep_episode()
        wait_for(lambda: red("kept.png")[1] == 0, "the recording sign to go")
        assert pilot.episode["kept"] == "1"
        wait_for(lambda: quest.tap("left", "upper") or "stopped" in pilot.text, "Y to stop it")
        quest.point_and_press("Enable")
        arm.wait_for_status(state="active")
        wait_for(relaying, "the camera's reader")
        assert quest.page.errors == []
        origin = f"http://127.0.0.1:{port}/"
        assert [url for url in quest.page.requested if not url.startswith(origin)] == []
    wait_for(lambda: not relaying(), "the camera to be left alone")
    assert launch.stop() == 0
    assert "Traceback" not in launch.output
