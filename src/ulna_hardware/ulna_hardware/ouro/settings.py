"""What the robot file says about the link. The first two must be what the boards were given."""

from dataclasses import dataclass

from ulna_core import Hardware, RobotConfig


@dataclass(frozen=True)
class LinkSettings:
    robot_id: int = 7
    command_timeout: float = 0.3
    """Seconds without a command after which the robot's board acts by itself."""
    stale_after: float = Hardware.stale_after

    @classmethod
    def of(cls, robot: RobotConfig) -> "LinkSettings":
        hardware = robot.settings.section("hardware")
        link = hardware.section("link").only(("robot_id", "command_timeout"))
        return cls(
            link.integer("robot_id", cls.robot_id, low=0, high=255),
            link.number("command_timeout", cls.command_timeout, low=0.05, high=60),
            hardware.number("stale_after", cls.stale_after, low=0.01, high=60),
        )

    @property
    def patience(self) -> float:
        """Seconds to wait for the board to confirm something."""
        return max(1.0, self.stale_after)

    @property
    def no_command(self) -> str:
        return f"had no command for {self.command_timeout * 1000:g} ms"
