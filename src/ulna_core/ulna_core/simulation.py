"""Simulators on one clock, and the commands that pause, step, reset and push them."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from ulna_client import Box, Command
from ulna_client.clock import Clock
from ulna_core.errors import CommandRefused
from ulna_core.files import warn_once
from ulna_core.hardware import Simulator
from ulna_core.pacer import Pacer
from ulna_core.scene import SceneBox

PUSH_DURATION = 0.2
"""Simulated seconds for which one push acts."""
MAX_PUSH = 1000.0
"""N or N m. Far more would make the integration diverge."""
SCENE_PERIOD = 1 / 30
"""Seconds between samples of the scene, for those who watch it."""
MAX_BATCH = 0.004
"""Seconds of computing after which the steps left over wait, so that state still goes out."""
NOTICEABLE = 2.0
"""Seconds that a simulation has fallen behind when it says so."""
TOO_SLOW = "this computer cannot keep up, so simulated time runs slow; see `real_time_factor`"
_STEPS_A_LOOK = 10


class Simulation:
    """Has `run` step each simulator as many times as `clock` asks."""

    def __init__(
        self, simulators: Sequence[Simulator], run: Callable[[int], None], clock: Clock
    ) -> None:
        self.simulators, self.clock, self._run = simulators, clock, run
        self.pacer = Pacer(simulators[0].period)
        self._steps = 0
        self.advanced_to = clock.now()
        """The time on `clock` that the present state belongs to."""

    @property
    def elapsed(self) -> int:
        """Simulated time in ns."""
        return self._steps * round(self.pacer.period * 1e9)

    def advance(self, until: float = math.inf) -> None:
        """Take the steps that are due, or that were at the time `until` on `clock`.

        On a slow computer, simulated time falls behind.
        """
        self.advanced_to = min(self.clock.now(), until)
        due, end = self.pacer.due(self.advanced_to), time.monotonic() + MAX_BATCH
        while due:
            steps = min(due, _STEPS_A_LOOK)
            self._run(steps)
            due, self._steps = due - steps, self._steps + steps
            if self.clock.real_time and time.monotonic() > end:
                self.pacer.put_off(due)
                if self.pacer.lost > NOTICEABLE:
                    warn_once(TOO_SLOW)
                return

    def carry_out(self, command: Command) -> str:
        """Do one of `SIMULATION_OPS`, and say what was done. Raises `CommandRefused`."""
        simulator = self.simulators[command.robot]
        if command.op == "pause":
            self.pacer.paused = bool(command.paused)
            return "paused" if command.paused else "running"
        if command.op == "step":
            self.pacer.step_once()
            self.advance(self.advanced_to)  # or a cycle that is made up would be stamped earlier
            return f"advanced {simulator.period * 1e3:g} ms"
        if command.op == "reset":
            if command.seed is not None:
                simulator.seed(command.seed)
            simulator.reset()
            return "reset"
        force, torque = np.array(command.force), np.array(command.torque or (0.0, 0.0, 0.0))
        if not (np.abs((force, torque)) <= MAX_PUSH).all():
            raise CommandRefused(f"a push must be finite and at most {MAX_PUSH:g} N or N m")
        simulator.push(command.link or "", force, torque, PUSH_DURATION)
        return ""


def as_boxes(scene: Sequence[SceneBox]) -> tuple[Box, ...]:
    """Return a simulator's objects as the records that clients are given."""
    return tuple(box.record() for box in scene)
