"""What a simulator reports of the things around the robot."""

from dataclasses import dataclass
from functools import cached_property

from ulna_client import Box
from ulna_core.geometry import Pose


@dataclass(frozen=True, eq=False)
class SceneBox:
    """A shape in the base link's frame, with the fields of the client's `Box`."""

    name: str
    pose: Pose
    size: tuple[float, float, float]
    rgba: tuple[float, float, float, float]
    shape: str = "box"
    mesh: str = ""
    tracked: bool = False
    at_goal: bool | None = None

    def record(self) -> Box:
        """Return it as clients are given it."""
        return self._record

    @cached_property
    def _record(self) -> Box:
        position, quaternion = tuple(self.pose.position.tolist()), self.pose.quaternion
        looks = self.size, self.rgba, self.shape, self.mesh
        return Box(self.name, position, quaternion, *looks, self.tracked, self.at_goal)
