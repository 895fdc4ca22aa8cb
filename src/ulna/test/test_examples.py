"""The short examples, and the code in the README and in docs/extending.md, do what they say."""

import json
import os
import runpy

import pytest
from PIL import Image

import ulna
from manual import blocks
from processes import ROOT
from ulna_bringup.cli import main
from ulna_core import HardwareError, load_robot

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def lines_printed(name):
        monkeypatch.chdir(tmp_path)
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return lines_printed


def test_the_readmes_script(capsys):
    (script,), names = blocks("README.md", "python"), {}
    exec(script, names)
    tcp = [float(word) for word in capsys.readouterr().out.strip("()\n").split(",")]
    assert tcp == pytest.approx((0.25, -0.05, 0.1), abs=0.001)
    assert names["picture"].shape == (480, 640, 3)


def test_a_limit(run):
    assert run("cable_limit.py") == ["pan 0.60 rad, roll 0.40 rad: the cable is taut"]


def test_two_arms(run):
    left, right = ([*map(float, line.split()[1:])] for line in run("two_arms.py"))
    assert left == pytest.approx((0.25, 0.04, 0.15), abs=0.011)
    assert right == pytest.approx((0.25, -0.04, 0.15), abs=0.011)


def test_a_camera(run, tmp_path):
    first, *_, last = (abs(float(line.split()[1])) for line in run("camera.py"))
    assert first > 0.2 and last < 0.03
    with Image.open(tmp_path / "wrist.jpg") as picture:
        assert picture.size == (640, 480)


def test_a_scene(capsys):
    scene = str(EXAMPLES / "peg_in_bin.yaml")
    assert main(["eval", "expert", "--scene", scene, "--episodes", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["successes"] == 1


def test_a_back_end(run):
    assert run("hobby_servos.py") == ["at home: True; estimated: position"]


def test_the_back_end_sends_pulse_widths_and_reports_a_lost_board():
    board, port = os.openpty()
    robot = load_robot("so101")
    servos = runpy.run_path(str(EXAMPLES / "hobby_servos.py"))["HobbyServos"]
    hardware = servos(robot, os.ttyname(port))
    hardware.configure()
    with os.fdopen(board, "rb") as lines:
        hardware.write(robot.home)
        assert lines.readline() == b"1500 1373 1712 1755 1500 1712\n"
    with pytest.raises(HardwareError, match="lost the servo board"):
        hardware.write(robot.home)
    hardware.cleanup()
    os.close(port)


def test_the_classes_of_the_page_on_extending(tmp_path):
    spring, echo = tmp_path / "spring.py", tmp_path / "echo.py"
    for path, text in zip((spring, echo), blocks("docs/extending.md", "python"), strict=True):
        path.write_text(text)
    with ulna.simulate(controller=f"{spring}:Spring") as robot:
        robot.push("gripper_link", (0, 5, 0))
        assert robot.wait_until(lambda state: abs(state.q[0]) > 0.1, 1)
        assert robot.wait_until(lambda state: abs(state.q[0]) < 0.05, 3)
    with ulna.open_hardware(f"{echo}:Echo", enable=True) as robot:
        assert robot.description().modes == ("task_pd_raw", "joint_pd_raw", "position")
        robot.move_tcp((0.25, 0.05, 0.15))
        assert robot.wait_for_tcp((0.25, 0.05, 0.15), timeout=60)
