"""A runtime that is stepped tick by tick, with its insides open. Scripts use `ulna.simulate`."""

from collections.abc import Iterator
from typing import Any

from ulna_client.clock import SteppedClock
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import Controller, Hardware, HardwareState, RobotConfig, Simulator, load_robot
from ulna_core.geometry import Pose
from ulna_core.loading import build, load_class


class SteppedRobot:
    """The manager of `ulna sim`, ticked by the caller.

    >>> arm = SteppedRobot.simulated("so101", scene="cube")
    >>> arm.commands.target_pose((0.25, 0.0, 0.15))
    ''
    >>> _ = arm.run(1.0)
    >>> round(float(arm.tcp.position[2]), 3)
    0.15
    """

    def __init__(self, hardware: Hardware, controller: type[Controller] | None = None) -> None:
        hardware.configure()
        self.hardware, self.robot = hardware, hardware.robot
        self.manager = Manager(hardware, controller, clock=SteppedClock())
        self.runtime = Runtime([self.manager])
        self.commands = self.runtime.commands[0]

    @classmethod
    def simulated(
        cls,
        robot: RobotConfig | str = "so101",
        mode: str | None = None,
        controller: type[Controller] | None = None,
        **options: Any,
    ) -> "SteppedRobot":
        """An enabled robot at home. `options` are the simulator's: plant, scene and payload."""
        robot = load_robot(robot) if isinstance(robot, str) else robot
        stepped = cls(build(load_class(robot.simulator, Simulator), robot, options), controller)
        stepped.manager.set_mode(mode or stepped.manager.mode.name)
        stepped.manager.enable()
        return stepped

    @property
    def state(self) -> HardwareState:
        """The newest measured state."""
        return self.manager.state

    @property
    def tcp(self) -> Pose:
        """The TCP's pose in the base frame."""
        return self.manager.model.pose(self.state.position)

    def ticks(self, seconds: float) -> Iterator[HardwareState]:
        """Tick for so long, yielding the state after each."""
        for _ in range(round(seconds / self.hardware.period)):
            self.manager.clock.sleep(self.hardware.period)
            self.runtime.tick()
            yield self.state

    def run(self, seconds: float) -> HardwareState:
        """Simulate for `seconds`, and return the state at the end."""
        for _ in self.ticks(seconds):
            pass
        return self.state
