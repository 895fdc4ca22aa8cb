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

from baseline import checkout_of, python_path
from processes import ROOT
from ulna_core.compiled import PLAIN

SHORT, LONG = 2, 12
CAMERAS = "cameras: {wrist: {width: 128, height: 96}, overhead: {width: 128, height: 96}}"
BASELINE = "2a84504"
"""The last commit before the tuning, whose rate is to be tripled."""


def seconds(episodes, workers, environ):
    """On the wall, and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.yaml")
        scene.write_text((ROOT / "config/scenes/cube.yaml").read_text() + CAMERAS)
        command = [sys.executable, "-m", "ulna_bringup", "collect", "expert", "cameras:=true"]
        command += ["--scene", scene, "-o", Path(folder, "demos")]
        command += [f"--episodes={episodes}", f"--workers={workers}"]
        began = now()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environ)
        return now() - began


def now():
    used = os.times()
    return np.array((time.monotonic(), used.children_user + used.children_system))


def rates(workers, **environ):
    """Demonstrations in a minute on the wall, and in a minute of CPU time."""
    seconds(1, workers, environ)  # or the first run alone would pay for compiling to bytecode
    spent = seconds(LONG, workers, environ) - seconds(SHORT, workers, environ)
    return 60 * (LONG - SHORT) / spent


def against_the_baseline(cpu):
    with checkout_of(BASELINE) as old:
        if old is None:
            return
        _, then = rates(1, PYTHONPATH=python_path(old), **{PLAIN: "1"})
    print(f"  {cpu / then:.2f} times {BASELINE}'s {then:.1f} a minute of CPU time (target: 3)")


if __name__ == "__main__":
    for workers in map(int, sys.argv[1:] or (1, 2)):
        wall, cpu = rates(workers)
        print(f"--workers {workers}: {wall:.1f} a minute, and {cpu:.1f} a minute of CPU time")
        if workers == 1:
            against_the_baseline(cpu)
