"""The promises that both soaks check. Each check lists what was broken, in words."""

from collections import defaultdict

import numpy as np
import psutil

from stepped_arm import BRAKING
from ulna_client.port import STATE_SILENCE
from ulna_control.limits.collision import CollisionLimit
from ulna_data.episodes import Outcome
from ulna_data.opening import open_bag

MAX_RESUMED_ERROR = 0.05
"""rad between a reference that starts afresh and where its joint then is."""
MAX_GROWTH_MB = 5.0
HAND_ON_TABLE = 0.005
"""Metres by which the hand may press into the table's plane."""
HAND_AND_TABLE = {(link, "table") for link in ("gripper_link", "moving_jaw_so101_v1_link")}


class Commands:
    """The reference in each state: it keeps to the range, and never jumps away from the arm."""

    def __init__(self, robot):
        self._limits = list(
            zip(robot.names, robot.lower, robot.upper, robot.max_speed, strict=True)
        )
        self._last, self._sampled_at, self._seen_at = None, None, None
        self.broken, self.count, self.travel, self.longest_gap = [], 0, 0.0, 0.0

    def see(self, state, sampled_at, now):
        """A reference was made between its state's sample and `now`, both in seconds."""
        last, since = self._last, self._sampled_at or sampled_at
        self._last, self._sampled_at = state.reference, sampled_at
        self.longest_gap, self._seen_at = max(self.longest_gap, now - (self._seen_at or now)), now
        if not (last and state.reference):
            return
        self.count += 1
        joints = zip(self._limits, last, state.reference, state.q, strict=True)
        for (name, lower, upper, speed), old, new, measured in joints:
            self.travel += abs(new - old)
            if abs(new - measured) < max(MAX_RESUMED_ERROR, abs(old - measured)):
                continue  # a stop or an enable may bring it back to the joint, wherever that is
            if abs(new - old) > speed * (now - since) + 1e-6:
                self.broken.append(f"{name} jumped by {new - old:.3f} rad in {now - since:.3f} s")
            if not min(lower, old, measured) - 1e-6 <= new <= max(upper, old, measured) + 1e-6:
                self.broken.append(f"{name} was sent out of its range, to {new:.3f} rad")

    def __str__(self):
        return f"{self.count} commands checked, over {self.travel:.0f} rad"


class Hits:
    """Overlaps of the guard's own shapes, where the joints are. The hand may touch the table."""

    def __init__(self, robot):
        self._guard = CollisionLimit(robot, robot.settings.guard.table, self_collision=True)
        self._excused_until, self.broken, self.looks, self.near = 0.0, [], 0, 0

    def see(self, position, now, excused):
        """No table is emulated, so an arm without power falls into it, until it is driven out."""
        self._guard.follow(np.array(position))
        contact = self._guard.contact()
        depth = max(-contact.distance, 0.0) if contact else 0.0
        if excused or (depth and now <= self._excused_until):
            self._excused_until = now + BRAKING
        if now <= self._excused_until:
            return
        self.looks, self.near = self.looks + 1, self.near + bool(contact)
        if contact and depth > (HAND_ON_TABLE if contact.bodies in HAND_AND_TABLE else 0.0):
            self.broken.append(f"at {now:.2f} s, {contact.bodies} overlap by {depth * 1e3:.1f} mm")
            self._excused_until = now + BRAKING

    def __str__(self):
        return f"{self.looks} looks for a hit, {self.near} of them within 10 mm"


class Memory:
    def __init__(self):
        self._megabytes = defaultdict(list)

    def sample(self, pids):
        for process in map(psutil.Process, pids):
            words = process.cmdline()
            module = words[words.index("-m") + 1]
            name = "emulator" if "emulate" in words else module.split(".")[-1]
            # Without pages of files: the kernel drops those at will, which would hide a leak.
            memory = process.memory_info()
            self._megabytes[name].append((memory.rss - memory.shared) / 1e6)

    def _growth(self):
        return {name: sizes[-1] - sizes[0] for name, sizes in self._megabytes.items() if sizes[1:]}

    def broken(self):
        return [
            f"{name} grew {mb:.1f} MB" for name, mb in self._growth().items() if mb > MAX_GROWTH_MB
        ]

    def __str__(self):
        sizes = ", ".join(f"{name} {mb:+.1f}" for name, mb in self._growth().items())
        return f"memory growth, MB: {sizes or 'not measured, in so short a run'}"


def lost_episodes(folder, acknowledged):
    """Each episode that the recorder said it had kept must be listed so, and have no hole."""
    opened = open_bag(folder)
    kept = {
        episode.number: episode for episode in opened.episodes if episode.outcome is Outcome.KEPT
    }
    lost = [f"episode {number} was kept, and is gone" for number in acknowledged - kept.keys()]
    for number, episode in kept.items():
        times = [state.received for state in opened.bag.messages(["/joint_states"], episode.window)]
        silence = np.diff([episode.start, *times, episode.end]).max() / 1e9
        if not times or silence > STATE_SILENCE + 0.1:
            lost.append(f"episode {number} has no states for {silence:.1f} s")
    return lost if acknowledged else [*lost, "no episode was kept"]


def verdict(broken):
    """Print what was broken, and return the exit status."""
    print("\n".join(f"BROKEN: {line}" for line in broken) or "every promise held")
    return int(bool(broken))
