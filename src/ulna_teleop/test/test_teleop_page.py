"""The real page and server, without ROS. Screenshots are left in each `tmp_path`."""

import asyncio
import io
import threading
import time

from PIL import Image

from browser import open_page, require_chromium
from headsets import page_headset, require_iwer
from operators import GAMEPAD, Finger, Thumbs
from processes import wait_for
from stepped_port import SteppedPort
from ulna_client import Episode
from ulna_control.stepped import SteppedRobot
from ulna_gateway import credentials
from ulna_gateway.access import Access
from ulna_teleop.arbiter import OperatorArbiter
from ulna_teleop.arm import Arm
from ulna_teleop.profile import Profile
from ulna_teleop.server import TeleopServer
from ulna_teleop.session import TeleopSession
from ulna_teleop.video import Video

SLOW_LINK = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) { setTimeout(() => send.call(this, text), 100); };
"""
QUICK_STEPS = """async () => {
  const slider = document.querySelector("[name=translation_gain]");
  for (let step = 0; step < 10; step++) {
    slider.stepUp();
    slider.dispatchEvent(new Event("input"));
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
}"""


class Served:
    """A server in a thread. Its simulation stands still, so tests look at the command."""

    def __init__(self, access):
        self.sim = SteppedRobot.simulated()
        self.arm, self.profile = (
            Arm(self.sim.robot, SteppedPort(self.sim, "")),
            Profile(self.sim.robot),
        )
        self.arbiter = OperatorArbiter(
            TeleopSession([self.arm], self.profile), self.profile.choose, lambda _: None
        )
        self.port, self.cut, self._access, self._done = None, False, access, False
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),))

    def __enter__(self):
        self._thread.start()
        wait_for(lambda: self.port)
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._done = True
        self._thread.join()

    async def _serve(self):
        Image.new("RGB", (64, 48), "green").save(jpeg := io.BytesIO(), "JPEG")
        video = Video()
        server = TeleopServer(self._access, self.arbiter, video)
        async with await server.listen(0) as listening:
            self.port = listening.sockets[0].getsockname()[1]
            while not self._done:
                if self.cut:
                    for socket in listening.connections:
                        socket.transport.abort()
                    self.cut = False
                self.arbiter.tick(time.monotonic())
                video.offer("side", jpeg.getvalue())
                server.tell_status()
                await asyncio.sleep(0.05)


def test_in_passthrough_over_tls_each_loss_holds_until_a_new_squeeze(tmp_path):
    require_iwer()
    certificate = str(credentials.kept_certificate({"127.0.0.1"}))
    access = Access(public_url="https://arm.example", certificate=certificate)
    with Served(access) as served:
        origin, arm = f"https://127.0.0.1:{served.port}/", served.arm
        link = f"{origin}#token={access.token}"
        with page_headset(None, link, "enter-ar", ignore_https_errors=True) as quest:
            page, hand = quest.page, quest.hands["right"]

            def squeeze():
                quest.press("right", grip=0)
                quest.press("right", grip=1)
                quest.press("right")
                return arm.clutch == "following"

            def out_of_view():
                for hand.estimated in (True, False):
                    quest.press("right")

            def script(line, *values):
                for value in values:
                    page.evaluate(line.format(value))
                    quest.press("right")

            def cut():
                served.cut = True
                wait_for(lambda: not served.cut)
                quest.press("right")

            visibility = "quest.updateVisibilityState('{}')"
            for reason, *fault in (
                ("out of the headset's view", out_of_view),
                ("was lost", script, "quest.controllers.right.connected = {}", "false", "true"),
                ("hidden", script, visibility, "hidden", "visible"),
                ("hidden", script, visibility, "visible-blurred", "visible"),
                ("connection closed", cut),
                ("recentred", script, "quest.recenter({})", ""),
            ):

                def holds(reason=reason, fault=fault):
                    """A starved machine may cause a hold of its own first."""
                    wait_for(squeeze, "the arm to follow")
                    fault[0](*fault[1:])
                    return arm.clutch == "holding" and reason in arm.reason

                wait_for(holds, reason, 180)
                quest.press("right")
                assert (arm.clutch, served.sim.manager.owner) == ("holding", "teleop")
            page.evaluate("quest.stereoEnabled = true")
            quest.screenshot(tmp_path / "holding.png", (1280, 600))
            assert page.errors == []
            assert [url for url in page.requested if not url.startswith(origin)] == []

            page.goto(origin)
            page.get_by_text("Refused: a token is needed").wait_for()


def test_the_page_fits_keeps_still_and_changes_only_what_was_meant(tmp_path):
    require_chromium()
    with Served(Access()) as served, open_page(1366, 768, has_touch=True) as page:
        page.add_init_script(SLOW_LINK + GAMEPAD)
        page.goto(f"http://127.0.0.1:{served.port}/")
        page.get_by_text("No headset found").wait_for()
        page.locator("#picture canvas[width='64']").wait_for()
        profile, calls = served.profile, served.arm.port.calls

        def on_screen(*selectors):
            size = page.viewport_size
            boxes = [page.locator(selector).bounding_box() for selector in selectors]
            return all(
                0 <= box[start] <= size[extent] - box[extent]
                for box in boxes
                for start, extent in (("x", "width"), ("y", "height"))
            )

        assert on_screen("#pad", "#wrist", "#status", "#episode", "#help")
        page.screenshot(path=tmp_path / "1366.png")

        # Driving keys press no button and move no slider, wherever the focus is. Esc stops.
        page.click("#enable")
        page.keyboard.press("Space")
        page.focus("[name=arm_speed]")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Escape")
        wait_for(lambda: "stop" in calls)
        assert calls == ["enable", "stop"] and profile.settings == profile.defaults
        page.mouse.wheel(0, 2000)
        assert on_screen("#stop")

        # A gamepad that cannot drive says why, and in another window it can still stop the arm.
        thumbs = Thumbs(page)
        page.evaluate("void (document.hasFocus = () => false)")
        page.get_by_text("Click this page").wait_for()
        thumbs.do("enable")
        thumbs.do("stop")
        wait_for(lambda: calls.count("stop") == 2)
        assert calls.count("enable") == 1
        page.evaluate("pad0.mapping = ''")
        page.get_by_text("does not know this gamepad").wait_for()

        # No step is lost on a slow link, and a default can be had back.
        page.evaluate(QUICK_STEPS)
        wait_for(lambda: profile.settings.translation_gain == 1.5)
        page.get_by_role("button", name="default 1", exact=True).first.click()
        wait_for(lambda: profile.settings.translation_gain == 1)
        profile.choose("arm_speed", 2.5)
        page.get_by_text("2.5 rad/s").wait_for()

        for width, height in ((667, 360), (390, 740)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=tmp_path / f"{width}.png")
            assert on_screen("#pad", "#wrist", "#status", "#episode", "#task")
        pad = page.locator("#pad").bounding_box()
        served.arbiter.session.notify("a long notice " * 30)
        page.get_by_text("a long notice").wait_for()
        assert page.locator("#pad").bounding_box() == pad

        # A swipe that starts on a slider scrolls, and one along it slides.
        finger, slider = Finger(page), page.locator("[name=arm_speed]")
        slider.evaluate("slider => slider.scrollIntoView({block: 'center'})")
        scrolled = page.evaluate("scrollY")
        finger.drag("[name=arm_speed]", 0, 120, across=0.9)
        page.wait_for_function(f"scrollY < {scrolled}")
        page.fill("[name=rotation_gain]", "2")
        wait_for(lambda: profile.settings.rotation_gain == 2)
        assert profile.settings.arm_speed == 2.5

        def slid():
            slider.scroll_into_view_if_needed()
            finger.drag("[name=arm_speed]", 120, 0, across=0.25)
            return profile.settings.arm_speed > 4

        wait_for(slid, "the slider to follow a finger")
        assert [url for url in page.requested if not url.startswith(page.url)] == []

        # Without the node nothing can be set.
        served.close()
        page.get_by_text("No connection").wait_for()
        assert slider.is_disabled()
        assert page.errors == []


def test_in_vr_the_ray_presses_the_panel_and_y_stops(tmp_path):
    require_iwer()
    with Served(Access()) as served:
        view, calls = served.arm.port.view, served.arm.port.calls
        view.episode = Episode(False, 3, 2, "", "")
        with page_headset(served.port) as quest:
            quest.find("Undo last")
            quest.press("left", upper=1)  # with no episode to discard, it need not come up
            wait_for(lambda: quest.sync() or "stop" in calls)
            quest.press("left", upper=0)
            calls.clear()
            view.episode = Episode(True, 3, 2, "", "")
            quest.find("Discard")
            wait_for(lambda: quest.tap("left", "upper") or "stop" in calls)
            calls.clear()  # on a starved machine, a tap may have lasted long enough to discard
            view.episode = Episode(False, 3, 2, "", "")
            for label in ("Enable", "Undo last", "Reset scene", "Task", "u", "p"):
                quest.point_and_press(label)
            quest.screenshot(tmp_path / "keyboard.png")
            for label in ("Done", "Settings", "+"):
                quest.point_and_press(label)
            wait_for(lambda: served.profile.settings.translation_gain == 1.05)
            assert [op for op in calls if op != "stop"] == ["enable", "undo_episode", "reset"]
            assert served.arbiter.session.episodes.task == "Up"
            quest.screenshot(tmp_path / "settings.png")
            quest.point_and_press("Back")
            quest.screenshot(tmp_path / "panel.png")
            assert served.arm.clutch == "free" and quest.page.errors == []
