"""The two topics on which a plant in another process meets the controller manager.

The names are those of topic_based_ros2_control. Ulna's sim node also puts a tag in each
state's `frame_id`, where other plants leave nothing. It says what the joints take, and brings a
pause or a reset to the manager in the same message as the state it explains.
"""

import re
from dataclasses import dataclass
from typing import Literal

STATES = "robot_joint_states"
COMMANDS = "robot_joint_commands"


@dataclass(frozen=True)
class SimTag:
    """What a simulator says of itself in a state's frame_id: time (s), resets and input."""

    time: float
    resets: int
    takes: Literal["position", "effort"]

    def __str__(self) -> str:
        return f"time={self.time:.6f} resets={self.resets} takes={self.takes}"

    @classmethod
    def parse(cls, frame_id: str) -> "SimTag | None":
        """Read a tag, or return None if the frame_id is not one."""
        found = re.fullmatch(r"time=(\d+\.\d+) resets=(\d+) takes=(position|effort)", frame_id)
        if not found:
            return None
        return cls(float(found[1]), int(found[2]), "effort" if found[3] == "effort" else "position")
