"""Running a user's controller so that its mistakes end in a hold."""

import signal
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ulna_control.limiter import BadCommand
from ulna_core import CommandRefused, Controller, HardwareState, JointCommand, RobotConfig, Target
from ulna_core.errors import one_line
from ulna_core.geometry import Array

MAX_SLOW_TICKS = 50
HANG_LIMIT = 1.0
"""Seconds in one call, computing or blocked, after which it is interrupted."""
T = TypeVar("T")


class Custom(Controller):
    """`budget` is the seconds that one `update` may take. Every failure is a `BadCommand`."""

    def __init__(self, robot: RobotConfig, factory: type[Controller], budget: float) -> None:
        super().__init__(robot)
        self._budget, self._slow_ticks = budget, 0
        self._interruptible = threading.current_thread() is threading.main_thread()
        if self._interruptible:
            signal.signal(signal.SIGALRM, _interrupt)
        self._inner = self._call(factory, robot, limit=30 * HANG_LIMIT)

    def set_target(self, target: Target) -> None:
        self._call(self._inner.set_target, target, may_refuse=True)

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        own = replace(state, position=state.position.copy(), velocity=state.velocity.copy())
        started = time.perf_counter()
        command = self._call(self._inner.update, own, reference.copy(), dt)
        slow = time.perf_counter() - started > self._budget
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
        others = signal.setitimer(signal.ITIMER_REAL, limit * self._interruptible)
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            if may_refuse and isinstance(error, CommandRefused):
                raise
            raise BadCommand(f"it raised {one_line(error)}") from error
        finally:
            signal.setitimer(signal.ITIMER_REAL, *others)


def _interrupt(*_: object) -> None:
    raise TimeoutError("the call did not return")
