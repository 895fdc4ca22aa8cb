"""The real page and server, without ROS. Screenshots are left in each `tmp_path`."""

import asyncio
import io
import threading
import time

from PIL import Image

from browser import open_page, require_chromium
from headsets import page_headset, require_iwer
from processes import wait_for
from stepped_port import SteppedPort
from ulna_control.stepped import SteppedRobot
from ulna_gateway import credentials
from ulna_gateway.access import Access
from ulna_teleop.arbiter import OperatorArbiter
from ulna_teleop.arm import Arm
from ulna_teleop.profile import Profile
from ulna_teleop.server import TeleopServer
from ulna_teleop.session import TeleopSession
from ulna_teleop.video import Video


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


def test_without_a_headset_mouse_keyboard_and_sliders_work(tmp_path):
    require_chromium()
    with Served(Access()) as served, open_page(1000, 860) as page:
        page.goto(f"http://127.0.0.1:{served.port}/")
        page.get_by_text("No headset found").wait_for()
        assert page.is_disabled("#enter-vr")
        page.locator("#cameras canvas[width='64']").wait_for()
        page.fill("[name=translation_gain]", "2")
        page.click("[name=follow_estimated]")  # `check` fails if an older status unticks it
        wait_for(lambda: served.profile.settings.follow_estimated)
        assert served.profile.settings.translation_gain == 2
        served.profile.choose("arm_speed", 2.5)
        page.get_by_text("2.5 rad/s").wait_for()

        page.click("#use-desktop")
        box, arm = page.locator("#pad").bounding_box(), served.arm
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        home = arm.ik.tcp

        def frames():
            page.evaluate("new Promise((resolve) => setTimeout(resolve, 60))")

        def dragged(act, condition):
            """A starved machine may hold the arm, and then it takes another go."""
            page.mouse.move(x, y)
            frames()
            page.mouse.down()
            frames()
            act()
            frames()
            reached = condition()
            page.mouse.up()
            return reached

        for act, condition in (
            (lambda: page.mouse.move(x - 20, y), lambda: arm.ik.tcp[1] > 0.01),
            (lambda: page.mouse.wheel(0, -100), lambda: arm.ik.tcp[2] > home[2] + 0.01),
            (lambda: page.keyboard.press("s", delay=150), lambda: arm.ik.tcp[0] < home[0] - 0.01),
            (lambda: page.keyboard.press("ArrowUp", delay=150), lambda: arm.ik.q[3] < 0.5),
            (lambda: page.keyboard.press("c", delay=400), lambda: arm.gripper.position < 0.4),
        ):
            wait_for(lambda a=act, c=condition: dragged(a, c), "the arm to follow")
        page.screenshot(path=tmp_path / "desktop.png")
        page.click("#stop")
        wait_for(lambda: arm.port.calls == ["stop"])
        assert [url for url in page.requested if not url.startswith(page.url)] == []
        assert page.errors == []
