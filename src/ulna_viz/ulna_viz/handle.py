"""The draggable target, as RViz and the browser both have it."""

import math

import numpy as np

from ulna_core.geometry import Pose

SETTLE = 0.5
"""Seconds after a drag in which the robot's own target may still be the old one."""
SAME_PLACE = 1e-3


class Handle:
    """It sits on the robot's target until it is dragged, so grabbing it never makes the arm jump.

    A drag asks for a position alone. Once the handle has been turned it asks for the orientation
    too, until the target is moved from elsewhere.
    """

    def __init__(self) -> None:
        self.pose: Pose | None = None
        self.oriented = False
        self._grabbed: Pose | None = None
        self._touched_at = -math.inf

    def touch(self, now: float) -> None:
        """The user is holding it."""
        self._touched_at = now

    def drag(self, pose: Pose, now: float) -> None:
        """Take the pose to which the user has moved it. `now` is in seconds."""
        # What the user grabbed may be a frame older than `pose`, so a turn counts from there.
        self._grabbed = self._grabbed or pose
        self.oriented |= not np.allclose(pose.rotation, self._grabbed.rotation, atol=1e-3)
        self.pose = pose
        self.touch(now)

    def follow(self, target: Pose, now: float) -> bool:
        """Go to the robot's target, unless held. Returns whether it has moved."""
        if now - self._touched_at < SETTLE:
            return False
        self._grabbed = None
        if self.pose is not None:
            distance = math.dist(target.position, self.pose.position)
            self.oriented &= distance < SAME_PLACE
            if distance < 1e-5 and np.allclose(target.rotation, self.pose.rotation, atol=1e-4):
                return False
        self.pose = target
        return True
