"""The controller contract, which the built-in modes and users' own controllers share."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

from ulna_core.errors import CommandRefused
from ulna_core.geometry import Array
from ulna_core.hardware import HardwareState
from ulna_core.robot import RobotConfig


@dataclass(frozen=True, slots=True, eq=False)
class JointTarget:
    """Positions for all joints, (dof,), within their ranges."""

    position: Array


@dataclass(frozen=True, slots=True, eq=False)
class PoseTarget:
    """Where the TCP should be, in the base link's frame: (3,) and, if it matters, (3, 3)."""

    position: Array
    rotation: Array | None = None


Target: TypeAlias = JointTarget | PoseTarget


@dataclass(slots=True, eq=False)
class JointCommand:
    """What a controller asks for in one tick: a `position` or an `effort`, each (dof,).

    A position works on all hardware, and may come with the `velocity` at which it is moving.
    An effort needs hardware that takes torque. Both pass through the limiter.
    """

    position: Array | None = None
    velocity: Array | None = None
    effort: Array | None = None


@dataclass(frozen=True)
class Parameter:
    """A number that can be tuned while a controller runs: a slider, and a ROS parameter.

    Declare it in the class, and read it as an attribute:

        class PD(Controller):
            kp = Parameter(5.0, 0, 20, "N m/rad")
    """

    default: float
    low: float
    high: float
    unit: str = ""

    def __post_init__(self) -> None:
        for name in ("default", "low", "high"):
            object.__setattr__(self, name, float(getattr(self, name)))
        if not (self.low <= self.default <= self.high and 0 < self.high - self.low < math.inf):
            raise ValueError("Parameter(default, low, high) needs a finite range around default")

    def __get__(self, controller: object, owner: type | None = None) -> float:
        return self.default  # until the runtime sets an attribute of the same name


class Controller(ABC):
    """Turns state into a command, once a tick. A new one is made each time its mode starts."""

    def __init__(self, robot: RobotConfig) -> None:
        self.robot = robot

    def set_target(self, target: Target) -> None:
        """Take a target, or raise `CommandRefused`."""
        raise CommandRefused(f"{type(self).__name__} takes no targets")

    @abstractmethod
    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """The command for the next `dt` seconds.

        `reference` is the last position that the limiter let through, or the measured one
        after an effort. A motion that starts from it does not jump.
        """


def parameters_of(controller: type[Controller]) -> dict[str, Parameter]:
    """Return, by name, the parameters that a class declares or inherits."""
    members = {k: v for base in reversed(controller.__mro__) for k, v in vars(base).items()}
    return {name: member for name, member in members.items() if isinstance(member, Parameter)}
