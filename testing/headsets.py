"""Two emulated headsets with the same controls: the real page under iwer, and a bare socket.

Change `headset.hands[side]`, then call `headset.sync()`. Poses are in WebXR's axes.
"""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from browser import missing, open_page, require_chromium
from processes import ROOT, wait_for

IWER = ROOT / "node_modules/iwer/build/iwer.min.js"
BUTTONS = ("trigger", "grip", None, "stick", "lower", "upper")
"""By gamepad index. `lower` is A or X, and `upper` is B or Y."""
HEAD = (0.0, 1.6, 0.0, 0.0, 0.0, 0.0, 1.0)

_QUEST = """
// iwer takes its frames from the window's, which on a busy machine wait long for the compositor.
window.requestAnimationFrame = (callback) => setTimeout(() => callback(performance.now()), 20);
window.cancelAnimationFrame = (id) => clearTimeout(id);
window.quest = new IWER.XRDevice(IWER.metaQuest3);
quest.installRuntime({forceInstall: true});  // or it stands aside for Chromium's own WebXR
quest.visibilityMaskEnabled = false;
window.pulses = [];
for (const [side, {inputSource}] of Object.entries(quest.controllers)) {
  // Make the scripted pose the grip's, not the aim ray's.
  inputSource.gripSpace[IWER.P_SPACE].offsetMatrix.set(new DOMMatrix().toFloat32Array());
  const actuator = inputSource.gamepad.hapticActuators[0];
  const pulse = actuator.pulse.bind(actuator);
  actuator.pulse = (strength, ms) => (pulses.push([side, strength]), pulse(strength, ms));
}
"""
_SYNC = """async (hands) => {
  for (const [side, {pose, estimated, buttons}] of Object.entries(hands)) {
    const controller = quest.controllers[side];
    controller.position.set(...pose.slice(0, 3));
    controller.quaternion.set(...pose.slice(3));
    controller.inputSource.gripSpace[IWER.P_SPACE].emulated = estimated;
    const faces = side === "left" ? ["x-button", "y-button"] : ["a-button", "b-button"];
    ["trigger", "squeeze", null, "thumbstick", ...faces].forEach(
      (id, index) => id && controller.updateButtonValue(id, buttons[index]));
  }
  await new Promise(requestAnimationFrame);
  return pulses.splice(0);
}"""

_FIND_CELL = """async (label) => {
  const {panel} = await import("/main.js");
  const cell = panel.cells.find((cell) => cell.label === label && cell.press);
  if (!cell) return null;
  const scale = panel.width / panel.pixels.width;
  const across = (cell.x + cell.width / 2) * scale - panel.width / 2;
  const {x, y, z} = panel.place.transformPoint({x: across, y: -(cell.y + cell.height / 2) * scale});
  return [x, y, z];
}"""
_FRAMES = """async () => {
  for (let frame = 0; frame < 3; frame++) {
    await new Promise((resolve) => quest.activeSession.requestAnimationFrame(resolve));
  }
}"""


@dataclass
class Hand:
    position: tuple
    rotation: tuple = (0.0, 0.0, 0.0, 1.0)
    estimated: bool = False
    buttons: dict = field(default_factory=dict)

    def message(self):
        return {
            "pose": [*map(float, self.position), *map(float, self.rotation)],
            "estimated": self.estimated,
            "buttons": [float(self.buttons.get(name, 0)) for name in BUTTONS],
            "axes": [0, 0, 0, 0],
        }


class Headset:
    def __init__(self):
        self.hands = {"left": Hand((-0.2, 1.3, -0.4)), "right": Hand((0.2, 1.3, -0.4))}
        self.pulse = {"left": 0.0, "right": 0.0}
        """Each controller's vibration, as of the last `sync`."""

    def sync(self):
        """Return once a frame with `hands` as they are now has been sent."""
        raise NotImplementedError

    def press(self, side, **buttons):
        self.hands[side].buttons |= buttons
        self.sync()
        self.sync()

    def _messages(self):
        return {side: hand.message() for side, hand in self.hands.items()}


class SocketHeadset(Headset):
    """Speaks the page's protocol at 72 Hz. Use it in a `with`. `options` go to `connect`."""

    def __init__(self, port, url=None, **options):
        super().__init__()
        self.socket = connect(url or f"ws://127.0.0.1:{port}/control", proxy=None, **options)
        self.status, self.refusal = {}, ""
        self.silent = False
        self._frame, self._sent, self._closed = self._messages(), 0, threading.Event()
        self._threads = [threading.Thread(target=job) for job in (self._stream, self._listen)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self.socket.close()
        for thread in self._threads:
            thread.join()

    def sync(self):
        frame = self._frame = self._messages()
        wait_for(lambda: self._sent is frame, "a frame to be sent")

    def _stream(self):
        with suppress(ConnectionClosed):
            while not self._closed.wait(1 / 72):
                if not self.silent:
                    hands, now = self._frame, time.monotonic() * 1e3
                    frame = {"type": "frame", "t": now, "epoch": 0, "head": HEAD, "hands": hands}
                    self.socket.send(json.dumps(frame))
                    self._sent = hands

    def _listen(self):
        with suppress(ConnectionClosed):
            for message in map(json.loads, self.socket):
                if message["type"] == "echo":
                    self.pulse = dict.fromkeys(self.hands, 0.0) | message["pulses"]
                elif message["type"] == "status":
                    self.status = message
                elif message["type"] == "refused":
                    self.refusal = message["reason"]


class PageHeadset(Headset):
    """`page` is Playwright's, and iwer's device is `quest` in it."""

    def __init__(self, page):
        super().__init__()
        self.page = page

    def tap(self, side, button):
        for value in (1, 0):
            self.press(side, **{button: value})
            self.page.evaluate(_FRAMES)

    def find(self, label):
        """The place of the panel's first button of this label, once it is enabled."""
        return wait_for(lambda: self.page.evaluate(_FIND_CELL, label), f"the button {label}")

    def point_and_press(self, label):
        """Press a button of the panel with the left hand."""
        x, y, z = self.find(label)
        self.hands["left"].position = (x, y + HEAD[1], z + 0.4)  # the page's origin is the head
        self.tap("left", "trigger")

    def screenshot(self, path, size=(960, 720)):
        """The operator's view, as PNG bytes. iwer sizes its canvas only once, so this does it."""
        before = self.page.viewport_size
        self._resize({"width": size[0], "height": size[1]})
        picture = self.page.screenshot(path=path)
        self._resize(before)
        return picture

    def _resize(self, size):
        self.page.set_viewport_size(size)
        self.page.evaluate("size => void Object.assign(quest.appCanvas, size)", size)
        self.sync()
        self.sync()

    def sync(self):
        self.pulse = dict.fromkeys(self.hands, 0.0) | dict(
            self.page.evaluate(_SYNC, self._messages())
        )


def require_iwer():
    """Call this before anything slow, so that a skip costs nothing."""
    require_chromium()
    if not IWER.exists():
        missing("iwer", "npm ci")


@contextmanager
def page_headset(port, url=None, button="enter-vr", size=(240, 180), **options):
    """A Quest 3 that has entered VR on the real page. It draws in software, so keep it small."""
    require_iwer()
    with open_page(*size, **options) as page:
        page.add_init_script(f"{IWER.read_text()};{_QUEST}")
        page.goto(url or f"http://127.0.0.1:{port}/")
        page.click(f"#{button}")
        page.wait_for_function("quest.activeSession?.renderState.baseLayer !== undefined")
        headset = PageHeadset(page)
        headset.sync()
        yield headset
