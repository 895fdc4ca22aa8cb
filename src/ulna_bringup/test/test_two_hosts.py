"""Two hosts on one cable, made of network namespaces that lead nowhere else."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

pytest.importorskip("rclpy")

from patient_client import answered
from processes import ULNA, Process, wait_for
from ulna_client import Unanswered
from ulna_data.opening import open_bag

ROBOT, LAPTOP = "10.213.0.1", "10.213.0.2"
HOME, POINT = (0.3012, 0.0, 0.091), (0.25, 0.05, 0.15)

COMMANDER = """
import sys, time, rclpy
from geometry_msgs.msg import Point, PointStamped, PoseStamped
rclpy.init()
node, heard = rclpy.create_node("laptop"), []
node.create_subscription(PoseStamped, "tcp_pose", lambda m: heard.append(m.pose.position.z), 10)
targets = node.create_publisher(PointStamped, "target_point", 10)
node.create_timer(0.1, lambda: targets.publish(PointStamped(point=Point(x=0.25, y=0.05, z=0.15))))
deadline = time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline and not (heard and abs(heard[-1] - 0.15) < 0.001):
    rclpy.spin_once(node, timeout_sec=0.1)
print("arrived" if heard and abs(heard[-1] - 0.15) < 0.001 else f"heard {len(heard)}")
print("nodes:", sorted(node.get_node_names()))
"""


def ip(words):
    return subprocess.run(["ip", *words.split()], capture_output=True, text=True)


@pytest.fixture
def start(tmp_path):
    """`start(address, *command)` runs a process on that host."""
    names = {address: f"ulna-{os.getpid()}-{address[-1]}" for address in (ROBOT, LAPTOP)}
    with ExitStack() as stack:
        for name in names.values():
            if not shutil.which("ip") or ip(f"netns add {name}").returncode:
                pytest.skip("network namespaces need iproute2 and root")
            stack.callback(ip, f"netns delete {name}")
        cable = f"link add eth0 netns {names[ROBOT]} type veth peer eth0 netns {names[LAPTOP]}"
        ip(cable).check_returncode()
        for address, name in names.items():
            steps = (f"addr add {address}/24 dev eth0", "link set lo up", "link set eth0 up")
            for step in (*steps, "route add default dev eth0"):
                ip(f"-n {name} {step}").check_returncode()

        def start(address, *command, **variables):
            environ = {k: v for k, v in os.environ.items() if not k.startswith("FAST")}
            environ |= {"ROS_DOMAIN_ID": "100", "ULNA_HOME": str(tmp_path / address), **variables}
            # Hosts share no memory either.
            apart = ("sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh")
            process = Process(["ip", "netns", "exec", names[address], *apart, *command], environ)
            stack.callback(lambda: print(process.output))
            stack.callback(process.stop)
            return process

        yield start


def command_over_dds(start, seconds):
    reach = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": ROBOT}
    commander = start(LAPTOP, sys.executable, "-c", COMMANDER, seconds, **reach)
    assert commander.wait() == 0
    return commander.output


def test_with_subnet_discovery_another_host_commands_and_records(start, tmp_path):
    start(ROBOT, *ULNA, "sim", "discovery:=subnet").wait_for_output("ulna: ready")
    recorder = start(LAPTOP, *ULNA, "record", "-o", tmp_path / "bag", "--discovery", "subnet")
    recorder.wait_for_output("ulna: ready")
    assert "arrived" in command_over_dds(start, 50)
    assert recorder.stop() == 0
    assert len(list(open_bag(tmp_path / "bag").bag.messages(["/joint_states"]))) > 30


def test_by_default_another_host_gets_in_only_with_the_token(start):
    sim = start(ROBOT, *ULNA, "sim", f"host:={ROBOT}")
    sim.wait_for_output("ulna: ready")
    assert "heard 0\nnodes: ['laptop']" in command_over_dds(start, 8)

    def ulna(url, *words):
        process = start(LAPTOP, *ULNA, *words, "--url", url)
        if process.wait() and "no answer within" in process.output:
            raise Unanswered(process.output)
        return process.wait(), process.output

    def tcp():
        return json.loads(ulna(url, "status", "--json")[1])["robots"][0]["tcp"]

    url = re.search(r"wss://\S+\?token=\S+", sim.output)[0]
    for other, cause in ((url.split("?")[0], "token"), (url.replace("wss:", "ws:"), "wss://")):
        code, output = ulna(other, "target", *POINT)
        assert code != 0 and cause in output
    assert wait_for(tcp, "a fresh state") == pytest.approx(HOME, abs=0.001)
    assert answered(lambda: ulna(url, "target", *POINT))[0] == 0
    wait_for(lambda: tcp() == pytest.approx(POINT, abs=0.001), "the TCP at its target")
