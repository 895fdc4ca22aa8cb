"""A long run on emulated hardware: teleoperation, clients and recording, under faults.

Faults come in turn. Nodes are killed in the first two thirds only, so that the last third shows
whether memory is flat. It ends by itself, and fails if any promise was broken.
"""

import argparse
import itertools
import json
import math
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from websockets.exceptions import WebSocketException

from headsets import SocketHeadset
from processes import ULNA, wait_for
from ros_domain import Domain
from soak_watch import Memory, Watch, lost_episodes
from ulna_client import ClientError, Robot
from ulna_core import load_robot
from ulna_hardware.emulation.fault_socket import inject

DRIVE_SECONDS = 8.0
MAX_RECOVERY_DEGREES = 1.0


class Operator(SocketHeadset):
    def sync(self):
        """Without waiting for the frame to go: the other end may have been killed."""
        self._frame = self._messages()
        time.sleep(0.01)


class Soak:
    def __init__(self, domain, folder, stack):
        self.domain, self.link, self.bag = domain, folder / "dongle", folder / "bag"
        emulator = domain.start(*ULNA, "emulate", "ouro_arm", "--link", self.link)
        emulator.wait_for_output("ready")
        self.emulator, self.given = emulator, {"usb_port": self.link, "teleop": True}
        self.start(record=self.bag)
        url = f"ws://127.0.0.1:{self.given['port']}"
        self.clients = [
            stack.enter_context(Robot(url, rate=hz, timeout=30)) for hz in (30, 60, 120)
        ]
        self.robot = self.clients[0]
        self.counts, self.kept, self.recoveries = Counter(), 0, []

    def start(self, **more):
        self.launch = self.domain.launch("hardware", **self.given | more)
        self.given = self.launch.given | {"resume": True}

    def truth(self):
        return np.array(list(json.loads(inject(self.link, "truth"))["position"].values()))

    def until_taken(self, command):
        def taken():
            with suppress(ClientError):
                return command()

        return wait_for(taken, command.__name__)

    def recover(self):
        """Enable a robot that has come to rest, and see how far that really moves it."""
        self.until_taken(self.robot.stop)
        time.sleep(1.0)
        before, fault = self.truth(), self.robot.status().fault
        self.until_taken(self.robot.enable)
        time.sleep(0.5)
        moved = np.degrees(self.truth() - before)
        self.recoveries.append(np.abs(moved).max())
        if self.recoveries[-1] > MAX_RECOVERY_DEGREES:
            print(f"enabling moved {moved.round(2)}° after {fault!r}", file=sys.stderr)

    def drive(self, fault):
        """One episode of an operator's circles, with a fault in the middle of it."""
        with suppress(ClientError):
            self.robot.start_episode(fault.__name__)
        with suppress(OSError, WebSocketException), Operator(self.given["teleop_port"]) as quest:
            started, hand = time.monotonic(), quest.hands["right"]
            while (t := time.monotonic() - started) < DRIVE_SECONDS:
                if fault and t > DRIVE_SECONDS / 2:
                    self.counts[fault.__name__] += 1
                    fault = fault()
                hand.position = (0.2 + 0.08 * math.sin(2 * t), 1.38 - 0.08 * math.cos(2 * t), -0.4)
                hand.buttons = {"grip": 0.2 < t % 4 < 3.8, "trigger": (1 + math.sin(3 * t)) / 2}
                quest.sync()
        with suppress(ClientError):
            self.robot.keep_episode()
            self.kept += 1

    def go_home(self):
        with suppress(ClientError):
            self.robot.home()
            self.robot.wait_until_reached(self.robot.description().home, tol=0.05, timeout=5)

    def kill(self, node):
        self.launch.child(f"{node}_node").kill()

    def kill_gateway(self):
        self.kill("gateway")

    def kill_teleop(self):
        self.kill("teleop")

    def kill_recorder(self):
        self.kill("recorder")

    def kill_manager(self):
        self.kill("controller_manager")
        self.launch.wait()
        self.start()

    def interrupt(self, begin, end):
        inject(self.link, begin)
        time.sleep(1.5)
        inject(self.link, end)

    def pull_port(self):
        self.interrupt("unplug", "plug")

    def drop_radio(self):
        self.interrupt("radio_loss 1", "radio_loss 0")

    def weak_radio(self):
        self.interrupt("radio_loss 0.2", "radio_loss 0")


def run(soak, watch, seconds):
    links = [soak.pull_port, soak.drop_radio, soak.weak_radio]
    kills = [soak.kill_gateway, soak.kill_teleop, soak.kill_recorder, soak.kill_manager]
    early, late = itertools.cycle([*links, *kills]), itertools.cycle(links)
    soak.until_taken(soak.robot.enable)
    started, memory = time.monotonic(), Memory()
    while (share := (time.monotonic() - started) / seconds) < 1:
        soak.go_home()
        soak.drive(next(early if share < 2 / 3 else late))
        soak.recover()
        for client in soak.clients:
            client.state()  # raises unless it is streaming again
        watch.check()
        print(f"{share:4.0%}  {watch}, broken: {watch.broken or 'nothing'}", file=sys.stderr)
        if share > 0.72:
            memory.sample([soak.emulator.popen.pid, *(c.pid for c in soak.launch.children())])
    return memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30.0)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["ULNA_HOME"] = folder
        domain = stack.enter_context(Domain())
        watch = Watch(domain, load_robot("so101"))
        soak = Soak(domain, Path(folder), stack)
        memory = run(soak, watch, 60 * minutes)
        soak.launch.stop()
        lost = lost_episodes(soak.bag, soak.kept)
    broken = watch.broken + memory.broken() + lost
    if max(soak.recoveries) > MAX_RECOVERY_DEGREES:
        broken.append(f"enabling moved a joint by {max(soak.recoveries):.2f} degrees")
    print(f"{minutes:g} minutes; faults: {dict(soak.counts)}")
    print(f"{watch}\n{memory}\n{soak.kept} episodes kept")
    print(f"{len(soak.recoveries)} recoveries moved a joint by {max(soak.recoveries):.2f}° at most")
    print("\n".join(f"BROKEN: {line}" for line in broken) or "every promise held")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
