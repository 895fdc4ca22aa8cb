"""`ulna sim` as it runs: rates, latency, CPU and memory, idle and under a flood of commands."""

import itertools
import math
import signal
import statistics
import sys
import time

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState

from ros_domain import Domain
from ulna_core.ros import qos

WINDOW, FLOOD_RATE, PROBES = 6.0, 2000, 40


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

    def latency(self, goal):
        """From a target being sent to the first state in which the joint has moved."""
        before, sent = self.listen(0.25)[-1][1], time.monotonic()
        self.targets.publish(JointState(name=["shoulder_pan"], position=[goal]))
        moved = (at for at, q in self.listen(0.1) if abs(q - before) > 1e-5)
        return next(moved, math.inf) - sent


def report(name, watcher, manager, statuses):
    watcher.listen(1.0)
    manager.cpu_percent()
    arrivals = [at for at, _ in watcher.listen(WINDOW)]
    cpu, rate = manager.cpu_percent(), (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])
    factors = [
        float(v.value) for s in statuses[-5:] for v in s.values if v.key == "real_time_factor"
    ]
    goals = itertools.islice(itertools.cycle((0.01, 0.0)), PROBES)
    latency = statistics.median(watcher.latency(goal) for goal in goals)
    print(
        f"{name:16} real time x {statistics.median(factors):.2f} (target: 1.00), "
        f"state {rate:.1f} Hz (120), latency {latency * 1e3:.1f} ms (15), "
        f"manager {cpu:.0f}% of a core (35, idle), {manager.memory_info().rss / 1e6:.0f} MB (300)"
    )


def main():
    with Domain() as domain:
        manager = domain.start_node("ulna_control.controller_manager_node", enable=True)
        process = psutil.Process(manager.popen.pid)
        statuses = domain.listen(DiagnosticStatus, "/status", qos.LATCHED)
        watcher = Watcher(domain)
        domain.publish("/target_point", PointStamped(point=Point(x=0.25, y=0.0, z=0.15)))
        watcher.listen(1.0)
        process.cpu_percent()
        watcher.listen(WINDOW)
        print(f"task mode        manager {process.cpu_percent():.0f}% of a core (target: 35)")
        domain.set_parameter("/controller_manager", "mode", "joint_pd_compensated")
        report("joint mode", watcher, process, statuses)
        flooder = domain.start(sys.executable, __file__, "flood")
        flooder.wait_for_output("flooding")
        report(f"{FLOOD_RATE} commands/s", watcher, process, statuses)
        flooder.stop(signal.SIGKILL)


if __name__ == "__main__":
    flood() if sys.argv[1:] == ["flood"] else main()
