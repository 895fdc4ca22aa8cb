"""The terms in which a launch is described: its arguments, and the nodes that they call for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ulna_core import ConfigError, RobotConfig
from ulna_core.schema import (
    to_number,
)

Kind: TypeAlias = Literal["sim", "hardware"]
FLAG = ("false", "true")
SHUTDOWN_GRACE = 20.0
"""Seconds for a node to finish. A manager has longer, for as long as its parking gains."""
LONGEST_PARKING = 600.0
"""Seconds that `ros2 launch`, which cannot tell whether it gains, waits for a manager."""
NOT_PARKED = "could not park its robot, which may still be powered"
MAX_RESTARTS, RESTART_WINDOW = 5, 30.0


@dataclass(frozen=True)
class Argument:
    """A launch argument of the launch files in `kinds`. An empty default means "not given"."""

    name: str
    default: str
    description: str
    choices: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ("sim", "hardware")


@dataclass(frozen=True)
class NodeSpec:
    """One process. Ulna's executable `x` is the module `x_node` of its package.

    When it exits by itself, the launch does what `on_exit` says. A node that refuses to run,
    with exit code 2, always ends the launch.
    """

    package: str
    executable: str
    namespace: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    remappings: tuple[tuple[str, str], ...] = ()
    on_exit: Literal["end", "restart", "ignore"] = "restart"
    name: str = ""
    """The node's name, if it is not the executable's."""

    @property
    def ours(self) -> bool:
        """Whether the node belongs to one of Ulna's packages."""
        return self.package.startswith("ulna_")

    @property
    def stops_first(self) -> bool:
        """Managers do: an arm parks while its plant, its recorder and the gateway still run."""
        return self.executable == "controller_manager"

    @property
    def full_name(self) -> str:
        """The node's name with its namespace, such as `/left/controller_manager`."""
        return "/".join(("", *filter(None, (self.namespace, self.name or self.executable))))


@dataclass(frozen=True)
class Setup:
    """The checked arguments of one launch, with the defaults filled in."""

    kind: Kind
    values: Mapping[str, str]
    robot: RobotConfig
    namespaces: tuple[str, ...]
    """One a robot, without slashes at the ends. A lone robot's may be empty."""

    def text(self, name: str) -> str:
        """Return a launch argument as it was given."""
        return self.values[name]

    def flag(self, name: str) -> bool:
        """Return a launch argument that is `true` or `false`."""
        return self.values[name] == "true"

    def number(self, name: str, low: float, high: float) -> float:
        """Return a launch argument as a number. Raise ConfigError outside `low` to `high`."""
        number = to_number(self.values[name])
        if number is None or not low <= number <= high:
            given = self.values[name]
            raise ConfigError(f"{name} must be a number from {low:g} to {high:g}, not {given!r}")
        return number

    def port(self, name: str) -> int:
        """Return a launch argument as a TCP port. Raise ConfigError if it is none."""
        number = self.number(name, 0, 65535)
        if not number.is_integer():
            raise ConfigError(f"{name} must be a whole number, not {self.values[name]!r}")
        return int(number)

    def whole(self, name: str) -> int:
        """Return an argument that is a whole number from 0."""
        if not self.values[name].isdecimal() or int(self.values[name]) >= 2**53:
            raise ConfigError(f"{name} must be a whole number from 0, not {self.values[name]!r}")
        return int(self.values[name])

    def path(self, name: str) -> str:
        """Absolute, because a node's folder need not be the user's. Empty if not given."""
        return str(Path(self.values[name]).expanduser().absolute()) if self.values[name] else ""
