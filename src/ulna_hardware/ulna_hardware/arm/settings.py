"""The `hardware` section of an arm's robot file, which docs/hardware.md describes."""

from typing import Annotated, Any

from pydantic import Field

from ulna_core import RobotConfig
from ulna_core.schema import Number, Pair, Section, Text, Whole, between, fail, require_known
from ulna_hardware.sts import MAX_ID

_Load = Annotated[Number, between(0.05, 0.95)]


class ArmSettings(Section):
    """Loads are fractions of a servo's full drive."""

    ids: dict[Text, Annotated[Whole, between(0, MAX_ID)] | None] = Field(default_factory=dict)
    """By joint. `of` gives every joint one, in the robot's order."""
    rate: Annotated[Number, between(10, 1000)] | None = None
    stale_after: Annotated[Number, between(0.02, 60)] = 0.2
    voltage: Pair = (4.3, 13.0)
    max_temperature: Annotated[Number, between(20, 100)] = 65.0
    stall_load: _Load = 0.7
    stall_time: Annotated[Number, between(0.05, 60)] = 0.4
    grip_load: _Load = 0.3
    grip_torque: Annotated[Number, between(0.05)] = 1.0
    travel_degrees: dict[Text, Pair] = Field(default_factory=dict)
    """By joint, the least and the most that sound arms turn from stop to stop."""
    stiffness: Annotated[Number, between(0.1)] | None = None
    type: Any = None
    link: Any = None
    """This and `type` are read by the Ouro link and by the launch."""

    @classmethod
    def of(cls, robot: RobotConfig) -> "ArmSettings":
        """Return a robot's settings. Raises `ConfigError`."""
        given = robot.section("hardware", cls)
        require_known(robot.path, "hardware.ids", given.ids, robot.names, "joint")
        require_known(
            robot.path, "hardware.travel_degrees", given.travel_degrees, robot.names, "joint"
        )
        named = {name: servo for name, servo in given.ids.items() if servo is not None}
        ids = {name: named.get(name, number) for number, name in enumerate(robot.names, 1)}
        if len(set(ids.values())) < len(ids):
            problem = f"each joint needs an ID of its own, but they are {tuple(ids.values())}"
            fail(robot.path, "hardware.ids", problem)
        if not 0 < given.min_voltage < given.max_voltage:
            fail(robot.path, "hardware.voltage", "must be [lowest, highest], in volts")
        return given.model_copy(update={"ids": ids})

    @property
    def servo_ids(self) -> list[int]:
        """Each joint's servo ID, in the robot's order."""
        return [servo for servo in self.ids.values() if servo is not None]

    @property
    def min_voltage(self) -> float:
        """Volts."""
        return self.voltage[0]

    @property
    def max_voltage(self) -> float:
        """Volts."""
        return self.voltage[1]
