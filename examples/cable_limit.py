"""A limit of your own: a camera's cable lets the base and the wrist turn only so far together.

    python examples/cable_limit.py
    ulna sim robot:=examples/cable_limit.yaml

The robot file names the limit, so it holds under every mode and controller, and on a real arm.
"""

from pathlib import Path

import numpy as np

import ulna
from ulna_control.limits import Inequalities, Limit
from ulna_core import HardwareState
from ulna_core.geometry import Array

SLACK = 1.0  # rad
CLOSING_RATE = 5.0  # 1/s


class Cable(Limit):
    """Keeps |shoulder_pan + wrist_roll| under `SLACK`."""

    def inequalities(
        self, reference: Array, state: HardwareState, stopping_time: float
    ) -> Inequalities:
        """Return two rows of G v <= h, which slow the twist as the slack runs out."""
        twist = np.isin(self.robot.names, ("shoulder_pan", "wrist_roll")).astype(float)
        rows = np.array([twist, -twist])
        speeds = CLOSING_RATE * np.maximum(SLACK - rows @ reference, 0.0)
        return Inequalities(rows, speeds, causes=["the cable is taut"] * 2, slides=[False] * 2)


if __name__ == "__main__":
    with ulna.simulate(Path(__file__).with_suffix(".yaml"), mode="joint_pd_compensated") as robot:
        robot.move_to({"shoulder_pan": 1.2, "wrist_roll": 0.8})
        robot.sleep(2.0)
        pan, _, _, _, roll, _ = robot.state().q
        print(f"pan {pan:.2f} rad, roll {roll:.2f} rad: {robot.status().blocked}")
