"""A runtime for the bring-up tools, so that all their motion passes the limiter."""

from contextlib import suppress

import numpy as np

from ulna_client.clock import Clock
from ulna_control.controllers.trajectory import Trajectory
from ulna_control.limits.setup import guard_for
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import CommandRefused, Hardware, HardwareError, HardwareState
from ulna_core.geometry import Array

SETTLE_TIME = 0.3
GIVE_UP_AFTER = 5.0
"""s past its time at which a move that is held back is no longer waited for."""
OWNER = "bring-up"


class ManagedRig:
    """A runtime that is cycled on the port's clock.

    It guards against neither the table nor the arm itself: these tools move an arm whose
    calibration is yet to be proved, so where its links are is not known.
    """

    def __init__(self, hardware: Hardware, clock: Clock) -> None:
        self.hardware, self.robot, self.clock = hardware, hardware.robot, clock
        self.manager = Manager(hardware, clock=clock, guard=guard_for(hardware, "none", False))
        self.runtime = Runtime([self.manager])
        self.commands = self.runtime.commands[0]

    @property
    def state(self) -> HardwareState:
        """The newest measured state."""
        return self.manager.state

    @property
    def reference(self) -> Array:
        """The limited joint positions that the arm is following, rad."""
        return self.manager.drive.limiter.reference

    @property
    def fault(self) -> str:
        """The latched fault, or an empty string."""
        return self.manager.fault

    def enable(self) -> None:
        """Power the arm in a joint mode, with gravity compensation where there is any."""
        offered = "joint_pd_compensated" in self.manager.modes.names
        self.manager.set_mode("joint_pd_compensated" if offered else "position")
        self.manager.enable()

    def target(self, goal: Array) -> None:
        """Send a joint target (rad, one per joint)."""
        self.commands.target_joints(self.robot.names, goal)

    def take_over(self, goal: Array) -> None:
        """Send a joint override (rad, one per joint), as an operator's device does."""
        self.commands.override(OWNER, self.robot.names, goal)

    def tick(self) -> HardwareState:
        """One period, whatever the manager's state."""
        self.runtime.cycle()
        self.clock.sleep(self.runtime.deadline - self.clock.now())
        return self.state

    def run(self, seconds: float) -> list[HardwareState]:
        """Tick for `seconds`, and return each tick's state."""
        end, states = self.clock.now() + seconds, [self._tick_or_fail()]
        while self.clock.now() < end:
            states.append(self._tick_or_fail())
        return states

    def move(self, goal: Array, speed: float) -> list[HardwareState]:
        """Ease to `goal` (rad) at up to `speed` (rad/s), and return each tick's state."""
        self.manager.require_free()
        move = Trajectory.ease(self.robot, self.reference, goal, speed)
        move.stuck_pace = 1.0  # a blocked joint must show as a stall
        self.manager.motion.start(move, OWNER, self.manager.mode.compensated)
        states = []
        while move.elapsed < move.spline.duration + SETTLE_TIME and move.overdue < GIVE_UP_AFTER:
            states.append(self._tick_or_fail())
            if self.manager.motion.controller is not move:
                raise CommandRefused(f"the move was given up: {self.manager.last_refusal}")
        return states

    def tcp(self, position: Array) -> Array:
        """Return the TCP's position (m) at joint positions `position` (rad)."""
        return self.manager.model.pose(position).position

    def axis(self, position: Array, index: int) -> Array:
        """Return joint `index`'s axis in the base frame, at joint positions `position` (rad)."""
        return self.manager.model.jacobian(position)[3:, index] if self.robot.tcp else np.zeros(3)

    def leave(self, park: bool = True) -> bool:
        """Park or stop the arm, and switch it off if it is at rest."""
        manager = self.manager
        if park:
            manager.shut_down()
            while manager.parking:
                self.tick()
        else:
            manager.stop()
            for _ in range(2):  # away from its rest pose, an arm must be asked twice
                with suppress(CommandRefused):
                    manager.disable()
        return not manager.powered

    def _tick_or_fail(self) -> HardwareState:
        state = self.tick()
        if self.fault:
            raise HardwareError(self.fault)
        return state
