"""Demonstrations a minute from `ulna collect expert`, with two cameras of 128 x 96.

A short run's time is taken from a long one's, which leaves the start of the processes out.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ulna_core.paths import share_dir

SHORT, LONG = 2, 12
CAMERAS = "cameras: {wrist: {width: 128, height: 96}, overhead: {width: 128, height: 96}}"


def seconds(episodes, workers):
    """On the wall, and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.yaml")
        scene.write_text((share_dir() / "config/scenes/cube.yaml").read_text() + CAMERAS)
        command = [sys.executable, "-m", "ulna_bringup", "collect", "expert", "cameras:=true"]
        command += ["--scene", scene, "-o", Path(folder, "demos")]
        command += [f"--episodes={episodes}", f"--workers={workers}"]
        began = now()
        subprocess.run(command, check=True, capture_output=True)
        return now() - began


def now():
    used = os.times()
    return np.array((time.monotonic(), used.children_user + used.children_system))


if __name__ == "__main__":
    for workers in map(int, sys.argv[1:] or (1, 2)):
        wall, cpu = 60 * (LONG - SHORT) / (seconds(LONG, workers) - seconds(SHORT, workers))
        print(f"--workers {workers}: {wall:.1f} a minute, and {cpu:.1f} a minute of CPU time")
