"""The tutorials' commands, as their pages give them.

test_lerobot_chain.py runs the researcher's. `ulna setup`, `check` and `trim` ask for a pair of
hands, which test_arm_setup.py plays.
"""

import json
import shutil
import sys
from contextlib import contextmanager

import pytest
import yaml

import ulna
from manual import commands
from processes import ROOT, ULNA, Process, free_port, wait_for
from ulna_bringup.cli import main

POINT = (0.25, 0.05, 0.15)


def command(page, *start):
    """The first of a page's commands that starts so, without the program's name."""
    return next(
        words[1:] for words in commands(page, "ulna") if words[1 : len(start) + 1] == [*start]
    )


@contextmanager
def launched(words, monkeypatch):
    """A launch of one process, which commands without a URL reach."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("ULNA_URL", f"ws://127.0.0.1:{(port := free_port())}")
    ports = f"port:={port}", f"viewer_port:={free_port()}"
    launch = Process([*ULNA, *words, *ports, "ros:=false", "meshes:=false"])
    try:
        launch.wait_for_output("ulna: ready")
        with ulna.connect(timeout=60) as robot:
            yield robot
    finally:
        assert launch.stop() == 0, launch.output


def test_the_owners_first_move(monkeypatch):
    page = "docs/setup.md"
    with launched([*command(page, "hardware"), "emulate:=true"], monkeypatch) as robot:
        for name in ("enable", "home", "target"):
            assert main(command(page, name)) == 0
        assert robot.wait_for_tcp(POINT, tol=0.01, timeout=60)
        assert main(command(page, "disable")) == 0
        wait_for(lambda: not robot.status().powered, "the arm to be released")


def test_the_teachers_sliders_and_grades(monkeypatch, tmp_path, capsys):
    pytest.importorskip("viser")
    page = "docs/classroom.md"
    with launched(command(page, "sim"), monkeypatch) as robot:
        assert robot.status().mode == "custom" and robot.status().parameters
    monkeypatch.chdir(tmp_path)
    (tmp_path / "submissions").mkdir()
    shutil.copy(ROOT / "src/ulna_labs/test/answers/pd.py", "submissions")
    assert main([*command(page, "grade"), "--json"]) == 0
    assert [each["score"] for each in json.loads(capsys.readouterr().out)["results"]] == [1]


def test_the_ros_users_topics_and_node(ros):
    """The wheels have no `ros2` command, so rclpy sends what each of its lines would."""
    from geometry_msgs.msg import Point, PointStamped
    from sensor_msgs.msg import JointState

    page = "docs/ros-tutorial.md"
    launch, arm = ros.launch("sim"), ros.robot()
    for words in commands(page, "ros2"):
        match words[1:]:
            case ["topic", "pub", *_, topic, "geometry_msgs/msg/PointStamped", fields]:
                point = Point(**yaml.safe_load(fields)["point"])
                assert arm.send(topic[1:], PointStamped(point=point))["result"] == "accepted"
                arm.wait_for_tcp(POINT)
            case ["topic", "pub", *_, topic, "sensor_msgs/msg/JointState", fields]:
                answer = arm.send(topic[1:], JointState(**yaml.safe_load(fields)))
                assert answer["result"] == "accepted"
            case ["topic", "echo", *_, topic]:
                assert ros.node.count_publishers(topic) == 1
            case ["param", "set", node, name, value]:
                assert ros.set_parameter(node, name, value).successful
            case ["service", "call", service, "std_srvs/srv/Trigger"]:
                assert ros.call(service).success
            case other:
                assert other[:3] == ["launch", "ulna_bringup", "sim.launch.py"]
    _, script = commands(page, "python")[0]
    node = ros.start(sys.executable, ROOT / script)
    assert node.wait() == 0 and "mm of (0.25, -0.05, 0.12)" in node.output
    assert launch.stop() == 0
