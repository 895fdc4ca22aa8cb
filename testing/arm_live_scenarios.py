"""What any back end for an arm must do under `ulna hardware`, on a pty and in real time.

A back end's test file subclasses `LiveScenarios`, and sets `backend`.
"""

import json
import math
import signal
from itertools import islice

import numpy as np

from patient_client import PatientRobot
from processes import TIMEOUT
from ulna_core import load_robot
from ulna_hardware.emulation.fault_socket import inject

TARGETS = ((0.5, -0.6, 0.7, 0.3, -0.8, 1.0), (-0.3, -1.0, 1.1, 0.8, 0.4, 0.2))


def patient_robot(folder):
    """A busy machine can starve an emulator for longer than the usual 0.2 s."""
    path = folder / "so101.yaml"
    path.write_text("extends: so101\nhardware: {stale_after: 10, stall_time: 10}\n")
    return path


def truth(link):
    return json.loads(inject(link, "truth"))


def client_script(launch):
    """The same on every back end. Returns the greatest error at a target, in degrees."""
    errors = []
    with PatientRobot(f"ws://127.0.0.1:{launch.given['port']}") as robot:
        robot.enable()
        robot.set_mode("joint_pd_compensated")
        for target in TARGETS:
            robot.move_to(target)
            assert robot.wait_until_reached(target, tol=math.radians(1), timeout=TIMEOUT)
            # 0.3 s in samples, since a starved plant falls behind the clock.
            *_, settled = islice(robot.states(timeout=TIMEOUT), 19)
            errors.append(np.abs(np.subtract(settled.q, target)).max())
    return math.degrees(max(errors))


class LiveScenarios:
    backend = ""

    def launch(self, ros, folder, **given):
        self.link = folder / "arm"
        given = {"emulate": True, "emulator_link": self.link} | given
        return ros.launch(
            "hardware", hardware_type=self.backend, robot=patient_robot(folder), **given
        )

    def test_the_client_script_and_then_ctrl_c_to_every_node(self, ros, tmp_path, figure):
        launch = self.launch(ros, tmp_path)
        arm = ros.robot()
        arm.wait_for_status(state="inactive", simulated="false", estimated="effort")
        assert not any(truth(self.link)["powered"].values())
        assert figure("degrees off", client_script(launch)) < 1
        seen = list(truth(self.link)["position"].values())
        assert np.abs(np.subtract(seen, TARGETS[-1])).max() < math.radians(1)

        # As under `ros2 launch`, the emulator is signalled before the manager has parked.
        launch.child("emulator_node").send_signal(signal.SIGINT)
        launch.popen.send_signal(signal.SIGINT)
        assert launch.wait() == 0
        assert "still powered" not in launch.output
        assert "fault:" not in launch.output
        robot = load_robot("so101")
        arm.wait_for_joints(0.15, **{robot.names[i]: robot.rest[i] for i in robot.arm})
        assert not self.link.is_symlink()

    def test_a_pulled_cable_is_a_fault_and_enable_reconnects(self, ros, tmp_path):
        self.launch(ros, tmp_path, enable=True)
        arm = ros.robot()
        arm.wait_for_status(state="active")
        inject(self.link, "unplug")
        arm.wait_for_status(state="fault")
        assert "unplugged" in arm.status["fault"]
        assert not arm.call("enable").success
        inject(self.link, "plug")
        assert arm.call("enable").success
        arm.wait_for_status(state="active")
        arm.wait_for_states(20)
