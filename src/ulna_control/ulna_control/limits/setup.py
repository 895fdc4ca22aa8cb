"""The limits that a robot file, a scene and the launch arguments ask for."""

from ulna_control.limits.base import Limit
from ulna_control.limits.collision import CollisionLimit
from ulna_core import ConfigError, Hardware, RobotConfig, Simulator
from ulna_core.loading import load_class
from ulna_core.schema import to_number


def guard_for(
    hardware: Hardware, table: str = "", self_collision: bool | None = None
) -> CollisionLimit:
    """Return the guard of a back end. `table` is a height in metres, "none", or "" for its own."""
    robot, height = hardware.robot, to_number(table)
    if not table:
        height = _own_table(hardware)
    elif height is None and table.lower() != "none":
        raise ConfigError(f"table must be a height in metres, or none; not {table!r}")
    if self_collision is None:
        self_collision = robot.settings.guard.self_collision
    return CollisionLimit(robot, height, self_collision)


def own_limits(robot: RobotConfig) -> list[Limit]:
    """Return the user's limits. A file is looked for from the robot file's folder."""
    return [
        load_class(str(robot.path.parent / spec) if ".py:" in spec else spec, Limit)(robot)
        for spec in robot.settings.guard.limits
    ]


def _own_table(hardware: Hardware) -> float | None:
    if isinstance(hardware, Simulator):
        tops = (b.pose.position[2] + b.size[2] / 2 for b in hardware.scene() if b.name == "table")
        return next(map(float, tops), None)
    return None if hardware.simulated else hardware.robot.settings.guard.table
