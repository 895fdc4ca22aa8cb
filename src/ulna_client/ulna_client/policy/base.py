"""What a policy is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ulna_client.errors import ClientError
from ulna_client.records import Box, Description, Image, State
from ulna_client.robot import Joints

ACTION_MODES = {"reference": ("joint_pd_compensated",), "servo_goal": ("position", "joint_pd_raw")}
"""For each kind of action, the modes that give it its meaning, in order of preference."""


class PolicyError(ClientError):
    """A policy cannot be loaded, has raised, or has returned something that is no action."""


@dataclass(frozen=True)
class Observation:
    """What a policy sees at one step."""

    time: float
    """Seconds since the last `reset`."""
    robot: Description
    state: State
    images: Mapping[str, Image]
    scene: tuple[Box, ...]
    """The simulation's objects. On hardware there are none."""

    @property
    def age(self) -> float:
        """Of its oldest part."""
        return max([self.state.age, *(image.age for image in self.images.values())])


class Policy:
    """Any class with `act` will do. It is built with no arguments, unless some are given."""

    cameras: Sequence[str] = ()
    """The cameras whose images `act` needs."""
    rate: float | None = None
    """The actions a second for which it was made."""
    action_kind: str | None = None
    """`reference` if an action is where the joints should be, or `servo_goal` if it is what a
    servo is sent, which already allows for the arm's sag. It chooses the control mode."""

    def reset(self, observation: Observation) -> None:
        """Called before the first `act`, and again whenever the arm has been out of its hands."""

    def act(self, observation: Observation) -> Joints | None:
        """Joint positions in rad, by name or all in order. None ends the run."""
        raise NotImplementedError("a policy must define act(observation)")
