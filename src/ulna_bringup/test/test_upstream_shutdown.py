"""How `ros2 launch` ends on a terminal. These need a sourced ROS 2 and a sourced `colcon build`."""

import os
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("launch_ros")
pytest.importorskip("rosbags")

import test_upstream_cli
from arm_live_scenarios import patient_robot
from processes import Process, free_port, wait_for
from ros_domain import Domain
from test_system_launcher import alive
from test_system_recording import assert_ends_parked, reach_out

pytestmark = test_upstream_cli.pytestmark


@pytest.fixture
def terminal() -> Iterator[str]:
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


def launch(ros: Domain, terminal: str, file: str, *words: str) -> Process:
    """In a process group of its own, as a shell would start it."""
    shell = ("sh", "-c", 'exec setsid env --default-signal=INT "$@" < "$0"', terminal)
    words = (f"port:={free_port()}", "meshes:=false", *words)
    process = ros.start(*shell, "ros2", "launch", "ulna_bringup", file, *words)
    process.wait_for_output("ulna: ready")
    return process


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["ctrl-c", "launch alone"])
def test_sigint_parks_the_arm_while_it_is_still_recorded(
    ros: Domain, terminal: str, tmp_path: Path, send: Callable[[int, int], None]
) -> None:
    bag = tmp_path / "bag"
    words = ("hardware_type:=feetech", "emulate:=true", "enable:=true", f"record:={bag}")
    robot_file = f"robot:={patient_robot(tmp_path)}"
    process = launch(ros, terminal, "hardware.launch.py", robot_file, *words)
    reach_out(ros.robot())
    children = process.children()

    send(process.popen.pid, signal.SIGINT)
    assert process.wait() == 0
    assert not alive(children)
    for trouble in ("failed to terminate", "process has died", "still powered", "fault:"):
        assert trouble not in process.output
    assert_ends_parked(bag)


@pytest.mark.parametrize("lost", ["controller_manager", "sim"])
def test_the_loss_of_a_needed_node_stops_the_rest(ros: Domain, terminal: str, lost: str) -> None:
    process = launch(ros, terminal, "sim.launch.py", "sim_node:=true")
    children = process.children()
    next(c for c in alive(children) if any(w.endswith(f"/{lost}") for w in c.cmdline())).kill()
    assert process.wait() == 1
    assert f"/{lost} exited with code -9" in process.output
    assert "failed to terminate" not in process.output
    assert not alive(children)


def test_a_launch_prefix_reaches_the_nodes_that_its_filter_names(
    ros: Domain, terminal: str
) -> None:
    words = ("--launch-prefix", "env PREFIXED=1", "--launch-prefix-filter", "gateway")
    process = launch(ros, terminal, "sim.launch.py", *words)
    assert "PREFIXED" in process.child("/gateway").environ()
    assert "PREFIXED" not in process.child("/controller_manager").environ()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP)],
    ids=["sigterm", "closed terminal"],
)
def test_the_parking_is_recorded_although_launch_exits_first(ros, terminal, tmp_path, send, number):
    words = ("hardware_type:=feetech", "emulate:=true", "enable:=true", f"record:={tmp_path}/bag")
    robot_file = f"robot:={patient_robot(tmp_path)}"
    process = launch(ros, terminal, "hardware.launch.py", robot_file, *words)
    reach_out(ros.robot())
    children = process.children()
    send(process.popen.pid, number)
    wait_for(lambda: not alive(children), "the nodes to end")
    assert_ends_parked(tmp_path / "bag")
