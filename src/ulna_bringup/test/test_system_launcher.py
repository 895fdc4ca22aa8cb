"""How a launch starts, fails and ends."""

import signal
import sys

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import JointState

from processes import wait_for
from ulna_bringup.environment import on_wheels
from ulna_core import load_robot
from ulna_core.model import Model
from ulna_core.ros import plant_topics, qos

HANGS_AS_IT_LEAVES = """
from ulna_core import Refused
from ulna_core.ros import node

class Stuck(node.UlnaNode):
    def run(self):
        raise Refused("the cause")

    def destroy_node(self):
        sum(range(10**15))  # as in Fast DDS, no Python handler gets a turn

node.LEAVE_WITHIN = 1
node.run_node(lambda: Stuck("stuck"))
"""


def alive(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, processes))


def test_no_signal_leaves_a_child_or_a_file_and_a_restart_works(ros, tmp_path_factory):
    given, temporary = {"sim_node": True}, tmp_path_factory.mktemp("temporary")
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        launch = ros.launch("sim", environ={"TMPDIR": str(temporary)}, **given)
        given, children = launch.given, launch.children()
        assert len(children) >= 2
        assert launch.stop(number) == (-number if number == signal.SIGKILL else 0)
        wait_for(lambda children=children: not alive(children), "the children to end")
        assert list(temporary.iterdir()) == []


def test_a_node_that_hangs_as_it_leaves_still_ends_and_says_why(ros):
    process = ros.start(sys.executable, "-c", HANGS_AS_IT_LEAVES)
    assert process.wait() == -signal.SIGALRM
    assert "error: the cause" in process.output


def test_the_loss_of_the_manager_ends_the_launch(ros):
    launch = ros.launch("sim")
    launch.child("controller_manager_node").kill()
    assert launch.wait() == 1
    assert "/controller_manager was killed by SIGKILL" in launch.output


def test_a_node_that_refuses_to_run_says_why(ros, tmp_path):
    (tmp_path / "params.yaml").write_text("/**: {ros__parameters: {natural_frequncy: 20}}")
    for given, cause in (
        ({"params": tmp_path / "params.yaml"}, "did you mean 'natural_frequency'"),
        ({"controller": "absent.py:Mine"}, "absent.py: there is no such file"),
    ):
        launch = ros.launch("sim", ready=False, **given)
        assert launch.wait() == 1
        assert cause in launch.output
        assert "Traceback" not in launch.output
        assert "ulna: ready" not in launch.output


def test_a_second_robot_of_the_same_name_is_refused_and_dds_is_on_loopback(ros):
    first = ros.launch("sim")
    sockets = first.child("controller_manager_node").net_connections("udp")
    domain_ports = range(7400 + 250 * ros.id, 7650 + 250 * ros.id)
    assert {s.laddr.ip for s in sockets if s.laddr.port in domain_ports} == {"127.0.0.1"}
    second = ros.launch("sim", ready=False)
    assert second.wait() == 1
    assert "already running" in second.output
    assert "ulna: ready" not in second.output


@pytest.mark.skipif(not on_wheels(), reason="this ROS is not from the wheels")
def test_another_ros_in_the_shell_does_not_reach_the_nodes(ros, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/librcl.so").write_text("not this ROS's library")
    (tmp_path / "python/rclpy").mkdir(parents=True)
    (tmp_path / "python/rclpy/__init__.py").write_text("raise ImportError('another ROS')")
    shell = {
        "AMENT_PREFIX_PATH": str(tmp_path),
        "LD_LIBRARY_PATH": str(tmp_path / "lib"),
        "PYTHONPATH": str(tmp_path / "python"),
        "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
    }
    ros.launch("sim", environ=shell)
    assert ros.robot().status["state"] == "active"


def test_a_plant_behind_topics_starts_state_only_and_its_loss_is_a_fault(ros):
    plant = ros.start_node("ulna_sim.sim_node", **{"hardware.plant": "servo"})
    ros.launch("hardware", hardware_type="topic")
    arm, target = ros.robot(), PointStamped(point=Point(x=0.25, y=0.05, z=0.15))
    assert "inactive" in arm.send("target_point", target)["reason"]
    assert arm.call("enable").success
    assert arm.send("target_point", target)["result"] == "accepted"
    arm.wait_for_tcp((0.25, 0.05, 0.15), 0.008)
    plant.stop()
    arm.wait_for_status(state="fault")
    assert "no state" in arm.call("enable").message


@pytest.mark.parametrize("stiffness", [None, 20])
def test_a_foreign_plant_is_compensated_only_for_a_sag_that_it_is_said_to_have(
    ros, tmp_path, stiffness
):
    path = tmp_path / "robot.yaml"
    given = f"hardware: {{stiffness: {stiffness}}}" if stiffness else ""
    path.write_text(f"extends: so101\n{given}")
    robot = load_robot(path)
    stretched = JointState(name=robot.names, position=[0.0] * robot.dof)
    plant = ros.node.create_publisher(JointState, plant_topics.STATES, qos.STATE)
    ros.node.create_timer(0.01, lambda: plant.publish(stretched))
    commands = ros.listen(JointState, plant_topics.COMMANDS, qos.STREAM)
    ros.launch("hardware", hardware_type="topic", robot=path)
    arm = ros.robot()
    assert arm.status["mode"] == "task_pd_compensated"
    wait_for(lambda: arm.call("enable").success)
    weight = Model(robot).gravity(np.zeros(robot.dof))
    wanted = weight / stiffness if stiffness else np.zeros(robot.dof)
    assert list(wait_for(commands.copy)[0].position) == pytest.approx(wanted, abs=1e-6)
