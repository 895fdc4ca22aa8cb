"""An operator of the teleoperation page on each device without a headset.

`shift` takes metres to the right, up and forward, and `tilt` radians upwards. Both may fall short.
`hint` matches what the page advises when the arm is stopped.
"""

from processes import wait_for

METRES, RADIANS = 0.0006, 0.008
"""For each pixel of a drag."""
GAMEPAD = """
window.pad0 = {connected: true, mapping: "standard", axes: [0, 0, 0, 0]};
pad0.buttons = Array.from({length: 17}, () => ({value: 0}));
let polled = () => {};
navigator.getGamepads = () => (polled(), [null, pad0]);
// Chromium has no way to plug a pad in. Each input lasts for a count of the page's own polls.
window.push = (axes, button, polls) => new Promise((resolve) => {
  polled = () => {
    const down = polls-- > 0;
    pad0.axes = axes.map((value) => (down ? value : 0));
    pad0.buttons.forEach((each, index) => (each.value = Number(down && index === button)));
    if (polls < -1) resolve();
  };
});
"""


def centre(page, selector, across=0.5):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] * across, box["y"] + box["height"] / 2


class MouseAndKeys:
    hint = "or Shift.Enter"

    def __init__(self, page):
        self.page = page

    def shift(self, right, up, forward):
        x, y = centre(self.page, "#pad")
        mouse = self.page.mouse
        mouse.move(x, y)
        mouse.down()
        self.page.wait_for_timeout(30)
        mouse.move(x + right / METRES, y - forward / METRES)
        mouse.wheel(0, -up / 0.0001)
        self.page.wait_for_timeout(30)
        mouse.up()

    def tilt(self, angle):
        key = "ArrowUp" if angle > 0 else "ArrowDown"
        self.page.keyboard.press(key, delay=500 * abs(angle))

    def do(self, action):
        keys = {"close": "c", "open": "v", "home": "h", "episode": "b", "reset": "n"}
        keys |= {"stop": "Escape", "enable": "Shift+Enter"}
        self.page.keyboard.press(keys[action], delay=100)


class Finger:
    hint = "Tap Enable"

    def __init__(self, page):
        self.page, self._session = page, page.context.new_cdp_session(page)

    def drag(self, selector, right, down, across=0.5):
        x, y = centre(self.page, selector, across)
        self._touch("touchStart", {"x": x, "y": y})
        for share in (0.5, 1):
            self._touch("touchMove", {"x": x + right * share, "y": y + down * share})
        self._touch("touchEnd")

    def shift(self, right, up, forward):
        self.drag("#pad", right / METRES, -forward / METRES)
        self.drag("[data-pad=height]", 0, -up / METRES)

    def tilt(self, angle):
        self.drag("[data-pad=tilt]", 0, -angle / RADIANS)

    def do(self, action):
        if action in ("open", "close", "home"):
            self.drag(f"[data-hold={action}]", 0, 0)
        else:
            self.page.tap(f"#{action}")

    def _touch(self, kind, *points):
        self._session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        self.page.wait_for_timeout(30)


class Thumbs:
    """Add `GAMEPAD` to the page before it loads."""

    hint = "Press Start"

    def __init__(self, page):
        self.page = page
        wait_for(lambda: page.evaluate("document.hasFocus()"))
        self._push()

    def shift(self, right, up, forward):
        def stick(metres):
            """For eight polls to move about so far."""
            speed = min(abs(metres) / 0.02, 1)
            return (0.15 + 0.85 * speed**0.5) * (1 if metres > 0 else -1)

        self._push([stick(right), stick(-forward), 0, stick(-up)], polls=8)

    def tilt(self, angle):
        self._push(button=12 if angle > 0 else 13, polls=1 + int(abs(angle) / 0.03))

    def do(self, action):
        buttons = {"close": 7, "open": 6, "home": 10, "episode": 0, "reset": 8}
        self._push(button=(buttons | {"stop": 1, "enable": 9})[action], polls=6)

    def _push(self, axes=(0, 0, 0, 0), button=None, polls=1):
        self.page.evaluate("(input) => push(...input)", [list(axes), button, polls])
