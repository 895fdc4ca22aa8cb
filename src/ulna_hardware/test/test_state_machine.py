"""Seeded runs of commands, faults, stalls, loads and obstacles, on both emulators.

ULNA_SEEDS runs more seeds than the one.
"""

import math
import os

import pytest

from stepped_arm import SETTLING, SWINGING, SteppedArm
from ulna_client import Command

SEEDS = range(int(os.environ.get("ULNA_SEEDS", 1)))


class Machine(SteppedArm):
    """Each rule starts from whatever the last one has left."""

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

    def rule_a_brief_unplug_at_speed(self):
        side = -math.copysign(1.5, self.observer.position[0])
        self.send("joints", joints={"shoulder_pan": side})
        self.run(0.24)
        self.inject("unplug")
        self.run(0.12)
        self.inject("plug")
        self.send("enable")
        self.run(SWINGING + 0.2)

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
