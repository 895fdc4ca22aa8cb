"""LeRobot's units: degrees for a joint, and 0 (closed) to 100 (open) for the gripper."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.schema import (
    Pair,
    Text,
    fail,
    parse,
)

STATUS_KEY = "lerobot_units"
"""Calibrated hardware gives its own scales in `status`, as JSON: {joint: [scale, offset]}."""


@dataclass(frozen=True, eq=False)
class Units:
    """LeRobot's value = scale * position + offset, for each of `names`."""

    names: list[str]
    scale: Array
    offset: Array

    @classmethod
    def nominal(cls, names: Sequence[str], robot: RobotConfig | None) -> "Units":
        """With no calibration, the gripper's 0 to 100 spans its range. A slide is in mm."""
        joints = {joint.name: joint for joint in robot.joints} if robot else {}
        pairs = {}
        for name in names:
            joint = joints.get(name)
            if robot and joint and name == robot.gripper and math.isfinite(joint.upper):
                scale = 100 / (joint.upper - joint.lower)
                pairs[name] = [scale, -scale * joint.lower]
            else:
                pairs[name] = [1000.0 if joint and joint.sliding else 180 / math.pi, 0.0]
        return cls.of(names, pairs, "units")

    @classmethod
    def of(cls, names: Sequence[str], given: object, where: object, *keys: str) -> "Units":
        """Read `{joint: [scale, offset]}`, which stood in the file `where` at `keys`."""
        by_name = parse(dict[Text, Pair], given, where, *keys)
        for name in names:
            if name not in by_name or by_name[name][0] == 0:
                fail(where, (*keys, name), "needs a scale that is not zero, and an offset")
        pairs = np.array([by_name[name] for name in names])
        return cls(list(names), pairs[:, 0], pairs[:, 1])

    @classmethod
    def in_force(
        cls, names: Sequence[str], robot: RobotConfig | None, status: Mapping[str, str]
    ) -> "Units":
        """Return a calibrated arm's own, from its status, or else the nominal ones."""
        if not status.get(STATUS_KEY):
            return cls.nominal(names, robot)
        try:
            given = json.loads(status[STATUS_KEY])
        except ValueError:
            given = status[STATUS_KEY]
        return cls.of(names, given, "the recorded status", STATUS_KEY)

    @property
    def pairs(self) -> dict[str, list[float]]:
        """Each joint's scale and offset."""
        rows = np.column_stack((self.scale, self.offset)).tolist()
        return dict(zip(self.names, rows, strict=True))

    def to_lerobot(self, position: Array) -> Array:
        """Convert from rad and m."""
        return self.scale * position + self.offset

    def to_si(self, value: Array) -> Array:
        """Convert to rad and m."""
        return (value - self.offset) / self.scale
