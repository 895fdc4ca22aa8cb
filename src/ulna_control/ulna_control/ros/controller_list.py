"""Ulna's modes in the terms of ros2_control: controllers that are active, and can be switched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ulna_client import Answer, Command
from ulna_client.status import Lifecycle, Phase
from ulna_control.manager import Manager
from ulna_core import CommandRefused
from ulna_core.answers import require
from ulna_core.errors import unknown
from ulna_core.modes import MODES, Space

BROADCASTER = "joint_state_broadcaster"
CONTROLLERS = {
    "joint_trajectory_controller": ("ulna/JointTrajectoryController", Space.JOINT),
    "forward_position_controller": ("ulna/ForwardCommandController", Space.JOINT),
    "forward_effort_controller": ("ulna/ForwardCommandController", Space.EFFORT),
    "task_space_controller": ("ulna/TaskSpaceController", Space.TASK),
    "gravity_compensation_controller": ("ulna/GravityCompensationController", Space.NONE),
    "custom_controller": ("ulna/CustomController", Space.CUSTOM),
}
"""Each one's type, by which rqt knows a trajectory controller, and the modes that it stands for."""


@dataclass(frozen=True)
class ListedController:
    """A line of `ros2 control list_controllers`."""

    name: str
    type: str
    active: bool
    commands: list[str]


class ControllerList:
    """A controller is active while the robot is, in a mode that takes its kind of target."""

    def __init__(self, manager: Manager, execute: Callable[[Command], Answer]) -> None:
        self._manager, self._execute = manager, execute
        hardware, names = manager.hardware, manager.robot.names
        self.command_interfaces = [f"{name}/{hardware.command_interface}" for name in names]
        self.state_interfaces = [f"{n}/{kind}" for n in names for kind in hardware.state_interfaces]
        offered = {MODES[name].space for name in manager.modes.names}
        self._spaces = {name: space for name, (_, space) in CONTROLLERS.items() if space in offered}

    def controllers(self) -> list[ListedController]:
        """Return the controllers that this robot has."""
        return [ListedController(BROADCASTER, "ulna/JointStateBroadcaster", True, [])] + [
            ListedController(
                name, CONTROLLERS[name][0], self._active(name), self.command_interfaces
            )
            for name in self._spaces
        ]

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> str:
        """Change the mode, or stop if no controller is left. Raises `CommandRefused`.

        Activating ends a stop, but it never powers the robot or clears a fault.
        """
        if BROADCASTER in deactivate:
            raise CommandRefused(f"{BROADCASTER} is always active")
        activate = [name for name in activate if name != BROADCASTER]
        for name in (*activate, *deactivate):
            if name not in self._spaces:
                raise CommandRefused(unknown("controller", name, self._spaces))
        spaces = {self._spaces[name] for name in activate}
        if len(spaces) > 1:
            raise CommandRefused(f"{' and '.join(activate)} need the same joints")
        if spaces:
            return self._activate(*spaces)
        if not any(map(self._active, deactivate)):
            return "nothing to switch"
        require(self._execute(Command("stop")))
        return "stopped: the robot holds its pose until a controller is activated"

    def _active(self, name: str) -> bool:
        manager = self._manager
        return manager.lifecycle.phase is Phase.ACTIVE and manager.mode.space is self._spaces[name]

    def _activate(self, space: Space) -> str:
        manager = self._manager
        stopped = manager.lifecycle is Lifecycle.STOPPED
        if not stopped:
            manager.require_free()
        if manager.mode.space is not space:
            mode = next(name for name in manager.modes.names if MODES[name].space is space)
            require(self._execute(Command("mode", name=mode)))
        if stopped:
            require(self._execute(Command("enable")))
        return f"active in mode {manager.mode.name}"
