"""Makes viewer.png. It needs Chromium and the `meshes` extra.

PYTHONPATH=testing .venv/bin/python docs/images/viewer.py

The viewer is fed from a stepped simulation, so the picture does not depend on the machine's speed.
"""

import io
import math
from contextlib import closing
from pathlib import Path

from PIL import Image

import ulna
from browser import open_page
from ulna_viz.viewer.viewer import RATE, Viewer


def main() -> None:
    with ulna.simulate(scene="cube") as arm, closing(Viewer(arm, 0, "")) as viewer:
        viewer.sun.cast_shadow = True
        for frame in range(12 * RATE):
            angle = 1.1 * frame / RATE + 0.5
            radius = 0.065 * min(frame / RATE / 2, 1)
            x, y = 0.3 + 0.6 * radius * math.cos(angle), 1.6 * radius * math.sin(angle)
            arm.move_tcp((x, y, 0.091 + 0.5 * radius * (1 + math.sin(2 * angle))))
            arm.sleep(1 / RATE)
            viewer.update()
        with open_page(1280, 780) as page:
            page.set_default_timeout(600_000)
            page.add_init_script("window.setInterval = () => 0")  # no redrawing of a still scene
            page.goto(f"{viewer.server.url}/?fixedDpr=1")
            # The notice that this browser has no GPU.
            page.add_style_tag(content=".mantine-Notification-root { display: none }")
            page.get_by_text("TCP error").wait_for()
            for _ in range(3):
                page.evaluate("new Promise(requestAnimationFrame)")
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    small = picture.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
