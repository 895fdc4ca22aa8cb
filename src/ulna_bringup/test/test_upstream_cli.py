"""Ulna under ROS's own tools. These need a sourced ROS 2 and a sourced `colcon build`."""

import os
import shutil
import signal

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("launch_ros")

from processes import free_port, wait_for
from test_system_launcher import alive
from ulna_bringup.environment import find_executable
from ulna_bringup.plan import arguments

pytestmark = [
    pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command"),
    pytest.mark.skipif(
        not find_executable("ulna_bringup", "ready"), reason="no colcon build of Ulna is sourced"
    ),
]

INCLUDING = """
<launch>
  <arg name="mine"/>
  <group>
    <push_ros_namespace namespace="$(var mine)"/>
    <include file="$(find-pkg-share ulna_bringup)/launch/sim.launch.py">
      <arg name="namespace" value="left"/>
    </include>
  </group>
</launch>
"""


def launch(ros, *words, file=("ulna_bringup", "sim.launch.py"), ready=True):
    words = (f"port:={free_port()}", "meshes:=false", *words)
    # A test run in the background ignores SIGINT, and `ros2 launch` would inherit that.
    process = ros.start("env", "--default-signal=INT", "ros2", "launch", *file, *words)
    if ready:
        process.wait_for_output("ulna: ready")
    return process


def ros2(ros, *words):
    """The output of a command that must succeed."""
    process = ros.start("ros2", *words)
    assert process.wait() == 0
    return process.output


def set_parameter(ros, name, value):
    words = ("--no-daemon", "--spin-time", "5", "/controller_manager", name, value)
    process = ros.start("ros2", "param", "set", *words)
    process.wait()
    return process.output


def test_topic_pub_param_set_and_service_call(ros):
    launch(ros)
    arm = ros.robot()
    point = "{point: {x: 0.25, y: 0.05, z: 0.15}}"
    ros2(ros, "topic", "pub", "--once", "/target_point", "geometry_msgs/msg/PointStamped", point)
    arm.wait_for_tcp((0.25, 0.05, 0.15))

    assert "successful" in set_parameter(ros, "mode", "joint_pd_compensated")
    assert "successful" in set_parameter(ros, "natural_frequency", "30")
    assert "did you mean 'joint_pd_raw'" in set_parameter(ros, "mode", "joint_pd_rwa")
    arm.wait_for_status(mode="joint_pd_compensated", natural_frequency="30")

    assert "success=True" in ros2(ros, "service", "call", "/stop", "std_srvs/srv/Trigger")
    arm.wait_for_status(state="stopped")


@pytest.mark.parametrize("kind", ["sim", "hardware"])
def test_show_args_lists_every_argument(ros, kind):
    shown = ros2(ros, "launch", "ulna_bringup", f"{kind}.launch.py", "--show-args")
    assert [name for name in arguments(kind) if f"'{name}':" not in shown] == []


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("plnat:=servo", "did you mean 'plant'"),
        ("controller:=absent.py:Mine", "absent.py: there is no such file"),
    ],
)
def test_a_launch_that_cannot_run_fails_and_says_why(ros, word, cause):
    process = launch(ros, word, ready=False)
    assert process.wait() == 1
    assert cause in process.output
    assert "Traceback" not in process.output
    assert "ulna: ready" not in process.output


def test_each_namespace_gets_a_robot(ros):
    launch(ros, "namespace:=left,right")
    left, right = ros.robot("left"), ros.robot("right")
    assert left.call("stop").success
    left.wait_for_status(state="stopped")
    assert right.call("hold").success


def test_another_launch_file_may_include_it_under_a_namespace(ros, tmp_path):
    pytest.importorskip("launch_xml")
    (tmp_path / "cell.launch.xml").write_text(INCLUDING)
    launch(ros, "mine:=cell", file=[tmp_path / "cell.launch.xml"])
    assert ros.robot("cell/left").status["state"] == "active"


def test_the_hardware_launch_starts_state_only(ros):
    ros.start_node("ulna_sim.sim_node", **{"hardware.plant": "servo"})
    launch(ros, "hardware_type:=topic", file=("ulna_bringup", "hardware.launch.py"))
    assert ros.robot().status["state"] == "inactive"


def test_no_signal_leaves_a_child_and_a_restart_works(ros):
    port = f"port:={free_port()}"
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        process = launch(ros, port)
        children = process.children()
        assert len(children) >= 2
        code = process.stop(number)
        wait_for(lambda children=children: not alive(children), "the children to end")
    assert code == 0
    assert "process has died" not in process.output


def test_the_build_puts_ulna_on_the_path(ros):
    prefix = find_executable("ulna_bringup", "ready").parents[2]
    assert str(prefix / "bin") in os.environ["PATH"].split(os.pathsep)
    process = ros.start(prefix / "bin/ulna", "sim", f"port:={free_port()}")
    process.wait_for_output("ulna: ready")
