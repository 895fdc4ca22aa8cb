"""The `feetech` back end and a leader arm, as real processes on real ptys."""

from arm_live_scenarios import LiveScenarios, client_script, patient_robot, truth
from processes import ULNA
from ulna_hardware.emulation.fault_socket import inject


class TestFeetech(LiveScenarios):
    backend = "feetech"


def test_the_client_script_on_the_simulator(ros, figure):
    assert figure("degrees off", client_script(ros.launch("sim"))) < 1


def test_a_leader_drives_a_follower_and_can_let_go(ros, tmp_path):
    link = tmp_path / "leader"
    hands = [f"--fault=move {joint}" for joint in ("shoulder_lift -0.6", "elbow_flex 0.8")]
    ros.start(*ULNA, "emulate", "feetech", "--link", link, *hands).wait_for_output("ready")
    launch = ros.launch("sim", leader_port=link, robot=patient_robot(tmp_path))
    arm = ros.robot()
    arm.wait_for_status(owner="leader")
    arm.wait_for_joints(0.01, shoulder_lift=-0.6, elbow_flex=0.8)
    inject(link, "move shoulder_pan 0.3")
    arm.wait_for_joints(0.01, shoulder_pan=0.3)
    assert not any(truth(link)["powered"].values())
    assert arm.call("leader/release").success
    arm.wait_for_status(owner="")
    assert arm.call("home").success

    launch.child("leader_node").kill()
    launch.wait_for_output("the leader stays released")
    arm.wait_for_states(120)
    arm.wait_for_status(owner="")


def test_a_missing_port_ends_the_launch_with_the_cure(ros, tmp_path):
    launch = ros.launch("hardware", ready=False, hardware_type="feetech", usb_port=tmp_path / "no")
    assert launch.wait() != 0
    assert "check the USB cable" in launch.output
    assert "Traceback" not in launch.output
