"""The promises that the soak checks. Each check lists what was broken, in words."""

from collections import defaultdict

import numpy as np
import psutil
from sensor_msgs.msg import JointState

from ulna_core.ros import qos
from ulna_core.ros.messages import nanoseconds
from ulna_data.episodes import Outcome
from ulna_data.opening import open_bag

GAP = 0.25
MAX_RESUMED_ERROR = 0.05
"""rad between the first command after a gap and where the joint then is."""
MAX_GROWTH_MB = 5.0


class Watch:
    """Every command that the manager publishes: within range, and without a jump."""

    def __init__(self, domain, robot):
        self._robot = robot
        self._commands = []
        domain.node.create_subscription(JointState, "/joint_commands", self._hear, qos.STATE)
        self._states = domain.listen(JointState, "/joint_states")
        self.broken, self._count, self._gaps, self._travel = [], 0, 0, 0.0

    def _hear(self, command, info):
        self._commands.append((command, info["source_timestamp"]))

    def check(self):
        if len(self._commands) < 2:
            return
        robot, (commands, published) = self._robot, zip(*self._commands[:], strict=True)
        del self._commands[: len(commands) - 1]
        times = np.array([nanoseconds(command.header.stamp) for command in commands])
        positions = np.array([command.position for command in commands])
        states = self._states[:]
        del self._states[:-500]
        # A command was made between the sample whose stamp it bears and its own publication.
        spans = (np.array(published[1:]) - times[:-1]) / 1e9
        steps = np.abs(np.diff(positions, axis=0))
        self._count, self._travel = self._count + len(spans), self._travel + steps.sum()

        # The range widens to a joint that is found outside it, so only going further counts.
        outside = np.maximum(np.maximum(robot.lower - positions, positions - robot.upper), 0)
        further = (np.diff(outside, axis=0) > 1e-9).any(axis=1)
        too_fast = (steps > robot.max_speed * spans[:, None]).any(axis=1)
        for index in np.flatnonzero(further & (spans <= GAP)):
            self.broken.append(f"a command left the range: {positions[index + 1]}")
        for index in np.flatnonzero(too_fast):
            self.broken.append(f"a step of {steps[index].max():.3f} rad in {spans[index]:.3f} s")
        for index in np.flatnonzero(spans > GAP):
            self._gaps += 1
            resumed = times[index + 1]
            measured = min(
                states, key=lambda s: abs(nanoseconds(s.header.stamp) - resumed)
            ).position
            error = np.minimum(np.abs(positions[index + 1] - measured), steps[index])
            if error.max() > MAX_RESUMED_ERROR:
                self.broken.append(f"after a gap, a command was off by {error.round(3)} rad")

    def __str__(self):
        return f"{self._count} commands checked, with {self._gaps} gaps and {self._travel:.0f} rad"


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
        return {name: sizes[-1] - sizes[0] for name, sizes in self._megabytes.items()}

    def broken(self):
        return [
            f"{name} grew {mb:.1f} MB" for name, mb in self._growth().items() if mb > MAX_GROWTH_MB
        ]

    def __str__(self):
        return "memory growth, MB: " + ", ".join(f"{k} {v:+.1f}" for k, v in self._growth().items())


def lost_episodes(folder, acknowledged):
    """Each episode that the recorder said it had kept must be listed, and have its states."""
    opened = open_bag(folder)
    kept = [episode for episode in opened.episodes if episode.outcome is Outcome.KEPT]
    lost = [
        f"episode {episode.number} has no states"
        for episode in kept
        if next(opened.bag.messages(["/joint_states"], episode.window), None) is None
    ]
    if len(kept) < acknowledged or not kept:
        lost.append(f"{acknowledged} episodes were kept, and {len(kept)} are listed")
    return lost
