"""What the robot file says about the link. The first two must be what the boards were given."""

from dataclasses import dataclass
from typing import Annotated

from ulna_core import Hardware, RobotConfig
from ulna_core.schema import (
    Number,
    OpenSection,
    Section,
    Whole,
    between,
)


@dataclass(frozen=True)
class LinkSettings:
    """The radio link's address and timeouts."""

    robot_id: int = 7
    command_timeout: float = 0.3
    """Seconds without a command after which the robot's board acts by itself."""
    stale_after: float = Hardware.stale_after

    @classmethod
    def of(cls, robot: RobotConfig) -> "LinkSettings":
        """Return a robot's settings. Raises `ConfigError`."""
        given = robot.section("hardware", _Hardware)
        return cls(given.link.robot_id, given.link.command_timeout, given.stale_after)

    @property
    def patience(self) -> float:
        """Seconds to wait for the board to confirm something."""
        return max(1.0, self.stale_after)

    @property
    def no_command(self) -> str:
        """The board's timeout, worded for a fault."""
        return f"had no command for {self.command_timeout * 1000:g} ms"


class _Link(Section):
    robot_id: Annotated[Whole, between(0, 255)] = LinkSettings.robot_id
    command_timeout: Annotated[Number, between(0.05, 60)] = LinkSettings.command_timeout


class _Hardware(OpenSection):
    link: _Link = _Link()
    stale_after: Annotated[Number, between(0.01, 60)] = LinkSettings.stale_after
