"""Seeded runs of commands, faults, stalls, loads and obstacles, on both emulators.

One invariant stands above all: the arm is never driven anywhere unless the newest command asks
it. It is judged by where the emulated joints really are. A fall without power is not driven.
ULNA_SEEDS runs more seeds than the one.
"""

import math
import os
import random
from dataclasses import replace

import numpy as np
import pytest

from ulna_client import Command, Phase
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import load_robot
from ulna_hardware.backends import find_backend
from ulna_hardware.tools.device import Device

BRAKING = 0.5
"""Seconds for which a joint may go on as it went. A servo's own ramp takes 0.45 from top speed."""
STILL = 0.005
"""Metres that the TCP of an arm that is left alone may move, in all."""
YIELD = math.radians(8)
"""By which a powered joint may give, while its load changes."""
SETTLING = 0.8
"""Seconds after a change of load, in which only `YIELD` holds."""
SEEDS = range(int(os.environ.get("ULNA_SEEDS", 1)))


class Observer:
    """Watches the true joints, and knows only what the newest command has asked."""

    def __init__(self, emulator, tcp):
        self._emulator, self._tcp = emulator, tcp
        self.position, self.powered = self._truth()
        self.moving = False
        self._anchor, self._direction = self.position.copy(), np.zeros(6)
        self._braking_until, self._settled_at, self._tcp_anchor = np.zeros(6), 0.0, None

    def ask_to_move(self):
        self.moving = True

    def ask_to_stay(self):
        if self.moving:
            self.moving, self._anchor = False, self.position.copy()
            self._braking_until[:] = self._emulator.time + BRAKING
            self._settled_at, self._tcp_anchor = self._emulator.time + BRAKING, None

    def disturb(self):
        self._settled_at, self._tcp_anchor = self._emulator.time + SETTLING, None

    def put_by_hand(self):
        self.moving = True
        self.look()
        self.ask_to_stay()
        self.disturb()

    def look(self):
        before, now, was_powered = self.position, self._emulator.time, self.powered
        self.position, self.powered = self._truth()
        step = self.position - before
        if (was_powered & ~self.powered).any():  # it has fallen away from what was asked
            self.ask_to_stay()
        if not self.powered.all():
            self.disturb()
            self._braking_until[~self.powered] = now + BRAKING
        self._direction = np.where(self.moving | ~self.powered, np.sign(step), self._direction)
        onward = (now < self._braking_until) & (
            (self.position - self._anchor) * self._direction > 0
        )
        self._anchor = np.where(onward | ~self.powered, self.position, self._anchor)
        if self.moving:
            return
        driven = np.abs(self.position - self._anchor)[:5]
        assert driven.max() < YIELD, f"driven by {np.degrees(driven).round(1)} degrees"
        if now > self._settled_at:
            if self._tcp_anchor is None:
                self._tcp_anchor, self._anchor = self._tcp(self.position), self.position.copy()
            moved = math.dist(self._tcp(self.position), self._tcp_anchor)
            assert moved < STILL, f"the TCP has moved by {moved * 1e3:.1f} mm"

    def _truth(self):
        truth = self._emulator.truth()
        return np.array([*truth.position.values()]), np.array([*truth.powered.values()])


class Machine:
    """Each rule starts from whatever the last one has left."""

    def __init__(self, backend, seed):
        device = Device(find_backend(backend), load_robot("so101")).emulated()
        hardware = device.hardware()
        hardware.configure()
        self.emulator, self.clock, self.random = device.emulator, device.clock, random.Random(seed)
        self.inject, self.robot = self.emulator.inject, hardware.robot
        manager = Manager(hardware, clock=self.clock)
        self.runtime = Runtime([manager])
        self.observer = Observer(self.emulator, lambda q: manager.model.pose(q).position)
        assert self.send("mode", name="joint_pd_compensated").carried_out

    def send(self, op, **fields):
        answer = self.runtime.execute(Command(op, **fields))
        if answer.carried_out and op in ("joints", "home"):
            self.observer.ask_to_move()
        elif answer.carried_out and op in ("stop", "hold"):
            self.observer.ask_to_stay()
        return answer

    def run(self, seconds):
        end = self.clock.now() + seconds
        while self.clock.now() < end:
            self.runtime.cycle()
            if self.runtime.status().phase is Phase.FAULT:
                self.observer.ask_to_stay()
            self.clock.sleep(self.runtime.deadline - self.clock.now())
            self.observer.look()

    def stall(self, seconds):
        for _ in range(round(seconds / 0.01)):
            self.clock.sleep(0.01)
            self.observer.look()

    def deliver(self, *ops):
        """Commands that were given in this order during a stall, and arrive in the reverse."""
        given = [(op, self.clock.now() - 0.1 * (len(ops) - n)) for n, op in enumerate(ops)]
        for op, issued in reversed(given):
            self.runtime.execute(replace(Command(op), issued=issued))

    def pose(self):
        """A raised pose, well clear of the table and of the arm itself."""
        spans = ((-1.0, 1.0), (-0.5, 0.2), (-0.6, 0.2), (-0.5, 0.5), (-1.0, 1.0))
        return {
            n: self.random.uniform(*span) for n, span in zip(self.robot.names, spans, strict=False)
        }

    def raised(self):
        """Remove every cause, enable, and go to a new pose."""
        self.run(0.1)
        if not self.send("enable").carried_out:  # it lies beyond its range, so a hand lifts it
            for name, angle in zip(self.robot.names, self.robot.home, strict=True):
                self.inject(f"move {name} {angle}")
            self.observer.put_by_hand()
            self.run(0.3)
            answer = self.send("enable")
            assert answer.carried_out, answer.reason
            self.run(0.1)
            self.inject("free")
            self.observer.disturb()
        self.run(0.4)
        assert self.send("joints", joints=self.pose()).carried_out
        self.run(1.3)

    def load(self, kilograms):
        self.inject(f"load {kilograms}")
        self.observer.disturb()
        self.run(SETTLING + 0.1)

    def rule_power_cycle_in_a_stall(self):
        self.stall(self.random.uniform(0.3, 1.0))
        self.inject("power_cycle")
        self.stall(1.0)
        self.run(1.0)

    def rule_trouble_that_clears(self):
        heat = [f"temperature 2 {celsius}" for celsius in (66, 72, 69, 30)]
        for lines in (heat, ["alarm 2 8", "alarm 2 0"]):
            for line in lines:
                self.inject(line)
                self.run(0.7)
            self.raised()

    def rule_a_load_through_stops_and_reconnects(self):
        self.load(0.1)
        self.send("hold")
        self.run(0.5)
        for _ in range(3):
            self.inject("unplug")
            self.run(0.3)
            self.inject("plug")
            self.run(0.1)
            self.send("enable")
            self.run(0.3)
            self.send("stop")
            self.run(0.1)
        self.load(0)

    def rule_enable_then_stop_in_a_stall(self):
        self.send("stop")
        self.stall(1.0)
        self.deliver("enable", "stop")
        self.run(0.2)
        assert not self.runtime.status().can_command, "the last word was stop"

    def rule_two_disables_in_a_stall(self):
        self.send("stop")
        self.stall(2.0)
        self.run(0.02)
        self.deliver("disable", "disable")
        self.run(0.5)
        assert self.observer.powered.all(), "nobody had read the warning"

    def rule_stop_at_speed(self):
        side = -math.copysign(1.5, self.observer.position[0])
        self.send("joints", joints={"shoulder_pan": side})
        self.run(self.random.uniform(0.2, 0.3))
        self.send(self.random.choice(("stop", "hold")))
        self.run(1.0)

    def rule_stop_against_an_obstacle(self):
        here = self.observer.position[0]
        way = -math.copysign(1, here)
        self.inject(f"obstacle shoulder_pan {here + 0.1 * way}")
        self.send("joints", joints={"shoulder_pan": here + 0.25 * way})
        self.run(0.35)
        self.send("stop")
        self.run(0.6)
        self.inject("free")
        self.observer.disturb()
        self.run(SETTLING)

    def rule_a_stale_target(self):
        self.send("hold")
        issued = self.clock.now()
        self.stall(1.5)
        self.runtime.execute(Command("joints", joints=self.pose(), issued=issued))
        self.run(0.6)

    def rule_noise_on_the_bus(self):
        self.send("hold")
        for share in (0.02, 0):
            self.inject(f"loss {share}")
            self.inject(f"corrupt {share}")
            self.run(0.5)


RULES = [name for name in vars(Machine) if name.startswith("rule_")]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("backend", ["feetech", "ouro_arm"])
def test_the_arm_is_driven_only_where_the_newest_command_asks(backend, seed):
    machine = Machine(backend, seed)
    for rule in machine.random.sample(RULES, len(RULES)):
        print(f"{machine.clock.now():6.1f} s  {rule}")
        machine.raised()
        getattr(machine, rule)()
