"""An emulated arm under the manager in stepped time, and the invariant that stands above all.

The arm is never driven anywhere unless the newest command asks it. That is judged by where the
emulated joints really are. A fall without power is not driven.
"""

import math
import random
from collections import deque
from dataclasses import replace

import numpy as np

from ulna_client import Command, Phase
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import load_robot
from ulna_hardware.backends import find_backend
from ulna_hardware.tools.device import Device

BRAKING = 0.5
"""Seconds for which a joint may go on as it went or was sent. A servo takes 0.45 from top speed."""
SWINGING = 1.2
"""Seconds after a fault, in which a joint may swing back over the way that it braked in."""
UNNOTICED = 0.25
"""Seconds for which a link may have been lost when that becomes a fault."""
STILL = 0.005
"""Metres that the TCP of an arm that is left alone may move, in all."""
YIELD = math.radians(8)
"""By which a powered joint may give, while its load changes."""
SETTLING = 0.8
"""Seconds after a change of load, in which only `YIELD` holds."""


class Observer:
    """Watches the true joints, and knows only what the newest command has asked."""

    def __init__(self, emulator, tcp):
        self._emulator, self._tcp = emulator, tcp
        self.position, self.powered = self._truth()
        self.moving, self._asked_way = False, np.zeros(6)
        self._anchor, self._direction = self.position.copy(), np.zeros(6)
        self._braking_until, self._settled_at, self._tcp_anchor = np.zeros(6), 0.0, None
        self._stopped_at, self._swings_until = self._anchor, 0.0
        self._recent = deque([(emulator.time, self.position)])

    def ask_to_move(self, goal):
        self.moving, self._asked_way = True, np.sign(goal - self.position)

    def ask_to_stay(self, fault=False):
        """A fault may cut a servo off from its goals, and it then swings about the last one."""
        if self.moving:
            self.moving, self._anchor, now = False, self.position.copy(), self._emulator.time
            self._stopped_at, self._swings_until = self._recent[0][1], (now + SWINGING) * fault
            self._braking_until[:] = now + BRAKING
            self._settled_at, self._tcp_anchor = max(now + BRAKING, self._swings_until), None

    def disturb(self):
        self._settled_at = max(self._settled_at, self._emulator.time + SETTLING)
        self._tcp_anchor = None

    def put_by_hand(self):
        self.moving = True
        self.look()
        self.ask_to_stay()
        self.disturb()

    def look(self):
        before, now, was_powered = self.position, self._emulator.time, self.powered
        self.position, self.powered = self._truth()
        step = self.position - before
        self._recent.append((now, self.position))
        while self._recent[1][0] < now - UNNOTICED:
            self._recent.popleft()
        if (was_powered & ~self.powered).any():  # it has fallen away from what was asked
            self.ask_to_stay()
        if (self.powered & ~was_powered).any() and not self.moving:  # it is caught, and rebounds
            self.moving = True
            self.ask_to_stay(fault=True)
        if not self.powered.all():
            self.disturb()
            self._braking_until[~self.powered] = now + BRAKING
        self._direction = np.where(self.moving | ~self.powered, np.sign(step), self._direction)
        gone = self.position - self._anchor
        asked = (gone * self._direction > 0) | (gone * self._asked_way > 0)
        onward = asked & (now < self._braking_until)
        self._anchor = np.where(onward | ~self.powered, self.position, self._anchor)
        if self.moving:
            return
        allowed = self._anchor
        if self._swings_until:
            allowed = self.position.clip(*np.sort([self._stopped_at, self._anchor], axis=0))
            if now > self._swings_until:
                self._anchor, self._swings_until = allowed, 0.0
        driven = np.abs(self.position - allowed)[:5]
        assert driven.max() < YIELD, f"driven by {np.degrees(driven).round(1)} degrees"
        if now > self._settled_at:
            if self._tcp_anchor is None:
                self._tcp_anchor, self._anchor = self._tcp(self.position), self.position.copy()
            moved = math.dist(self._tcp(self.position), self._tcp_anchor)
            assert moved < STILL, f"the TCP has moved by {moved * 1e3:.1f} mm"

    def _truth(self):
        truth = self._emulator.truth()
        return np.array([*truth.position.values()]), np.array([*truth.powered.values()])


class SteppedArm:
    """Time passes in `run` and `stall`, and the observer watches all of it."""

    def __init__(self, backend, seed):
        self.device = device = Device(find_backend(backend), load_robot("so101")).emulated()
        self.emulator, self.clock, self.random = device.emulator, device.clock, random.Random(seed)
        self.start_host()
        model = self.runtime.managers[0].model
        self.observer = Observer(self.emulator, lambda q: model.pose(q).position)

    def inject(self, line):
        self.emulator.inject(line)

    def start_host(self):
        hardware = self.device.hardware()
        hardware.configure()
        self.robot, self.runtime = hardware.robot, Runtime([Manager(hardware, clock=self.clock)])
        assert self.send("mode", name="joint_pd_compensated").carried_out

    def send(self, op, **fields):
        answer = self.runtime.execute(Command(op, **fields))
        if answer.carried_out and op == "joints":
            goal = dict(zip(self.robot.names, self.observer.position, strict=True))
            self.observer.ask_to_move(np.array([*(goal | fields["joints"]).values()]))
        elif answer.carried_out and op in ("stop", "hold"):
            self.observer.ask_to_stay()
        return answer

    def run(self, seconds):
        end = self.clock.now() + seconds
        while self.clock.now() < end:
            self.runtime.cycle()
            if self.runtime.managers[0].phase is Phase.FAULT:
                self.observer.ask_to_stay(fault=True)
            self.clock.sleep(self.runtime.deadline - self.clock.now())
            self.look()

    def stall(self, seconds):
        for _ in range(round(seconds / 0.01)):
            self.clock.sleep(0.01)
            self.look()

    def look(self):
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

    def enable(self):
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

    def raised(self):
        """Enable, and go to a new pose."""
        self.run(0.1)
        self.enable()
        self.run(0.4)
        assert self.send("joints", joints=self.pose()).carried_out
        self.run(1.3)

    def load(self, kilograms):
        self.inject(f"load {kilograms}")
        self.observer.disturb()
        self.run(SETTLING + 0.1)
