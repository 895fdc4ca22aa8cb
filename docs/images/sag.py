"""Makes sag.png: `.venv/bin/python docs/images/sag.py`. The run is stepped, so it is repeatable."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

from ulna_control.stepped import SteppedRobot

TARGET = (0.28, 0.0, 0.15)
SCHEDULE = (("task_pd_compensated", 0.6), ("task_pd_raw", 1.4), ("task_pd_compensated", 1.0))


def run() -> np.ndarray:
    """The TCP's height above its target at each tick, mm."""
    arm = SteppedRobot.simulated("so101")
    arm.commands.target_pose(TARGET)
    arm.run(2.0)
    heights = []
    for mode, seconds in SCHEDULE:
        arm.manager.set_mode(mode)
        heights += [arm.tcp.position[2] - TARGET[2] for _ in arm.ticks(seconds)]
    return 1000 * np.array(heights)


def main() -> None:
    heights = run()
    edges = np.cumsum([0, *(seconds for _, seconds in SCHEDULE)])
    sag = -heights[round(edges[2] / edges[-1] * len(heights)) - 1]
    figure, axes = plt.subplots(figsize=(8, 2.9), dpi=120, layout="constrained")
    axes.axvspan(edges[1], edges[2], color="#fef3e2")
    axes.axhline(0, color="#94a3b8", linewidth=1, linestyle="--")
    axes.plot(np.linspace(0, edges[-1], len(heights)), heights, color="#2563eb", linewidth=2)
    for (mode, seconds), start in zip(SCHEDULE, edges, strict=False):
        axes.text(start + seconds / 2, 0.1 * sag, mode, ha="center", size=8, family="monospace")
    at = edges[2] - 0.25
    axes.annotate("", (at, -sag), (at, 0), arrowprops={"arrowstyle": "<->", "color": "#b45309"})
    axes.text(at - 0.03, -sag / 2, f"{sag:.1f} mm of sag", ha="right", color="#b45309")
    axes.set(xlim=(0, edges[-1]), ylim=(1.12 * heights.min(), 0.25 * sag))
    axes.set(xlabel="time, s", ylabel="TCP above its target, mm")
    axes.set_title("A simulated SO-101 holds a point, with and without compensation", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    path = Path(__file__).with_suffix(".png")
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(64).save(path, optimize=True)
    print(f"sag {sag:.2f} mm, and {-heights[-1]:.3f} mm at the end")


if __name__ == "__main__":
    main()
