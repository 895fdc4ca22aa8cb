"""The control loop that every host runs: one clock, one world, and a manager for each robot."""

import math
import time
from collections.abc import Sequence
from functools import partial
from itertools import permutations

from ulna_client import Answer, Box, Command, Description, State, Status
from ulna_control.commands import Commands
from ulna_control.lifecycle import ACTIVATED
from ulna_control.manager import Manager
from ulna_control.sampling import StateSampler
from ulna_control.status import StatusReporter
from ulna_core import CommandRefused, Simulator
from ulna_core.answers import SIMULATION_OPS, answer, not_simulated, topic_of
from ulna_core.command_order import CommandOrder
from ulna_core.pacer import MAX_BACKLOG
from ulna_core.simulation import Simulation, as_boxes

STATE_RATE = 120.0
"""Hz. A simulator's ticks are run in batches at this rate; hardware gets the nearest it can."""


class Runtime:
    """Ticks managers that share a clock and a period, and takes every command for them.

    It starts no thread and never waits. A host calls `cycle`, publishes when that says so, and
    waits until `deadline` in its own way. For one thread at a time.
    """

    def __init__(self, managers: Sequence[Manager]) -> None:
        self.managers, self.clock = tuple(managers), managers[0].clock
        self.commands = tuple(Commands(manager) for manager in managers)
        self._simulators = [m.hardware for m in managers if isinstance(m.hardware, Simulator)]
        _keep_apart(managers)
        self._steps_to_tick, self._makes_up = 0, False
        self.simulation: Simulation | None = None
        self.period = managers[0].hardware.period
        """Seconds between cycles."""
        if self._simulators:
            self.simulation = Simulation(self._simulators, self._simulate, self.clock)
            self.period = 1 / STATE_RATE
        self.deadline = -math.inf
        """When the next cycle is due, on `clock`."""
        self._cycles, self._cycles_a_state = 0, max(round(1 / (STATE_RATE * self.period)), 1)
        rate = 1 / (self.period * self._cycles_a_state)
        self._reporters = [StatusReporter(manager, rate) for manager in managers]
        now = time.monotonic if self.clock.real_time else self.clock.now
        self._orders = [CommandOrder(now) for _ in managers]
        self._samplers = [StateSampler(manager) for manager in managers]

    def tick(self) -> None:
        """Run one period of the hardware: read, control, limit, write."""
        if self._simulators:
            self._simulate(1)
            return
        for manager in self.managers:
            manager.sense()
            manager.tick()

    def cycle(self, *, make_up: bool = False) -> bool:
        """Run the ticks that are due, and set `deadline`. Returns whether to publish state.

        After a stall the beat starts afresh, since catching up would crowd a bus. With `make_up`,
        a simulation that is under 0.1 s late runs each cycle that it has missed.
        """
        now, simulation = self.clock.now(), self.simulation
        self._makes_up = make_up and simulation is not None and simulation.clock is self.clock
        patience = MAX_BACKLOG if self._makes_up else self.period / 2
        self.deadline = (self.deadline if now - self.deadline < patience else now) + self.period
        if simulation:
            self._advance(simulation, self.deadline - self.period / 2)
        else:
            self.tick()
        self._cycles += 1
        return self._cycles % self._cycles_a_state == 0

    def catch_up(self) -> None:
        """Take a simulation's steps that are due, so that a command need not wait for a cycle."""
        if self.simulation:
            self._advance(self.simulation, self.deadline)

    def execute(self, command: Command) -> Answer:
        """Carry out a command for the robot `command.robot`, whole or not at all.

        One that has waited too long, or that a later `stop` has overtaken, is refused.
        """
        outcome = self._orders[command.robot].execute(
            command, partial(answer, handler=self._carry_out)
        )
        if not outcome.carried_out:
            self.managers[command.robot].last_refusal = f"{topic_of(command)}: {outcome.reason}"
        return outcome

    def status(self, robot: int = 0) -> Status:
        """Return a robot's status: the same object for as long as there is nothing new to tell."""
        return self._reporters[robot].status()

    def state(self, now: int, robot: int = 0) -> State | None:
        """Return a robot's new sample, if it has one. `now` is the present stamp in ns."""
        return self._samplers[robot].sample(now, self.status(robot))

    def scene(self, robot: int = 0) -> tuple[Box, ...]:
        """Return the objects around a simulated robot."""
        return as_boxes(self._simulators[robot].scene()) if self._simulators else ()

    def description(self, robot: int, namespace: str, *, meshes: bool) -> Description:
        """Return what a client must know of a robot. With `meshes`, its URDF names those."""
        config = self.managers[robot].robot
        urdf = config.description(with_meshes=meshes)
        return Description.of(config.summary(), urdf, self.status(robot), namespace, robot)

    def shut_down(self) -> None:
        """Begin to park each real robot. Go on cycling for as long as `parking` is true."""
        for manager in self.managers:
            if not manager.hardware.simulated:
                manager.shut_down()

    @property
    def parking(self) -> bool:
        """Whether a real robot is on its way to its rest pose."""
        return any(m.parking and not m.hardware.simulated for m in self.managers)

    @property
    def failed_to_park(self) -> bool:
        """After parking, whether a real robot that this runtime has powered still is."""
        return any(m.lifecycle in ACTIVATED and not m.hardware.simulated for m in self.managers)

    def close(self) -> str:
        """Close the hardware. Returns a warning if a real robot is left powered, and else ""."""
        powered = any(m.powered and not m.hardware.simulated for m in self.managers)
        for manager in self.managers:
            manager.hardware.cleanup()
        warning = "the arm was not parked, and is still powered: support it, then switch it off"
        return warning if powered else ""

    def _advance(self, simulation: Simulation, until: float) -> None:
        simulation.advance(until if self._makes_up else math.inf)

    def _simulate(self, steps: int) -> None:
        """A simulation is read after its steps, so each manager's state is always the present."""
        managers, simulators = self.managers, self._simulators
        while steps:
            if not self._steps_to_tick:
                self._steps_to_tick = simulators[0].steps_a_tick
                for manager in managers:
                    manager.tick()
            batch = min(steps, self._steps_to_tick)
            steps, self._steps_to_tick = steps - batch, self._steps_to_tick - batch
            for simulator in simulators * batch:
                simulator.step()
            for manager in managers:
                manager.sense()

    def _carry_out(self, command: Command) -> str:
        if command.op not in SIMULATION_OPS:
            return self.commands[command.robot].carry_out(command)
        if self.simulation is None:
            raise CommandRefused(not_simulated(command.op))
        done = self.simulation.carry_out(command)
        if command.op == "reset":  # what follows must not depend on when it came
            self._steps_to_tick = 0
            for manager in self.managers:
                manager.sense()
        return done


def _keep_apart(managers: Sequence[Manager]) -> None:
    """Tell each guard of the other arms in its simulated world."""
    for one, other in permutations(managers, 2):
        ours, theirs = one.hardware, other.hardware
        if not (isinstance(ours, Simulator) and isinstance(theirs, Simulator)):
            continue
        if found := ours.locate(theirs):
            name, base = found
            one.guard.add_neighbour(name, other.guard, base, other.posture)
