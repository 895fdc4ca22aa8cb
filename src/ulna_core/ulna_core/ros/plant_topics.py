"""The two topics on which a plant in another process meets the controller manager.

The names are those of topic_based_ros2_control. Ulna's own simulator also puts its clock in
each state's `frame_id`, where other plants leave nothing, so that a pause or a reset reaches
the manager in the same message as the state it explains.
"""

import re
from dataclasses import dataclass

from rclpy.qos import QoSProfile, ReliabilityPolicy

STATES = "robot_joint_states"
COMMANDS = "robot_joint_commands"
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to either: it matches any publisher, and an old message is of no use."""


@dataclass(frozen=True)
class SimClock:
    time: float
    resets: int

    def __str__(self) -> str:
        return f"time={self.time:.6f} resets={self.resets}"

    @classmethod
    def parse(cls, frame_id: str) -> "SimClock | None":
        found = re.fullmatch(r"time=(\d+\.\d+) resets=(\d+)", frame_id)
        return cls(float(found[1]), int(found[2])) if found else None
