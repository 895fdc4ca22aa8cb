"""Running a user's controller so that its mistakes end in a hold."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ulna_control.limiter import BadCommand
from ulna_core import CommandRefused, Controller, HardwareState, JointCommand, RobotConfig, Target
from ulna_core.controller import parameters_of
from ulna_core.geometry import Array
from ulna_core.loading import located
from ulna_core.worker import Hung, Worker

MAX_SLOW_TICKS = 50
HANG_LIMIT = 1.0
"""Seconds in one call, computing or blocked, after which it is abandoned."""
T = TypeVar("T")


class Custom(Controller):
    """`budget` is the seconds that one `update` may take. Every failure is a `BadCommand`.

    With a budget, the user's code runs in a thread of its own, so that the loop can leave it if it
    hangs. A stepped run has none: it calls directly, and waits for as long as it takes.
    """

    def __init__(
        self, robot: RobotConfig, factory: Callable[[RobotConfig], Controller], budget: float | None
    ) -> None:
        super().__init__(robot)
        self._budget, self._slow_ticks, self._took = budget or math.inf, 0, 0.0
        self._worker = None if budget is None else Worker("ulna controller")
        self.target: Target | None = None
        """The last one that the controller took."""
        self._inner = self._call(factory, robot, limit=30 * HANG_LIMIT)
        self._parameters = list(parameters_of(type(self._inner)))
        self._sends_effort: bool | None = None

    def require_gains(self) -> None:
        """Raise `CommandRefused` if the built-in law's gains have no part in what it sends."""
        if self._sends_effort is None and self._worker is None and not self._parameters:
            raise CommandRefused("your controller may not use the gains: let it run a tick first")
        if self._sends_effort or (self._sends_effort is None and self._parameters):
            names = ", ".join(self._parameters)
            remedy = f"set its parameters ({names})" if names else "declare a Parameter in it"
            raise CommandRefused(f"the gains are not those of your controller; {remedy}")

    def set_target(self, target: Target) -> None:
        """Pass a target on. The controller may refuse it."""
        self._call(self._inner.set_target, deepcopy(target), may_refuse=True)
        self.target = target

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return the controller's command, checked. It is given copies of the state."""
        own = replace(state, position=state.position.copy(), velocity=state.velocity.copy())
        command = self._call(self._inner.update, own, reference.copy(), dt)
        slow = self._took > self._budget
        self._slow_ticks = self._slow_ticks + 1 if slow else 0
        if self._slow_ticks >= MAX_SLOW_TICKS:
            budget = f"{self._budget * 1e3:g} ms"
            raise BadCommand(
                f"it was over its budget of {budget} for {MAX_SLOW_TICKS} ticks running"
            )
        if not isinstance(command, JointCommand) or (command.position is None) == (
            command.effort is None
        ):
            raise BadCommand("update must return a Command with either a position or an effort")
        self._sends_effort = command.effort is not None
        return JointCommand(
            *(self._array(command, key) for key in ("position", "velocity", "effort"))
        )

    def _array(self, command: JointCommand, key: str) -> Array | None:
        if getattr(command, key) is None:
            return None
        try:
            values = np.array(getattr(command, key), dtype=float)
        except (TypeError, ValueError):
            raise BadCommand(f"its {key} is not an array of numbers") from None
        if values.shape != (self.robot.dof,):
            raise BadCommand(f"its {key} has shape {values.shape}, not ({self.robot.dof},)")
        return values

    def _call(
        self,
        method: Callable[..., T],
        *arguments: Any,
        limit: float = HANG_LIMIT,
        may_refuse: bool = False,
    ) -> T:
        def timed() -> T:
            started = time.perf_counter()
            result = method(*arguments)
            self._took = time.perf_counter() - started
            return result

        try:
            return self._worker.call(timed, limit) if self._worker else method(*arguments)
        except Hung:
            raise BadCommand(f"its call did not return within {limit:g} s") from None
        except (Exception, SystemExit) as error:
            if may_refuse and isinstance(error, CommandRefused):
                raise
            raise BadCommand(f"it raised {located(error)}") from error
