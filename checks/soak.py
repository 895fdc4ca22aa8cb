"""A long run on emulated hardware in real time: teleoperation, clients and recording, under faults.

Each link is run as ROS nodes and as one process. Faults come in turn, and processes are killed in
the first two thirds only, so that the rest shows whether memory is flat. It fails if a promise was
broken, or if a kind of fault was not injected and seen.
"""

import argparse
import itertools
import json
import math
import os
import random
import re
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
from websockets.exceptions import WebSocketException

from headsets import SocketHeadset
from processes import ULNA, wait_for
from ros_domain import Domain
from soak_faults import CUTS_POWER, LINKS, WEAKENS, Tally, faults_of, full_disk, kill_host
from soak_watch import Commands, Hits, Memory, lost_episodes, verdict
from ulna_client import ClientError, Refused, Robot
from ulna_core import load_robot
from ulna_hardware.emulation.fault_socket import inject

PATIENCE = 15.0
"""Seconds in which a fault must be seen."""
MAX_RECOVERY_DEGREES = 1.0
HOSTS = {"nodes": "true", "process": "false"}


class Operator(SocketHeadset):
    """Draws circles from a thread of its own, with the clutch held while `gripping`."""

    gripping = False

    def __enter__(self):
        self._threads.append(threading.Thread(target=self._circle))
        return super().__enter__()

    def _circle(self):
        started, hand = time.monotonic(), self.hands["right"]
        while not self._closed.wait(0.01):
            t = time.monotonic() - started
            hand.position = (0.2 + 0.08 * math.sin(2 * t), 1.38 - 0.08 * math.cos(2 * t), -0.4)
            hand.buttons = {"grip": self.gripping, "trigger": (1 + math.sin(3 * t)) / 2}
            self._frame = self._messages()


class Rig:
    """The rig that soak_faults.py asks for: a launch, and an emulator behind a pty."""

    def __init__(self, link, host, folder, stack):
        self.domain = stack.enter_context(Domain())
        self.port, self.bag = folder / "arm", folder / "bag"
        self.emulator = self.domain.start(*ULNA, "emulate", link, "--link", self.port)
        self.emulator.wait_for_output("ready")
        self.robot, self.random, self.nodes = load_robot("so101"), random.Random(0), host == "nodes"
        self.given = {"hardware_type": link, "usb_port": self.port, "ros": HOSTS[host]}
        self.given |= {"teleop": True, "record": self.bag, "mode": "joint_pd_compensated"}
        self._start()
        url = f"ws://127.0.0.1:{self.given['port']}"
        self.clients = [stack.enter_context(Robot(url, hz, timeout=30)) for hz in (120, 60, 30)]
        self.client, self.commands = self.clients[0], Commands(self.robot)
        self.status, self.state = self.client.status, self.client.state
        self.move_to = self.client.move_to
        self.kept, self.refused, self.recoveries = set(), 0, []
        self.hits, self._may_fall, self._loaded = Hits(self.robot), True, False
        threading.Thread(target=self._watch, daemon=True).start()

    def inject(self, line):
        self._may_fall |= line.startswith(CUTS_POWER)
        self._loaded |= line.startswith(WEAKENS)
        return inject(self.port, line)

    def counter(self, key):
        """The status brings its counts once a second, so this waits for fresh ones."""
        time.sleep(1.1)
        return float(self.status().details[key])

    def episode(self):
        return wait_for(self.client.episode, "the recorder's status")

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (met := condition()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return met

    def linger(self):
        time.sleep(self.random.choice((0.1, 1.5)))

    def rest(self):
        self.operator.gripping = False
        self._go_home()

    def stall(self, seconds):
        (process := self.process("controller_manager")).suspend()
        time.sleep(seconds)
        process.resume()

    def restart(self):
        self.process("controller_manager").kill()
        self.launch.wait()
        self._start()

    def limit_files(self, limited):
        limits = (0 if limited else psutil.RLIM_INFINITY, psutil.RLIM_INFINITY)
        self.process("recorder").rlimit(psutil.RLIMIT_FSIZE, limits)

    def process(self, node):
        return (
            self.launch.child(f"{node}_node")
            if self.nodes
            else psutil.Process(self.launch.popen.pid)
        )

    def kill(self, node):
        """Return whether the launcher says so, and restarts it."""
        said = self.launch.output.count("restarting it")
        self.process(node).kill()
        return self.until(lambda: self.launch.output.count("restarting it") > said)

    @contextmanager
    def operated(self):
        """From home, with an operator drawing circles and an episode running."""
        self._go_home()
        self._insist(lambda: self.episode().recording or self.client.start_episode("Circles"))
        with self._insist(lambda: Operator(self.given["teleop_port"])) as self.operator:
            self._insist(self._squeeze)
            time.sleep(1.5)
            yield

    def end_episode(self, may_be_void):
        """It must be kept, unless the recorder was put out of action or the states had a gap."""
        number = self.episode().number

        def answered():
            try:
                self.client.keep_episode()
                self.kept.add(number)
            except Refused as refusal:
                self.refused += 1
                assert may_be_void or re.search("no joint_states|are lost", str(refusal)), refusal
            return True

        self._insist(answered)

    def recover(self):
        """Enable a robot that has come to rest, and see how far that really moves it."""
        self._insist(self.client.stop)
        before = self._at_rest()
        powered = json.loads(self.inject("truth"))["powered"]
        assert self._may_fall or all(powered.values()), "a joint with a supply was released"
        inside = before.clip(self.robot.lower, self.robot.upper)
        if (inside != before).any():  # it has fallen past its range, so a hand lifts it
            for name, angle in zip(self.robot.names, inside, strict=True):
                self.inject(f"move {name} {angle}")
            before = self._at_rest()
        self._insist(self.client.enable)
        self.inject("free")
        time.sleep(0.5)
        self.recoveries.append(np.degrees(np.abs(self._truth() - before)))
        self._may_fall = self._loaded = False

    def park(self):
        """End the launch. In the rest pose the forearm lies on the shoulder, which is no hit."""
        self._may_fall = True
        self.launch.stop()

    def _start(self):
        self.launch = self.domain.launch("hardware", **self.given)
        self.given = self.launch.given | {"resume": True}

    def _watch(self):
        for state in self.client.states():
            self.commands.see(state, state.sampled_at, time.monotonic())
            self.hits.see(state.q, time.monotonic(), self._may_fall or self._loaded)

    def _squeeze(self):
        """A teleoperation node that has only just started takes no notice of the first squeeze."""
        self.operator.gripping = False
        time.sleep(0.2)
        self.operator.gripping = True
        return self.client.wait_until(lambda state: state.status.owner, 2)

    def _go_home(self):
        """A busy machine stalls the loop by itself now and then, which is a fault like another."""

        def there():
            self.client.enable()
            self.client.home()
            return self.client.wait_until_reached(self.robot.home, tol=0.05, timeout=5)

        self._insist(there)
        self._at_rest()

    def _truth(self):
        return np.array([*json.loads(self.inject("truth"))["position"].values()])

    def _at_rest(self):
        def still():
            before = self._truth()
            time.sleep(0.3)
            return np.abs(self._truth() - before).max() < 0.002

        wait_for(still, "the arm to come to rest")
        return self._truth()

    def _insist(self, action):
        deadline = time.monotonic() + 4 * PATIENCE
        while True:
            try:
                if result := action():
                    return result
                problem = "it did not get there"
            except (ClientError, OSError, WebSocketException) as error:
                problem = error
            assert time.monotonic() < deadline, problem
            time.sleep(0.2)


def kill_gateway(rig):
    return rig.kill("gateway")


def kill_teleop(rig):
    return rig.kill("teleop")


def kill_recorder(rig):
    return rig.kill("recorder")


def run(link, host, seconds):
    """Return what was broken on one link and host. Every kind of fault comes at least once."""
    kills = [kill_host, *[kill_gateway, kill_teleop, kill_recorder] * (host == "nodes")]
    others = [fault for fault in faults_of(link) if fault not in kills]
    tally, memory, broken = Tally([*kills, *others]), Memory(), []
    early, late = itertools.cycle([*kills, *others]), itertools.cycle(others)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["ULNA_HOME"] = folder
        rig, started = Rig(link, host, Path(folder), stack), time.monotonic()
        while (share := (time.monotonic() - started) / seconds) < 1 or 0 in tally.injected.values():
            fault = next(early if share < 2 / 3 or 0 in tally.injected.values() else late)
            with rig.operated():
                tally.inject(fault, rig)
            rig.recover()
            rig.end_episode(may_be_void=fault in (full_disk, kill_host, kill_recorder))
            for client in rig.clients:
                client.state()  # raises unless it is streaming again
            if (moved := rig.recoveries[-1]).max() > MAX_RECOVERY_DEGREES:
                broken.append(f"after {fault.__name__}, enable moved the joints {moved.round(2)}°")
            print(f"{fault.__name__}: {rig.commands}", file=sys.stderr)
            if 0.72 < share < 1 and 0 not in tally.injected.values():
                processes = [rig.emulator.popen, rig.launch.popen, *rig.launch.children()]
                memory.sample(process.pid for process in processes)
        rig.park()
        broken += lost_episodes(rig.bag, rig.kept)
    minutes = (time.monotonic() - started) / 60
    print(f"{link}, {host}, {minutes:.1f} minutes\n  {tally}\n  {rig.commands}\n  {rig.hits}")
    print(f"  {len(rig.kept)} episodes kept, and {rig.refused} refused\n  {memory}")
    print(f"  enable moved a joint by {np.max(rig.recoveries):.2f}° at most", flush=True)
    broken += tally.broken() + rig.commands.broken + rig.hits.broken + memory.broken()
    return [f"{link}, {host}: {line}" for line in broken]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, default=30.0, help="in all; 0 is one round of each"
    )
    parser.add_argument("--link", choices=LINKS, nargs="+", default=LINKS)
    parser.add_argument("--host", choices=HOSTS, nargs="+", default=HOSTS)
    given = parser.parse_args()
    runs = list(itertools.product(given.link, given.host))
    seconds = max(60 * given.minutes / len(runs), 1)
    return verdict([line for link, host in runs for line in run(link, host, seconds)])


if __name__ == "__main__":
    sys.exit(main())
