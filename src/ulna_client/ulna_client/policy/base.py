"""What a policy is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ulna_client.errors import ClientError
from ulna_client.records import Box, Description, Image, State
from ulna_client.robot import Joints


class PolicyError(ClientError):
    """A policy cannot be loaded, has raised, or has returned something that is no action."""


@dataclass(frozen=True)
class Observation:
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

    def reset(self, observation: Observation) -> None:
        """Called before the first `act`, and again whenever the arm has been out of its hands."""

    def act(self, observation: Observation) -> Joints | None:
        """Joint positions in rad, by name or all in order. None ends the run."""
        raise NotImplementedError("a policy must define act(observation)")
