"""Following a leader arm, from wherever the follower is."""

import math
from collections.abc import Callable

import numpy as np

from ulna_core import HardwareError, RobotConfig
from ulna_core.geometry import Array
from ulna_hardware.arm.servo_arm import ServoArm

EASE_SPEED = 0.8
"""rad/s at which the gap between the arms closes, at the peak."""
MAX_GAP = 0.15
"""Seconds without a sample. After more, the follower may be holding, and must be eased in anew."""
MAX_LEAP = 0.5
"""rad between two samples. More is no hand's doing, but a joint crossing its encoder's seam."""
RETRY_PERIOD = 1.0


class EaseIn:
    """goal = leader + gap (1 - smoothstep). The leader's own motion passes from the start."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None

    def restart(self) -> None:
        self._last = None

    def goal(self, leader: Array, follower: Array, now: float) -> Array:
        last = self._last
        if last is None or now - last[0] > MAX_GAP or np.abs(leader - last[1]).max() > MAX_LEAP:
            self._gap, self._began = follower - leader, now
        self._last = (now, leader)
        seconds = max(1.5 * np.abs(self._gap).max() / EASE_SPEED, 1e-3)
        share = min((now - self._began) / seconds, 1.0)
        goal: Array = leader + self._gap * (1 - share * share * (3 - 2 * share))
        return goal


class Leader:
    """A limp arm that is only ever read. `report` is told when it is lost and when it is back."""

    def __init__(self, arm: ServoArm, follower: RobotConfig, report: Callable[[str], None]) -> None:
        self._arm, self._follower, self._report = arm, follower, report
        self._retry_at = -math.inf
        self._lost = False
        arm.configure()

    def pose(self) -> Array | None:
        """Where the follower should be, or None without a fresh sample."""
        if self._lost and not self._reconnect():
            return None
        state, follower = self._arm.read(), self._follower
        if state.age > self._arm.stale_after:
            self._lost = True
            self._report(f"the leader is lost, so the follower holds: {state.fault}")
        if self._lost or state.age > MAX_GAP:
            return None
        pose = state.position.copy()
        if (index := follower.gripper_index) is not None:  # a trigger's travel is not a jaw's
            travel = self._arm.calibration.joints[follower.names[index]].travel
            jaw = (follower.lower[index], follower.upper[index])
            pose[index] = np.interp(pose[index], travel, jaw)
        return np.clip(pose, follower.lower, follower.upper)

    def close(self) -> None:
        self._arm.cleanup()

    def _reconnect(self) -> bool:
        """Configured afresh, because what is plugged in now may be another arm."""
        clock = self._arm.transport.clock
        if clock.now() < self._retry_at:
            return False
        self._retry_at = clock.now() + RETRY_PERIOD
        self._arm.cleanup()
        try:
            self._arm.configure()
        except HardwareError:
            return False
        self._lost = False
        self._report("the leader is back")
        return True
