"""`robot:=ouro` on both launch files."""

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool

from processes import wait_for


@pytest.mark.parametrize("sim_node", [False, True])
def test_the_simulated_robot_raises_its_head_and_feels_it(ros, sim_node):
    ros.launch("sim", robot="ouro", sim_node=sim_node)
    imu, battery = ros.listen(Imu, "/imu/head"), ros.listen(BatteryState, "/battery")
    robot = ros.robot()
    robot.wait_for_status(state="active", mode="position", simulated="true")
    raised = JointState(name=["joint_8"], position=[0.8])
    assert robot.send("target_joints", raised)["result"] == "accepted"
    robot.wait_for_joints(0.03, joint_8=0.8)
    wait_for(lambda: imu and 6 < imu[-1].linear_acceleration.x < 8, "gravity along the head")
    assert wait_for(lambda: battery, "the battery")[-1].voltage == pytest.approx(7.4)


def test_the_shipped_bite_runs_as_a_controller(ros):
    ros.launch("sim", robot="ouro", controller="ulna_ouro.controllers:Bite")
    latch = ros.listen(Bool, "/latch")
    wait_for(lambda: any(message.data for message in latch), "the latch to close")


def test_the_model_is_the_world_behind_the_emulated_firmware(ros, tmp_path):
    patient = tmp_path / "ouro.yaml"  # a busy machine must not count as lost telemetry
    patient.write_text("extends: ouro\nhardware: {stale_after: 10}")
    ros.launch("hardware", robot=patient, emulate=True)
    imu, battery = ros.listen(Imu, "/imu/head"), ros.listen(BatteryState, "/battery")
    ros.robot().wait_for_status(state="inactive", estimated="position")
    # The head's pin is thinner than the treads, so the model's head lies nose down.
    wait_for(lambda: imu and -1.2 < imu[-1].linear_acceleration.x < -0.1, "the head's slope")
    assert abs(wait_for(lambda: battery, "the battery")[-1].current) == pytest.approx(
        0.08, abs=0.01
    )
