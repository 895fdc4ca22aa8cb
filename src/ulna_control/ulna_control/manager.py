"""The controller manager: read, control, limit, write; and who may command.

A fault outranks `stop`, which outranks an override, which outranks the mode's own targets.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ulna_client import Contact, Lifecycle, Phase
from ulna_client.clock import Clock
from ulna_control.available_modes import AvailableModes
from ulna_control.controllers.custom import Custom
from ulna_control.controllers.goal import JointGoal
from ulna_control.controllers.torque import GravityCompensation
from ulna_control.controllers.trajectory import Trajectory
from ulna_control.drive import STILL_SPEED, Drive
from ulna_control.lifecycle import ACTIVATED, RUNNING, WRITING, LifecycleEvent, after
from ulna_control.limiter import BadCommand
from ulna_control.limits.collision import CollisionLimit, Posture
from ulna_control.limits.setup import guard_for, own_limits
from ulna_control.motion import Motion
from ulna_control.parking import Parking, is_parked
from ulna_control.user_code import UserCode
from ulna_core import (
    CommandRefused,
    ConfigError,
    Controller,
    Hardware,
    HardwareError,
    HardwareState,
    Simulator,
)
from ulna_core.errors import CommandOverridden
from ulna_core.geometry import Array
from ulna_core.model import Model
from ulna_core.modes import Space

HOME_SPEED = 1.5
"""rad/s at the peak."""
CONFIRM_WITHIN = 10.0
"""Seconds in which a second `disable` releases an arm that cannot be parked."""
SETTLE_TIME = 0.1
MAX_TICK = 0.04
"""s. A longer stall of the loop is not made up for, since that would be a jump."""


class Manager:
    """Runs configured hardware. Time is the hardware's own, so a paused simulation waits."""

    def __init__(
        self,
        hardware: Hardware,
        controller: type[Controller] | None = None,
        *,
        controller_budget: float | None = None,
        allow_gravity_comp: bool = False,
        clock: Clock | None = None,
        guard: CollisionLimit | None = None,
    ) -> None:
        """`controller_budget` is the seconds that a user's controller may take on wall time.

        Without a `guard`, it makes the one that the robot file and the scene describe.
        """
        self.clock = clock or Clock()
        self.hardware, self.robot = hardware, hardware.robot
        if hardware.command_interface == "effort" and not self.robot.has_dynamics:
            raise ConfigError(f"torque control needs <inertial> figures in {self.robot.urdf.path}")
        self.model = Model(self.robot)
        self.state = state = hardware.read()
        arrays, dof = (state.position, state.velocity, state.effort), self.robot.dof
        if not all(isinstance(a, np.ndarray) and a.shape == (dof,) for a in arrays):
            name = type(hardware).__name__
            raise ConfigError(f"{name}.read must give NumPy arrays, each of {dof} values")
        self._time_moved_at = self.clock.now()
        self.guard = guard or guard_for(hardware)
        limits = [self.guard, *own_limits(self.robot)]
        self.drive = Drive(hardware, self.model, self.state.position, limits)
        self._parking: Parking | None = None
        self._dropouts_at_fault = 0
        self.motion = Motion(self.robot, self.model, self.drive, lambda: self.state)
        self.modes = AvailableModes(
            hardware, self.drive, controller is not None, allow_gravity_comp
        )
        self.mode = self.modes.mode(self.modes.default)
        self.lifecycle = Lifecycle.INACTIVE
        self.enabled_at: float | None = None
        """Unix time, or a stepped clock's. A change tells a client of a stop that it missed."""
        self.fault = ""
        self.last_refusal = ""
        self.owner: str | None = None
        """Who has taken over."""
        self.user_code = UserCode(controller, watch=self.clock.real_time)
        steps = hardware.steps_a_tick if isinstance(hardware, Simulator) else 1
        self._period = steps * hardware.period
        self._budget = (controller_budget or self._period) if self.clock.real_time else None
        self._custom: Custom | None = None
        self._custom_failure = ""
        self._ticked_at = self.state.time - self._period
        self._asked_to_drop_at = self._moved_at = -math.inf

    @property
    def phase(self) -> Phase:
        """The lifecycle in four words."""
        return self.lifecycle.phase

    @property
    def powered(self) -> bool:
        """By this manager, by an earlier one, or because a release failed."""
        return self.lifecycle in ACTIVATED or self.hardware.holds_torque

    @property
    def commanding(self) -> bool:
        """Whether commands are reaching the hardware."""
        return self.lifecycle in WRITING

    @property
    def parking(self) -> bool:
        """Whether the robot is on its way to its rest pose, to be released there."""
        return self.lifecycle is Lifecycle.PARKING

    def contact(self) -> Contact | None:
        """Return the nearest two bodies that the guard keeps apart, if they are within 10 mm."""
        if not self.commanding:  # or else the limiter has it follow the reference
            self.guard.follow(self.state.position)
        return self.guard.contact()

    def posture(self) -> Posture:
        """Return the reference and the measured position, for the guards of other arms."""
        position = self.state.position
        return Posture(self.drive.limiter.reference if self.commanding else position, position)

    def tick(self) -> None:
        """Control, limit and write, from the state that `sense` last read."""
        if self.user_code.reloaded():
            self._restart_custom()
        state = self.state
        elapsed, self._ticked_at = state.time - self._ticked_at, state.time
        if self.commanding and elapsed > 0:
            try:
                self._control(state, elapsed)
            except (HardwareError, OSError) as error:
                self._trip(str(error), LifecycleEvent.LOSE_STATE)

    def sense(self) -> None:
        """Read the hardware, and latch whatever is wrong with it."""
        resets = self.state.resets
        problem = self._read()
        if self.state.resets != resets:
            self._start_from_here()
        if problem:
            self._trip(problem, LifecycleEvent.LOSE_STATE if self._stale else LifecycleEvent.FAULT)

    def set_mode(self, name: str) -> None:
        """Change the control mode. Raises `CommandRefused` if it is not available."""
        mode, before = self.modes.mode(name), self.mode
        self.mode, self._custom, self._custom_failure = mode, None, ""
        if self.lifecycle is not Lifecycle.ACTIVE:
            return
        if mode.space is before.space and mode.space in (Space.TASK, Space.JOINT):
            self.motion.compensated = mode.compensated
        elif before.compensated and not mode.compensated:  # the sag is what was asked for
            self.motion.hold(compensated=True)
            self.motion.compensated = False
        elif mode is not before or mode.space is Space.CUSTOM:
            self._resume()

    def enable(self) -> str:
        """Power the robot where it is. This also ends a stop, an override and a past fault."""
        self._asked_to_drop_at = -math.inf  # a later `disable` confirms nothing
        if self.phase in (Phase.FAULT, Phase.INACTIVE):
            self.hardware.clear_fault()
            if problem := self._read():
                raise CommandRefused(f"cannot enable: {problem}")
            held = self.lifecycle in ACTIVATED and self.state.dropouts == self._dropouts_at_fault
            self.hardware.activate()
            self._read()  # over a radio that took a while, and the arm may have been coasting
            if held:
                self.drive.take_up(self.state)
            else:
                self.drive.restart(self.state.position)
        elif self.lifecycle is Lifecycle.ACTIVE and (
            self.mode.space is not Space.CUSTOM or self.motion.controller is self._custom
        ):
            return "already enabled"
        if self.lifecycle not in (Lifecycle.ACTIVE, Lifecycle.OVERRIDDEN):
            now = time.time() if self.clock.real_time else self.clock.now()
            self.enabled_at = max(now, (self.enabled_at or 0.0) + 1e-6)
        self._fire(LifecycleEvent.ENABLE)
        self.fault, self.owner = "", None
        self._resume()
        return f"enabled in mode {self.mode.name}"

    def disable(self) -> str:
        """Park, then release. An arm that cannot be parked is released only when asked twice."""
        if not self.powered:
            return "already released"
        if self._safe_to_release():
            return self._release()
        if self.phase is Phase.ACTIVE and self.robot.rest is not None:
            if not self.parking:
                self.require_free()
                self._park(self.robot.rest)
            return "parking in the rest pose; it is released when it is there"
        asked_at, self._asked_to_drop_at = self._asked_to_drop_at, self.state.time
        if self.state.time - asked_at < CONFIRM_WITHIN:
            return self._release()
        why = "it has no rest pose" if self.robot.rest is None else "`enable` it first to park it"
        raise CommandRefused(
            f"the arm would fall ({why}). To release it where it is, support it and "
            f"call `disable` again within {CONFIRM_WITHIN:g} s"
        )

    def shut_down(self) -> None:
        """Begin to leave: tick until `parking` ends. An arm that may not move stays powered."""
        self._fire(LifecycleEvent.HAND_BACK)
        self.owner, self._asked_to_drop_at = None, -math.inf
        if self.lifecycle in ACTIVATED:  # a launch that only watched leaves the arm as it found it
            with suppress(CommandRefused):
                self.disable()

    def stop(self) -> str:
        """Hold here, and refuse commands until `enable`."""
        if self.lifecycle in RUNNING:
            self._fire(LifecycleEvent.STOP)
            self.motion.hold(compensated=True, source="stop")
        activated = self.lifecycle in ACTIVATED
        return "stopped; `enable` resumes" if activated else "the robot is not enabled"

    def hold(self) -> str:
        """Stay here until the next target."""
        self.require_free()
        if self.motion.source != "hold":  # starting again and again would let a load creep down
            self.motion.hold(self.mode.compensated)
        return "holding"

    def home(self) -> str:
        """Ease to the home pose."""
        self.require_free()
        start = self.drive.limiter.stopping_point()
        move = Trajectory.ease(self.robot, start, self.robot.home, HOME_SPEED)
        self.motion.start(move, "home", self.mode.compensated)
        return f"going home, in {move.spline.duration:.1f} s"

    def take_over(self, owner: str) -> None:
        """Give the robot to an operator, from a hold, unless that one has it already."""
        self.require_override(owner)
        if self.lifecycle is Lifecycle.ACTIVE:
            self._fire(LifecycleEvent.TAKE_OVER)
            self.owner = owner
            self.motion.hold(compensated=True)

    def hand_back(self, owner: str) -> None:
        """End an operator's take-over, and hold for the mode."""
        self.require_override(owner)
        if self.lifecycle is Lifecycle.OVERRIDDEN:
            self._fire(LifecycleEvent.HAND_BACK)
            self.owner = None
            self.hold()

    def require_free(self) -> None:
        """Raise `CommandRefused` unless a target would be obeyed."""
        if reason := self.lifecycle.refusal(self.fault, self.owner or ""):
            overridden = self.lifecycle is Lifecycle.OVERRIDDEN
            raise (CommandOverridden if overridden else CommandRefused)(reason)

    def require_override(self, owner: str) -> None:
        """Raise `CommandRefused` unless an override in the name of `owner` would be obeyed."""
        if self.lifecycle is not Lifecycle.OVERRIDDEN:
            self.require_free()
        elif owner != self.owner:
            raise CommandRefused(f"{self.owner!r} has already taken over")

    def custom(self) -> Custom:
        """The user's controller, running. Raises `CommandRefused` if it has failed."""
        if self._custom is None and not self._custom_failure:  # the mode was set in an override
            self._resume()
        if self._custom is None:
            raise CommandRefused(f"{self._custom_failure}. Set the mode again to restart it")
        return self._custom

    def give_way(self, error: BadCommand) -> None:
        """Replace a controller that has failed by a hold."""
        self._custom = None
        self._custom_failure = f"the {self.motion.source} controller gave way to a hold: {error}"
        self.last_refusal = self._custom_failure
        if self.motion.source == "custom":
            self.user_code.fail(self._custom_failure)
        self.motion.hold(compensated=True)

    def _control(self, state: HardwareState, elapsed: float) -> None:
        dt = min(elapsed, MAX_TICK)
        try:
            self.motion.update(state, elapsed, dt)
        except BadCommand as error:
            self.give_way(error)
            self.motion.update(state, 0.0, dt)
        if self.parking:
            self._finish_parking()
        elif self.mode.space is Space.NONE:
            self._float_once_still()

    def _fire(self, event: LifecycleEvent) -> None:
        self.lifecycle = after(self.lifecycle, event)
        if not self.parking:
            self.guard.permit(None)

    @property
    def _stale(self) -> bool:
        return self.state.age > self.hardware.stale_after

    def _read(self) -> str:
        """Update `state`, which is stale if it is unusable. Returns what is wrong, if anything."""
        try:
            state = self.hardware.read()
        except (HardwareError, OSError) as error:
            self.state = replace(self.state, age=math.inf)
            return str(error)
        if not math.isfinite(sum(state.position.tolist()) + sum(state.velocity.tolist())):
            self.state = replace(self.state, age=math.inf)
            return "the hardware reports a position or speed that is not finite"
        if not self.hardware.simulated and self._time_stands_still(state):
            self.state = replace(self.state, age=math.inf)
            return "the time of the hardware's states stands still; give time.monotonic()"
        fell, self.state = state.dropouts != self.state.dropouts, state
        if fell and self.phase is Phase.FAULT:  # the fault's hold is where the arm used to be
            self.drive.restart(state.position)
            self.motion.hold(compensated=True, source="fault")
        if self._stale:
            return state.fault or f"no state for more than {self.hardware.stale_after:g} s"
        return state.fault

    def _time_stands_still(self, state: HardwareState) -> bool:
        """No tick would ever run, and parking would never end."""
        if state.time != self.state.time:
            self._time_moved_at = self.clock.now()
        return self.clock.now() - self._time_moved_at > max(self.hardware.stale_after, 1.0)

    def _trip(self, problem: str, event: LifecycleEvent) -> None:
        latched = self.phase is Phase.FAULT
        self._fire(event)
        if latched:
            return
        self.fault, self._dropouts_at_fault = problem, self.state.dropouts
        self.motion.hold(compensated=True, source="fault")
        if self.lifecycle in ACTIVATED and self.robot.limp_on_fault:
            with suppress(HardwareError):
                self._release()

    def _start_from_here(self) -> None:
        self._ticked_at = self.state.time - self._period
        self.drive.restart(self.state.position)
        if self.lifecycle in (Lifecycle.ACTIVE, Lifecycle.PARKING):
            self._fire(LifecycleEvent.ENABLE)
            self._resume()
        else:
            self.motion.hold(compensated=True, source=self.motion.source)

    def _resume(self) -> None:
        """Hand the robot to its mode, holding where it is."""
        self.motion.hold(self.mode.compensated)
        if self.mode.space is Space.CUSTOM and self.user_code.controller is not None:
            self.motion.source = "custom"
            try:
                self._custom = Custom(self.robot, self.user_code, self._budget)
                self.motion.start(self._custom, "custom", compensated=True)
            except BadCommand as error:
                self.give_way(error)

    def _restart_custom(self) -> None:
        """New code takes the place of the old, from a hold. A stop, hold or override stands."""
        wanted = self.motion.controller is self._custom or (
            self._custom_failure and self.motion.source == "hold"
        )
        self._custom, self._custom_failure = None, ""
        if wanted and self.lifecycle is Lifecycle.ACTIVE and self.mode.space is Space.CUSTOM:
            self._resume()

    def _float_once_still(self) -> None:
        """`gravity_comp` has no brake, so it takes over only when a hold or `home` has settled."""
        holding = self.motion.controller
        if not isinstance(holding, JointGoal) or self.lifecycle is not Lifecycle.ACTIVE:
            return
        arrived = np.allclose(self.drive.limiter.reference, holding.goal, atol=1e-6)
        if not arrived or np.abs(self.state.velocity).max() > STILL_SPEED / 20:
            self._moved_at = self.state.time
        elif self.state.time - self._moved_at > SETTLE_TIME:
            weightless = GravityCompensation(self.robot, self.model, self.drive.takes_effort)
            self.motion.start(weightless, "gravity_comp", compensated=True)

    def _park(self, rest: Array) -> None:
        self._fire(LifecycleEvent.PARK)
        start, standing = self.drive.limiter.stopping_point(), self.motion.standing_goal()
        self._parking = Parking(self.robot, rest, start, standing)
        self.guard.permit(self._parking.goal)
        self.motion.start(self._parking.move, "park", True)

    def _finish_parking(self) -> None:
        assert self._parking is not None
        move = self._parking.move
        gains = self.motion.runs(move) and self._parking.gains(self.state)
        arrived = move.finished and np.allclose(self.drive.limiter.reference, move.goal, atol=0.02)
        if (arrived or not gains) and self._safe_to_release():
            self._release()
        elif not gains:
            cause = self.motion.blocked or "is something, or its floor_height, in the way?"
            self.stop()
            self.last_refusal = (
                f"disable: the arm did not reach its rest pose, so it stays powered; {cause}"
            )

    def _safe_to_release(self) -> bool:
        if self.robot.rest is None or self._stale or self.lifecycle is Lifecycle.FAULT_SILENT:
            return self.robot.limp_on_fault
        return is_parked(self.robot, self.robot.rest, self.state)

    def _release(self) -> str:
        self._fire(LifecycleEvent.RELEASE)
        self.owner, self._asked_to_drop_at = None, -math.inf
        self.motion.hold(compensated=True)
        self.hardware.deactivate()
        return "released"
