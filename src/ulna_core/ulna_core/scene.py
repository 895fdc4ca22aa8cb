"""What a simulator reports of the things around the robot."""

from dataclasses import dataclass

from ulna_core.geometry import Pose


@dataclass(frozen=True, slots=True, eq=False)
class SceneBox:
    """A box in the base link's frame. `size` is its full extent in metres."""

    name: str
    pose: Pose
    size: tuple[float, float, float]
    rgba: tuple[float, float, float, float]
