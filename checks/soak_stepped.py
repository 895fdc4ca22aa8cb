"""Thousands of faults on an emulated arm in stepped time: no jump, hit, drop or lost episode.

    make soak-stepped ARGS="--faults 10000"

Each seed is a run of its own on one of the links, in which each kind of fault comes four times.
"""

import argparse
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

from soak_faults import CUTS_POWER, LINKS, WEAKENS, Tally, faults_of, full_disk
from soak_watch import Commands, Hits, lost_episodes, verdict
from stepped_arm import SteppedArm
from ulna_client import Phase
from ulna_core import CommandRefused
from ulna_data.bag import cdr
from ulna_data.bag.storage import Message
from ulna_data.recorder import Recorder

LOOK_PERIOD = 0.02
PATIENCE = 3.0
"""Seconds in which a fault must be seen, or the arm be ready again."""
DISTURBS = ("load", "free", "voltage")
STATES = cdr.topic("/joint_states", "sensor_msgs/msg/JointState")


class Rig(SteppedArm):
    """The rig that soak_faults.py asks for. The real driver, manager and recorder run in it."""

    def __init__(self, link, seed, folder):
        super().__init__(link, seed)
        self.commands, self.counts = Commands(self.robot), Counter()
        self.recorder = Recorder(folder, "soak", lambda _: None, clock=self._nanoseconds)
        self.kept, self.hits = set(), Hits(self.robot)
        self._looked_at, self._state, self._stalled = 0.0, None, False
        self._may_fall, self._loaded = True, False
        self._file_limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def inject(self, line):
        self._may_fall |= line.startswith(CUTS_POWER)
        self._loaded |= line.startswith(WEAKENS)
        super().inject(line)
        if line.startswith(DISTURBS):
            self.observer.disturb()

    def status(self):
        return self.runtime.status()

    def counter(self, key):
        return float(self.runtime.managers[0].hardware.diagnostics()[key])

    def state(self):
        return self._state

    def episode(self):
        return self.recorder.current()

    def until(self, condition):
        deadline = self.clock.now() + PATIENCE
        while not condition() and self.clock.now() < deadline:
            self.run(LOOK_PERIOD)
        return condition()

    def linger(self):
        """Most faults pass quickly. Some last until the arm is at rest, and an episode is void."""
        self.run(1.2 if self.random.random() < 0.08 else self.random.uniform(0, 0.1))

    def rest(self):
        """At home, where a load has a lever and the base is free to turn."""
        self.move_to(dict(zip(self.robot.names, self.robot.home, strict=True)))
        self.run(0.1)
        assert self.until(lambda: max(map(abs, self._state.v)) < 0.05), "it does not come to rest"
        self.send("hold")

    def move_to(self, joints):
        answer = self.send("joints", joints=joints)
        assert answer.carried_out, answer.reason

    def stall(self, seconds):
        self._stalled = True
        super().stall(seconds)
        self._stalled = False

    def restart(self):
        self.runtime.managers[0].hardware.cleanup()
        self.stall(0.4)
        self.observer.ask_to_stay(fault=True)
        self.start_host()

    def limit_files(self, limited):
        soft, hard = self._file_limits
        resource.setrlimit(resource.RLIMIT_FSIZE, (0 if limited else soft, hard))

    def look(self):
        if (now := self.clock.now()) - self._looked_at < LOOK_PERIOD - 1e-6:
            return
        self._looked_at = now
        self.observer.look()
        assert self._may_fall or self.observer.powered.all(), "a joint with a supply was released"
        self.hits.see(self.observer.position, now, self._may_fall or self._loaded)
        batch, stamp = [], self._nanoseconds()
        if not self._stalled and (state := self.runtime.state(stamp)):
            self._state = state
            self.commands.see(state, state.stamp / 1e9, now)
            data = cdr.serialize(STATES.type, {"name": self.robot.names, "position": state.q})
            batch = [(STATES, Message(STATES.name, stamp, stamp, data))]
        self.recorder.write(batch)

    def recover(self):
        """Enable it as soon as it lets us, and see that it stays where it is."""

        def enabled():
            answer = self.send("enable")
            if "range" in answer.reason:
                self.enable()
            return self.status().phase is Phase.ACTIVE

        self.send("stop")
        assert self.until(enabled), self.status().last_refusal
        self.run(0.05)
        self.linger()
        if self.status().fault:  # of the last fault still: an arm that was caught as it fell
            self.counts["second enables"] += 1
            assert self.until(enabled), self.status().last_refusal
            self.run(0.05)
        self._may_fall = self._loaded = False

    def set_off(self):
        """Every other goal is anywhere in the range, so that many lie in the table or the arm."""
        anywhere = map(self.random.uniform, self.robot.lower, self.robot.upper)
        wild = dict(zip(self.robot.names, anywhere, strict=True))
        self.move_to(self.random.choice((self.pose(), wild)))
        self.run(self.random.uniform(0.05, 0.4))

    def end_episode(self, disk_was_full):
        """It must be kept, unless the disk was full or the states had a gap of over a second."""
        number = self.episode().number
        try:
            self.recorder.keep()
            self.kept.add(number)
        except CommandRefused as refusal:
            assert disk_was_full or "no joint_states for" in str(refusal), refusal
            self.counts["episodes refused"] += 1

    def _nanoseconds(self):
        return round(self.clock.now() * 1e9)


def run(link, seed, tally, rounds=4):
    """Return what was broken in one seed's run, and its counts."""
    with tempfile.TemporaryDirectory() as folder:
        rig, broken, name = Rig(link, seed, Path(folder)), [], "the start"
        faults, disk_was_full = faults_of(link) * rounds, False
        rig.random.shuffle(faults)
        try:
            rig.recover()
            for index, fault in enumerate(faults):
                name, disk_was_full = fault.__name__, disk_was_full or fault is full_disk
                if fault is full_disk:
                    assert rig.until(lambda: not rig.episode().error), "the recorder has given up"
                if not (rig.episode().recording or rig.episode().error):
                    rig.recorder.start()
                    disk_was_full = fault is full_disk
                rig.set_off()
                tally.inject(fault, rig)
                rig.recover()
                if index % 3 == 2 and rig.episode().recording:
                    rig.end_episode(disk_was_full)
        except AssertionError as error:
            broken.append(f"at {rig.clock.now():.2f} s, in or after {name}: {error}")
        rig.recorder.close()
        broken += rig.commands.broken + rig.hits.broken + lost_episodes(Path(folder), rig.kept)
    counts = {"seconds": round(rig.clock.now()), "commands": rig.commands.count}
    counts |= {"looks for a hit": rig.hits.looks, "of them within 10 mm": rig.hits.near}
    rig.counts.update(counts, **{"episodes kept": len(rig.kept)})
    return [f"{link}, seed {seed}: {line}" for line in broken], rig.counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=10_000, help="at least so many")
    parser.add_argument("--seed", type=int, default=0, help="the first; an odd one is on the radio")
    given = parser.parse_args()
    tally, broken, counts = Tally(faults_of("ouro_arm")), [], Counter()
    seed = given.seed
    while tally.injected.total() < given.faults:
        lines, more = run(LINKS[seed % 2], seed, tally)
        broken, counts, seed = broken + lines, counts + more, seed + 1
        print(
            f"seed {seed - 1}: {tally.injected.total()} faults", *lines, sep="; ", file=sys.stderr
        )
    print(f"seeds {given.seed} to {seed - 1}: {tally}")
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return verdict(broken + tally.broken())


if __name__ == "__main__":
    sys.exit(main())
