"""`ulna show` in a real browser."""

import re

import pytest

pytest.importorskip("viser")

import ulna
from browser import open_page, require_chromium
from processes import ULNA, Process, free_port, wait_for

SPEED = 0.2
"""rad/s of `shoulder_pan` in the bag, so that its angle tells the time."""
PATIENCE = 90
NO_PIXELS = """
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
  WebGL2RenderingContext.prototype[name] = () => {};
}"""


def record(bag):
    with ulna.simulate(record=bag, meshes=False, mode="joint_pd_compensated") as robot:
        robot.follow([(n / 2, {"shoulder_pan": SPEED * n / 2}) for n in range(1, 11)])
        robot.sleep(4)


@pytest.mark.timeout(600)
def test_the_slider_pauses_at_its_moment_and_play_goes_on(tmp_path):
    require_chromium()
    record(tmp_path / "bag")
    port = free_port()
    show = Process([*ULNA, "show", tmp_path / "bag", "--port", port])
    try:
        show.wait_for_output("viewer: ")
        with open_page(760, 480) as page:
            page.add_init_script(NO_PIXELS)
            page.set_default_timeout(PATIENCE * 1000)
            page.goto(f"http://127.0.0.1:{port}/?fixedDpr=0.25")
            play, slider = page.get_by_role("checkbox").first, page.get_by_role("slider")

            def seconds():
                row = page.get_by_role("row").filter(has_text="shoulder_pan").all_inner_texts()
                return float(re.search(r"([-\d.]+) rad", row[0])[1]) / SPEED if row else -1

            def until(condition, what):
                wait_for(condition, what, PATIENCE)

            page.get_by_text("Play", exact=True).wait_for()  # viser has boxes of its own
            until(play.is_checked, "it to play")
            track = page.locator(".mantine-Slider-track").bounding_box()
            for share in (0.8, 0.3):
                page.mouse.click(track["x"] + share * track["width"], track["y"] + 1)
                until(lambda: not play.is_checked(), "the pause")
                until(lambda due=4 * share: abs(seconds() - due) < 0.2, "the arm at that time")
                until(
                    lambda: abs(seconds() - float(slider.get_attribute("aria-valuenow"))) < 0.02,
                    "the arm at the slider's time",
                )
            play.dispatch_event("click")
            until(lambda: seconds() > 2, "it to play on")
            assert page.errors == []
    finally:
        assert show.stop() == 130, show.output
    assert "Traceback" not in show.output
