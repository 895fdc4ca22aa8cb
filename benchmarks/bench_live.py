"""`ulna sim` as it runs: rates, latency, CPU and memory; idle, under a flood, and crowded out."""

import itertools
import math
import re
import signal
import statistics
import sys
import time
from contextlib import ExitStack

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState

from baseline import checkout_of, python_path
from processes import ROOT, Process
from ros_domain import Domain
from ulna_core.ros import qos
from ulna_sim.simulator import MujocoSimulator

WINDOW, FLOOD_RATE, PROBES, BUSY = 6.0, 2000, 40, 10
BASELINE = "3cc1e88"
"""The first release, whose idle CPU is to be halved."""
MANAGER = "ulna_control.controller_manager_node"
SETTINGS = {"enable": True, "mode": "joint_pd_compensated"}


class Timed(MujocoSimulator):
    """Prints when the torque on the first joint begins to change."""

    _last, _steady_for = 0.0, 0

    def write(self, command):
        steps = abs(command[0] - self._last) > 0.001
        if steps and self._steady_for > 20:
            print("torque at", time.monotonic(), flush=True)
        self._last, self._steady_for = command[0], 0 if steps else self._steady_for + 1
        super().write(command)


def flood():
    """Another process sends the wrist small targets, each stamped so that it is answered."""
    rclpy.init()
    node = rclpy.create_node("flood")
    publisher = node.create_publisher(JointState, "target_joints", qos.COMMANDS)
    while not publisher.get_subscription_count():
        time.sleep(0.01)
    print("flooding", flush=True)
    started, message = time.monotonic(), JointState(name=["wrist_roll"])
    for sent in range(FLOOD_RATE * 60):
        time.sleep(max(started + sent / FLOOD_RATE - time.monotonic(), 0))
        message.header.stamp = node.get_clock().now().to_msg()
        message.position = [sent % 1000 * 1e-4]
        publisher.publish(message)


class Watcher:
    """Notes when each state arrives. The test probe's polling would add to the latency."""

    def __init__(self, domain):
        self.node = rclpy.create_node("watcher", context=domain.node.context)
        self.executor = SingleThreadedExecutor(context=domain.node.context)
        self.executor.add_node(self.node)
        self.targets = self.node.create_publisher(JointState, "target_joints", qos.COMMANDS)
        self.node.create_subscription(JointState, "joint_states", self._hear, qos.STATE)
        self.heard = []
        while not (self.heard and self.targets.get_subscription_count()):
            self.executor.spin_once(0.1)

    def _hear(self, state):
        self.heard.append((time.monotonic(), state.position[0]))

    def listen(self, seconds):
        first, deadline = len(self.heard), time.monotonic() + seconds
        while (remaining := deadline - time.monotonic()) > 0:
            self.executor.spin_once(remaining)
        return self.heard[first:]

    def probe(self, goal):
        """When a target was sent, and when the first state came in which the joint had moved."""
        before, sent = self.listen(0.4)[-1][1], time.monotonic()
        self.targets.publish(JointState(name=["shoulder_pan"], position=[goal]))
        return sent, next((at for at, q in self.listen(0.1) if abs(q - before) > 1e-5), math.inf)

    def rate_and_cpu(self, manager):
        process = psutil.Process(manager.popen.pid)
        self.listen(1.0)
        process.cpu_percent()
        return len(self.listen(WINDOW)) / WINDOW, process.cpu_percent()


def report(name, watcher, manager, statuses, probes=PROBES):
    rate, cpu = watcher.rate_and_cpu(manager)
    values = (value for status in statuses[-5:] for value in status.values)
    factor = statistics.median(float(v.value) for v in values if v.key == "real_time_factor")
    memory = psutil.Process(manager.popen.pid).memory_info().rss / 1e6
    print(f"{name}: real time x {factor:.2f}, state {rate:.1f} Hz, ", end="")
    print(f"{cpu:.1f}% of a core, {memory:.0f} MB")
    times = [watcher.probe(goal) for goal in itertools.islice(itertools.cycle((0.01, 0)), probes)]
    torques = [float(at) for at in re.findall(r"torque at (\S+)", manager.output)]
    if times:
        state = statistics.median(moved - sent for sent, moved in times)
        torque = statistics.median(
            next((at - sent for at in torques if at > sent), math.inf) for sent, _ in times
        )
        print(f"  to torque {torque * 1e3:.2f} ms (target: 2), to state {state * 1e3:.1f} ms")


def idle_cpu(source):
    """Of a manager that is run from the checkout `source`, with one reader of its states."""
    with Domain() as domain:
        packages = python_path(source)
        domain.environ["PYTHONPATH"] = f"{packages}:{domain.environ.get('PYTHONPATH', '')}"
        manager = domain.start_node(MANAGER, **SETTINGS)
        return Watcher(domain).rate_and_cpu(manager)[1]


def against_the_baseline():
    with checkout_of(BASELINE) as old:
        if old is None:
            return
        rounds = [(idle_cpu(ROOT), idle_cpu(old)) for _ in range(2)]
    now, then = map(statistics.mean, zip(*rounds, strict=True))
    print(f"idle: {now:.1f}% of a core, {now / then:.2f} of {BASELINE}'s {then:.1f}% (target: 0.5)")


def main():
    against_the_baseline()
    with Domain() as domain:
        manager = domain.start_node(MANAGER, hardware_class=f"{__file__}:Timed", **SETTINGS)
        statuses, watcher = domain.listen(DiagnosticStatus, "/status", qos.LATCHED), Watcher(domain)
        report("alone", watcher, manager, statuses)
        with ExitStack() as crowd:
            for _ in range(BUSY):
                crowd.callback(Process([sys.executable, "-c", "while True: pass"]).stop, 9)
            report(f"beside {BUSY} busy processes (target: 100 Hz)", watcher, manager, statuses, 0)
        flooder = domain.start(sys.executable, __file__, "flood")
        flooder.wait_for_output("flooding")
        report(f"{FLOOD_RATE} commands a second", watcher, manager, statuses, PROBES // 4)
        flooder.stop(signal.SIGKILL)
        manager.stop()
        manager.output = ""


if __name__ == "__main__":
    flood() if sys.argv[1:] == ["flood"] else main()
