"""The hardware contract: what the controller manager asks of a real or simulated robot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ulna_core.geometry import Array, Pose
from ulna_core.robot import RobotConfig
from ulna_core.scene import SceneBox
from ulna_core.sensors import Reading

Interface: TypeAlias = Literal["position", "velocity", "effort"]


@dataclass(slots=True, eq=False)
class HardwareState:
    """One sample of a robot. Arrays are (dof,), and are never changed once returned."""

    position: Array
    velocity: Array
    effort: Array
    time: float
    """When it was read, s: `time.monotonic()`, or a simulator's own time."""
    age: float = 0.0
    """How long before `time` the sample was taken, s."""
    fault: str = ""
    """Why the robot must not move now. The manager latches it."""
    resets: int = 0
    """How often a simulator has put the robot back at its start."""
    sensors: Mapping[str, Reading] = field(default_factory=dict)
    """Further readings, by the name of the topic that each goes out on."""
    stalled: bool = False
    """The fault is a joint that pushes in vain, so a hold must not keep its reference."""
    dropouts: int = 0
    """How often a joint has come back limp. It has fallen, so a hold must start again."""


class Hardware(ABC):
    """A back end. It is built as `Class(robot, **options)`, which must touch no device.

    The lifecycle is ros2_control's, and each state is defined by what may happen in it:

        unconfigured   nothing is open
          | configure()                  ^ cleanup()
        inactive       read(); the robot is sent nothing that could move it
          | activate()                   ^ deactivate()
        active         read(), then write(), once a period

    A method that fails raises `HardwareError`. The attributes may be set in `configure`.
    """

    command_interface: Literal["position", "effort"] = "position"
    state_interfaces: tuple[Interface, ...] = ("position", "velocity", "effort")
    """The state's arrays that carry information. The others are zeros, and unpublished."""
    estimated: tuple[Interface, ...] = ()
    """Those of `state_interfaces` that are not measured."""
    period: float = 0.01
    """Seconds between ticks."""
    delay: float = 0.001
    """Seconds from a sample to the effort that answers it. This bounds the gains."""
    stale_after: float = 0.2
    """The age, in seconds, at which state is a fault."""
    stiffness: Array | None = None
    """N m/rad of each position servo, infinite if it does not sag. Compensated modes need it."""
    simulated: bool = False
    holds_torque: bool = False
    """Whether a joint may be powered, for servos that stay so without a host. `configure` sets
    it if an earlier host left them on, and only a `deactivate` that succeeds clears it."""

    def __init__(self, robot: RobotConfig) -> None:
        self.robot = robot
        """`configure` may replace it with a calibrated copy."""

    def configure(self) -> None:
        """Open the device and check that it is this robot. Afterwards `read` has a sample."""

    @abstractmethod
    def activate(self) -> None:
        """Power the joints where they are. Also called on an active robot, to end a fault."""

    @abstractmethod
    def read(self) -> HardwareState:
        """The newest sample. When the device is silent, the last one with a growing `age`."""

    @abstractmethod
    def write(self, command: Array) -> None:
        """Send goals (rad) or efforts (N m), as `command_interface` says."""

    @abstractmethod
    def deactivate(self) -> None:
        """Release the joints. One that fails must not keep the rest from being released."""

    def cleanup(self) -> None:
        """Close the device. Joints that are still powered stay so."""

    def clear_fault(self) -> None:
        """Forget latched faults and reconnect, so that `read` shows what is wrong now."""

    def diagnostics(self) -> Mapping[str, str]:
        """Keys for the manager's `status`, such as temperatures and counts of lost replies."""
        return {}


class Simulator(Hardware):
    """Hardware whose time passes only when it is stepped."""

    simulated = True
    steps_a_tick = 1
    """Periods from one command to the next. Servos have loops of their own between the two."""

    @abstractmethod
    def step(self) -> None:
        """Advance by one period."""

    @abstractmethod
    def reset(self) -> None:
        """Put the robot and the scene back at their start. Time goes on from where it was."""

    @abstractmethod
    def push(self, link: str, force: Array, torque: Array, duration: float) -> None:
        """Apply a wrench, in the base link's axes, at a link's origin for `duration` seconds."""

    def seed(self, seed: int) -> None:
        """Seed the draws of the resets to come. A simulator that draws nothing ignores it."""

    def locate(self, other: "Simulator") -> tuple[str, Pose] | None:
        """Return the name and base, in this one's base frame, of a robot in the same world."""
        return None

    def scene(self) -> list[SceneBox]:
        """Return the objects around the robot, as they are now."""
        return []
