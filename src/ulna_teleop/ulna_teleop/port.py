"""What teleoperation needs of a robot's controller manager and recorder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ulna_core.geometry import Quaternion

OWNER = "teleop"
STALE_STATE = 0.5
"""s. DDS may pause for a third of a second when a peer comes or goes."""


@dataclass(slots=True)
class RobotView:
    """The latest that was heard. Lists are in the robot's joint order, or empty if unknown."""

    position: list[float] = field(default_factory=list)
    velocity: list[float] = field(default_factory=list)
    effort: list[float] = field(default_factory=list)
    reference: list[float] = field(default_factory=list)
    age: float = float("inf")
    status: Mapping[str, str] = field(default_factory=dict)
    episode: Mapping[str, str] = field(default_factory=dict)
    base: Quaternion | None = None
    """The base link's orientation in `world`, which a calibration may have changed."""

    def obstacle(self) -> str:
        """Why the manager would not follow an override, if it would not."""
        status = self.status
        if status.get("state") == "fault":
            return f"fault: {status.get('fault')}"
        if not status or not self.position or self.age > STALE_STATE:
            return "no state is coming from the robot"
        if status.get("state") != "active":
            return f"the robot is {status.get('state')}; enable it"
        if status.get("source") == "park":
            return "the robot is parking"
        if status.get("owner") not in ("", None, OWNER):
            return f"{status['owner']} has taken over"
        return ""


class Port(Protocol):
    name: str

    def read(self) -> RobotView: ...

    def override(self, names: Sequence[str], positions: Sequence[float]) -> None:
        """With no joints, hand the robot back."""

    def call(self, service: str, on_answer: Callable[[bool, str], None]) -> None:
        """Call a Trigger without waiting. `on_answer` gets its success and message."""
