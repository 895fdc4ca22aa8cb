"""The real page in Chromium, with iwer as a Quest 3. Screenshots are left in each `tmp_path`."""

import io

import numpy as np
import pytest

pytest.importorskip("rclpy")

from PIL import Image
from rcl_interfaces.srv import GetParameters

from browser import missing, open_page, require_chromium
from headsets import page_headset, require_iwer
from pilot import Pilot
from processes import wait_for
from ulna_core import load_robot
from ulna_gateway import credentials
from ulna_teleop.profile import Profile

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
    if "cameras: off" in launch.output:
        missing("OpenGL", "apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")
    port, arm = launch.given["teleop_port"], ros.robot()
    with page_headset(port) as quest:
        pilot = Pilot(ros, quest, arm)
        resting = pilot.where("cube")

        def red(name):
            """On the wrist camera's panel, and on the status panel below it."""
            pixels = red_pixels(quest.screenshot(tmp_path / name))
            return pixels[:390, 480:].sum(), pixels[400:].sum()

        pilot.start_episode()
        pilot.pick_cube()
        wait_for(lambda: pilot.where("cube")[2] > resting[2] + 0.04, "the cube to be lifted")
        pilot.feel(0.8)
        assert quest.pulse["left"] == 0
        wait_for(lambda: min(red("recording.png")) > 100, "the cube and the recording sign")
        pilot.keep_episode()
        wait_for(lambda: red("kept.png")[1] == 0, "the recording sign to go")
        assert pilot.episode["kept"] == "1"
        assert quest.page.errors == []
        assert all(url.startswith(f"http://127.0.0.1:{port}/") for url in quest.page.requested)
    assert launch.stop() == 0
    assert "Traceback" not in launch.output


def test_in_passthrough_over_tls_each_loss_holds_until_a_new_squeeze(ros, tmp_path):
    require_iwer()
    certificate = credentials.kept_certificate({"127.0.0.1"})
    launch = ros.launch("sim", teleop=True, certificate=certificate)
    url, arm = f"https://127.0.0.1:{launch.given['teleop_port']}/", ros.robot()
    with page_headset(None, url, "enter-ar", ignore_https_errors=True) as quest:
        pilot, page, hand = Pilot(ros, quest, arm), quest.page, quest.hands["right"]

        def out_of_view():
            for hand.estimated in (True, False):
                quest.press("right")

        def script(*lines):
            for line in lines:
                page.evaluate(line)
                quest.press("right")

        def connected(value):
            return f"quest.controllers.right.connected = {value}"

        def visibility(state):
            return f"quest.updateVisibilityState('{state}')"

        def holds_for(reason, fault):
            """A starved machine may cause a hold of its own first."""
            pilot.squeeze()
            fault()
            wait_for(lambda: pilot.clutch == "holding", "a hold")
            return reason in pilot.text

        for case in (
            ("out of the headset's view", out_of_view),
            ("tracking was lost", lambda: script(connected("false"), connected("true"))),
            ("hidden", lambda: script(visibility("hidden"), visibility("visible"))),
            ("hidden", lambda: script(visibility("visible-blurred"), visibility("visible"))),
            ("recentred", lambda: script("quest.recenter()")),
        ):
            wait_for(lambda case=case: holds_for(*case), case[0])
            arm.wait_for_status(owner="teleop", holding="true")
            quest.press("right")
            assert pilot.clutch == "holding"
        page.evaluate("quest.stereoEnabled = true")
        quest.screenshot(tmp_path / "holding.png", (1280, 600))
        page.evaluate("quest.stereoEnabled = false")

        pilot.squeeze()
        launch.child("teleop_node").kill()  # the launch starts it again, and the page reconnects
        wait_for(lambda: quest.sync() or pilot.clutch == "free", "the new node")
        arm.wait_for_status(owner="teleop", holding="true")
        pilot.steer((0.3, 0.0, 0.11))
        pilot.let_go()
        arm.wait_for_status(owner="")
        assert page.errors == []


def test_without_a_headset_mouse_keyboard_and_sliders_work(ros, tmp_path):
    require_chromium()
    launch = ros.launch("sim", teleop=True, namespace="desk")
    arm = ros.robot("desk")
    with open_page(1100, 900) as page:
        page.goto(f"http://127.0.0.1:{launch.given['teleop_port']}/")
        page.get_by_text("No headset found").wait_for()
        assert page.is_disabled("#enter-vr")

        def parameter(name):
            answer = ros.call("/desk/teleop/get_parameters", GetParameters, names=[name])
            return answer.values[0].double_value

        page.fill("[name=translation_gain]", "2")
        wait_for(lambda: parameter("translation_gain") == 2)
        assert ros.set_parameter("/desk/teleop", "arm_speed", 2.5).successful
        assert "0.1 to 10" in ros.set_parameter("/desk/teleop", "arm_speed", 99.0).reason
        page.wait_for_function("document.querySelector('[name=arm_speed]').value === '2.5'")

        def drag_left():
            page.hover("#pad")
            box = page.locator("#pad").bounding_box()
            page.mouse.down()
            page.mouse.move(box["x"] + box["width"] / 2 - 30, box["y"] + box["height"] / 2, steps=8)
            page.mouse.up()
            return arm.tcp[1] > 0.02

        def tap(key):
            page.keyboard.down("Space")
            page.keyboard.press(key, delay=150)
            page.keyboard.up("Space")
            page.evaluate("new Promise(requestAnimationFrame)")

        page.click("#use-desktop")
        wait_for(drag_left, "the arm to go left")
        wait_for(lambda: tap("r") or arm.tcp[2] > 0.12, "the arm to rise")
        wait_for(lambda: tap("c") or arm.position["gripper"] < 0.3, "the gripper to close")
        page.screenshot(path=tmp_path / "desktop.png")
        page.click("#stop")
        page.get_by_text("Cannot move: the robot is stopped").wait_for()
        page.click("#enable")
        arm.wait_for_status(state="active", owner="")
        assert page.errors == []
    assert launch.stop() == 0
    saved = Profile(load_robot("so101")).settings
    assert (saved.translation_gain, saved.arm_speed) == (2, 2.5)
