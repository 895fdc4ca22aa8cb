"""The magnets by which the head holds the tail."""

import math

import mujoco

from ulna_ouro.builds import Build
from ulna_ouro.dimensions import SEGMENTS, TAIL
from ulna_ouro.mjcf import TIMESTEP

PULL_TIME_CONSTANT = 0.03
REARM_TIME = 0.3
"""Seconds after breaking in which the latch cannot close, so that the ends can part."""


class Latch:
    """Closes when the ends meet, and opens when they are pulled apart along the tail.

    It does not attract from afar, and neither a push nor a sideways load opens it.
    """

    def __init__(self, data: mujoco.MjData, build: Build) -> None:
        self._data, self._build = data, build
        self._tail, self._head = data.site("tail_tip").xpos, data.site("head_tip").xpos
        self._tail_axis = data.body(SEGMENTS[TAIL]).xmat[::3]
        self._broke_at = -math.inf
        self.closed = False
        self.pull = 0.0
        """The filtered tension, N."""

    @property
    def gap(self) -> float:
        """The distance from the head's tip to the tail's, m."""
        return math.dist(self._tail.tolist(), self._head.tolist())

    def close(self) -> None:
        """Join the head to the tail."""
        self.closed, self.pull = True, 0.0
        self._data.eq_active[:] = True

    def update(self) -> None:
        """Call after each physics step."""
        if not self.closed:
            rearmed = self._data.time - self._broke_at >= REARM_TIME
            if rearmed and self.gap < self._build.capture_radius:
                self.close()
            return
        # Equalities are the solver's first rows: each magnet's force on the tail, in world axes.
        ax, ay, az, bx, by, bz = self._data.efc_force[:6].tolist()
        x, y, z = self._tail_axis.tolist()
        tension = -((ax + bx) * x + (ay + by) * y + (az + bz) * z)
        self.pull += (tension - self.pull) * TIMESTEP / PULL_TIME_CONSTANT
        if self.pull > self._build.magnet:
            self.closed, self._broke_at = False, self._data.time
            self._data.eq_active[:] = False
