"""Both back ends of the Ouro link, as real processes on real ptys."""

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import Bool

from arm_live_scenarios import LiveScenarios, truth
from processes import ULNA, wait_for
from ulna_hardware.emulation.fault_socket import inject
from ulna_hardware.ouro.world import SCRIPTED


def patient(folder, robot, command_timeout=10, more="stall_time: 10"):
    """A busy machine can starve a process for longer than the usual timeouts."""
    path = folder / f"patient_{robot}.yaml"
    hardware = f"stale_after: 10, link: {{command_timeout: {command_timeout}}}, {more}"
    path.write_text(f"extends: {robot}\nhardware: {{{hardware}}}\n")
    return path


class TestOuroArm(LiveScenarios):
    backend = "ouro_arm"

    def launch(self, ros, folder, **given):
        """No `hardware_type` is given, since this one is the default."""
        self.link, robot = folder / "arm", patient(folder, "so101")
        return ros.launch("hardware", robot=robot, emulate=True, emulator_link=self.link, **given)


def test_an_ouro_publishes_its_sensors_and_goes_limp_when_its_host_is_killed(ros, tmp_path):
    link, robot = tmp_path / "ouro", patient(tmp_path, "ouro", 4, f"world: '{SCRIPTED}'")
    ros.start(*ULNA, "emulate", "ouro", "--link", link, "--robot", robot).wait_for_output("ready")
    launch = ros.launch("hardware", robot=robot, usb_port=link)
    kinds = {"imu/head": Imu, "imu/mid": Imu, "battery": BatteryState, "latch": Bool}
    heard = {topic: ros.listen(kind, f"/{topic}") for topic, kind in kinds.items()}
    ouro = ros.robot()
    ouro.wait_for_status(state="inactive", estimated="position", board="limp")
    wait_for(lambda: all(heard.values()), "every sensor")
    assert heard["battery"][-1].voltage == pytest.approx(7.4, abs=0.01)
    assert heard["imu/head"][-1].header.frame_id == "imu_head"

    assert ouro.call("enable").success
    assert ouro.send("target_joints", JointState(name=["joint_8"], position=[0.5]))["reason"] == ""
    wait_for(lambda: abs(heard["imu/head"][-1].linear_acceleration.x - 4.7) < 0.05, "the head")
    inject(link, "radio_loss 0.2")
    wait_for(lambda: float(ouro.status["state_loss"]) > 0.05, "the loss to be reported")

    assert all(truth(link)["powered"].values())
    launch.child("controller_manager").kill()
    wait_for(lambda: not any(truth(link)["powered"].values()), "the watchdog")
