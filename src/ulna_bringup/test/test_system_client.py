"""`Robot`, the one-shot commands and the examples, against `ulna sim`."""

import io
import json
import re
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy")

import PIL.Image
from sensor_msgs.msg import CompressedImage, JointState

from patient_client import PatientRobot, answered
from processes import ROOT, TIMEOUT, ULNA, wait_for
from ulna_client import Command, Overridden, Refused, Robot, Unanswered, cli
from ulna_core.ros import qos

POINT = (0.25, -0.05, 0.15)
LATE = "no answer within"


def url(launch):
    return f"ws://127.0.0.1:{launch.given['port']}"


def test_a_script_commands_and_sees_each_robot(ros):
    with PatientRobot(url(ros.launch("sim", namespace="left,right"))) as robot:
        left, arm = robot.describe()
        assert (left.namespace, arm.namespace, arm.index, arm.rate) == ("left", "right", 1, 60)
        assert (arm.name, arm.dof, arm.gripper, arm.simulated) == ("so101", 6, "gripper", True)
        assert arm.tcp in arm.urdf

        with pytest.raises(Refused, match="set the mode to joint_pd_compensated"):
            robot.move_to(arm.home, "right")
        robot.set_mode("joint_pd_compensated", "right")
        wait_for(lambda: [robot.state(index).mode[:4] for index in (0, 1)] == ["task", "join"])
        target = np.array(arm.home, dtype=np.float32) + 0.1
        assert not robot.wait_until_reached(target, timeout=0.1, robot=1)
        assert robot.move_to(target, 1).result == "accepted"
        assert robot.wait_until_reached(target, 0.002, TIMEOUT, 1)
        assert robot.state(1).reference == pytest.approx(target, abs=0.003)
        assert robot.state(0).q == pytest.approx(left.home, abs=1e-3)
        assert robot.move_to({"gripper": 1.9}, 1).result == "clamped"
        robot.follow([(0.3, {"wrist_roll": 0.4}), (0.6, {"wrist_roll": -0.2})], 1)
        assert robot.wait_until_reached({"wrist_roll": -0.2}, 0.002, TIMEOUT, 1)

        burst = [Command("mode", name="joint_pd_raw"), Command("joints", joints={"elbow_flex": 0})]
        burst += [Command("mode", name="task_pd_compensated"), Command("tcp", position=POINT)]

        def results():
            return {a.result(TIMEOUT).result for a in [robot.send(c) for c in burst]}

        for _ in range(5):
            assert answered(results) == {"accepted"}
        assert robot.wait_for_tcp(POINT, 0.001, TIMEOUT)
        assert robot.state().target == pytest.approx(POINT)

        robot.set_gains(natural_frequency=10, damping_ratio=0.9)
        assert robot.wait_until(lambda s: s.status.damping_ratio == 0.9, TIMEOUT)
        with pytest.raises(Refused, match="natural_frequency"):
            robot.set_gains(natural_frequency=-1)
        wait_for(lambda: robot.push(arm.tcp, (0, 8, 0)) and robot.state().tcp_error > 0.005)

        robot.reset()
        assert robot.state().q == pytest.approx(left.home, abs=1e-3)
        robot.pause()
        robot.move_tcp(POINT)
        paused = robot.state()
        robot.step()
        assert robot.wait_until(lambda s: s.q != paused.q, TIMEOUT)
        assert robot.state().q == pytest.approx(paused.q, abs=0.005)
        robot.pause(False)

        takeover = JointState(name=["shoulder_pan"], position=[0.1])
        takeover.header.frame_id = "headset"
        ros.publish("/left/override_joints", takeover)
        assert robot.wait_until(lambda s: s.status.owner == "headset", TIMEOUT)
        for command in (lambda: robot.move_tcp(POINT), robot.home):
            with pytest.raises(Overridden, match="headset"):
                command()

        jpeg = io.BytesIO()
        PIL.Image.new("RGB", (32, 24), "red").save(jpeg, "JPEG")
        topic = "/right/wrist_camera/image_raw/compressed"
        camera = ros.node.create_publisher(CompressedImage, topic, qos.STREAM)
        ros.node.create_timer(0.05, lambda: camera.publish(CompressedImage(data=jpeg.getvalue())))
        wait_for(lambda: robot.description(1).cameras == ("wrist",))
        picture = robot.camera("wrist", 1).array()
        assert (picture.shape, picture[0, 0].argmax()) == ((24, 32, 3), 0)
        for call, reason in (
            (lambda: robot.camera("wrist"), "unknown camera"),
            (lambda: robot.move_to([0.0]), "1 values for 6 joints"),
            (lambda: robot.move_tcp((0, np.nan, 0)), "finite"),
            (lambda: robot.state("middle"), "unknown robot 'middle'"),
            (robot.start_episode, "record:="),
        ):
            with pytest.raises(Refused, match=reason):
                call()


def test_a_robot_without_a_tcp_shows_its_sensors(ros):
    with Robot(url(ros.launch("sim", robot="ouro")), timeout=TIMEOUT) as robot:
        assert robot.wait_until(lambda s: len(s.imus) == 2 and s.latch is not None, TIMEOUT)
        state = robot.state()
        assert (robot.description().tcp, state.tcp, state.target) == (None, None, None)
        assert robot.wait_until(
            lambda s: abs(np.linalg.norm(s.imus["head"].acceleration) - 9.81) < 1, TIMEOUT
        )


def test_the_one_shot_commands(ros, capsys):
    address = url(ros.launch("sim", namespace="left,right"))

    def ulna(words, code=0):
        ended = cli.main([*words.split(), "--url", address])
        output = "".join(capsys.readouterr())
        if LATE in output:
            raise Unanswered(output)
        assert ended == code, output
        return output

    def target():
        process = ros.start(*ULNA, "target", *POINT, "--url", address)
        if process.wait() and LATE in process.output:
            raise Unanswered(process.output)
        return process.wait(), process.output

    def status():
        return json.loads(ulna("status --json"))

    assert answered(target) == (0, "accepted\n")
    wait_for(lambda: status()["tcp"] == pytest.approx(POINT, abs=0.001))
    assert "did you mean 'joint_pd_raw'" in ulna("mode joint_pd_row", 1)
    ulna("mode joint_pd_compensated")
    printed = answered(lambda: ulna("joints wrist_roll=-0.5 gripper=1.9 --json"))
    assert json.loads(printed)["result"] == "clamped"
    wait_for(lambda: (status()["joints"] or {}).get("wrist_roll") == pytest.approx(-0.5, abs=0.002))
    ulna("stop")
    wait_for(lambda: [robot["state"] for robot in status()["robots"]] == ["stopped"] * 2)
    assert "enable" in ulna("home", 1)
    for words in ("enable", "home", "hold", "reset"):
        ulna(words)
    assert "right (simulated): stopped" in ulna("status --robot right")
    assert "parking" in ulna("disable")


@pytest.mark.parametrize(("plant", "degrees"), [("torque", 0.05), ("servo", 0.6)])
def test_the_examples(ros, figure, plant, degrees):
    address = url(ros.launch("sim", scene="cube", plant=plant))

    def example(name, pattern):
        process = ros.start(sys.executable, ROOT / "examples" / name, "--url", address)
        assert process.wait() == 0, process.output
        return abs(float(re.search(pattern, process.output, re.DOTALL)[1]))

    error = example("measured_motion.py", r"measured error: (\S+) deg.*home again")
    assert figure("error, deg", error) < degrees
    example("pick_and_place.py", r"in the tray, (\S+) mm")
    with Robot(address, timeout=TIMEOUT) as robot:
        boxes = {box.name: box.position for box in wait_for(robot.scene)}
    assert np.subtract(boxes["cube"], boxes["tray"]) == pytest.approx((0, 0, 0.0145), abs=0.02)
