"""The `hardware` section of an arm's robot file, which docs/hardware.md describes."""

from dataclasses import dataclass

from ulna_core import RobotConfig
from ulna_hardware.sts3215 import MAX_ID

_KEYS = (
    *("ids", "rate", "stale_after", "voltage", "max_temperature"),
    *("stall_load", "stall_time", "grip_load", "stiffness"),
    *("type", "link"),  # read by the launch files and by the Ouro link
)


@dataclass(frozen=True)
class ArmSettings:
    """Loads are fractions of a servo's full drive."""

    ids: tuple[int, ...]
    rate: float | None
    stale_after: float
    min_voltage: float
    max_voltage: float
    max_temperature: float
    stall_load: float
    stall_time: float
    grip_load: float
    stiffness: float | None

    @classmethod
    def of(cls, robot: RobotConfig) -> "ArmSettings":
        fields = robot.settings.section("hardware").only(_KEYS)
        given = fields.section("ids").only(robot.names, "joint")
        ids = tuple(
            given.integer(name, index + 1, low=0, high=MAX_ID)
            for index, name in enumerate(robot.names)
        )
        if len(set(ids)) < len(ids):
            fields.fail("ids", f"each joint needs an ID of its own, but they are {ids}")
        low, high = fields.vector("voltage", 2, (4.3, 13.0)).tolist()
        if not 0 < low < high:
            fields.fail("voltage", "must be [lowest, highest], in volts")
        return cls(
            ids=ids,
            rate=fields.number("rate", low=10, high=1000) if "rate" in fields else None,
            stale_after=fields.number("stale_after", 0.2, low=0.02, high=60),
            min_voltage=low,
            max_voltage=high,
            max_temperature=fields.number("max_temperature", 65.0, low=20, high=100),
            stall_load=fields.number("stall_load", 0.7, low=0.05, high=0.95),
            stall_time=fields.number("stall_time", 0.4, low=0.05, high=60),
            grip_load=fields.number("grip_load", 0.3, low=0.05, high=0.95),
            stiffness=fields.number("stiffness", low=0.1) if "stiffness" in fields else None,
        )
