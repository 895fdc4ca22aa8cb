"""A camera: turn the base until the red cube is in the middle of the wrist's picture.

    python examples/camera.py    # needs the `cameras` extra, and writes wrist.jpg

`ulna.open_hardware("feetech", cameras={"wrist": "/dev/video0"})` gives the same calls.
"""

from pathlib import Path

import numpy as np

import ulna

LOOKING_DOWN = {"shoulder_lift": -0.4, "elbow_flex": 0.0, "wrist_flex": 1.5, "wrist_roll": 1.57}
GAIN = 0.6  # rad for an offset of half the picture's width


def offset_of_red(image: ulna.Image) -> float:
    """Return where the red pixels are, from -1 at the left edge to 1 at the right."""
    red, green, blue = np.moveaxis(image.array().astype(float), 2, 0)
    _, columns = np.nonzero(red > 40 + 2 * np.maximum(green, blue))
    if not len(columns):
        raise SystemExit("nothing red is in view")
    return float(2 * columns.mean() / red.shape[1] - 1)


with ulna.simulate("so101", scene="cube", mode="joint_pd_compensated") as robot:
    robot.move_to(LOOKING_DOWN | {"shoulder_pan": 0.3})
    robot.sleep(1.0)
    for _ in range(4):
        image = robot.camera("wrist")
        offset = offset_of_red(image)
        print(f"offset {offset:+.2f}")
        robot.move_to({"shoulder_pan": robot.state().q[0] + GAIN * offset})
        robot.sleep(0.3)
    Path("wrist.jpg").write_bytes(image.jpeg)
