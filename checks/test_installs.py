"""Each way to install, in an environment outside the checkout. It downloads, so it is not in
`make test`. What is installed is the last commit."""

import json
import math
import os
import subprocess
import sys

import pytest

from headsets import page_headset, require_iwer
from processes import ROOT, Process, free_port, wait_for
from ulna_client import Robot
from ulna_core.process import claim
from ulna_data.run import Run

UV = (sys.executable, "-m", "uv")
POINT = (0.25, 0.05, 0.15)
DOMAINS = range(1, 100)
OUTSIDE = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
SCRIPT = f"""
import importlib.util, ulna
with ulna.simulate() as robot:
    robot.move_tcp({POINT})
    print(robot.wait_for_tcp({POINT}), bool(importlib.util.find_spec("rclpy")))
"""


def clean_environ():
    kept = {name: value for name, value in os.environ.items() if name not in OUTSIDE}
    return kept | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def run(*command, cwd="/", **variables):
    words, environ = [str(word) for word in command], clean_environ() | variables
    done = subprocess.run(words, env=environ, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(venv, *what):
    """As plain Python, unless it is a wheel: compiling takes half a minute each time."""
    if not venv.exists():
        run(sys.executable, "-m", "venv", venv)
    pins = ("-c", ROOT / "constraints.txt")
    run(*UV, "pip", "install", "--quiet", "--python", venv, *pins, *what, ULNA_PLAIN_PYTHON="1")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "ulna"
    run("git", "clone", "--quiet", ROOT, folder)
    return folder


@pytest.fixture(scope="module")
def client(clone, tmp_path_factory):
    """The client alone, through which every other install is commanded."""
    venv = tmp_path_factory.mktemp("client") / "venv"
    install(venv, clone / "src/ulna_client")
    return venv


@pytest.fixture
def venv(tmp_path_factory):
    """It keeps Ulna's dependencies from test to test, but never Ulna."""
    folder = tmp_path_factory.getbasetemp() / "venv"
    yield folder
    run(folder / "bin/pip", "uninstall", "--quiet", "--yes", "ulna")


def reaches_a_target(client, *ulna, **arguments):
    domain, holder = next((d, held) for d in DOMAINS if (held := claim(f"test domain {d}")))
    port = free_port()
    words = [f"{name}:={value}" for name, value in {"port": port, **arguments}.items()]
    with holder:
        sim = Process([*ulna, "sim", *words], clean_environ() | {"ROS_DOMAIN_ID": str(domain)})
        try:
            sim.wait_for_output("ulna: ready")
            command = (client / "bin/ulna-client", "--url", f"ws://127.0.0.1:{port}")
            run(command[0], "target", *POINT, *command[1:])

            def there():
                status = json.loads(run(command[0], "status", "--json", *command[1:]))
                return status["robots"][0]["tcp"] == pytest.approx(POINT, abs=0.001)

            wait_for(there, "the TCP at its target")
        finally:
            assert sim.stop() == 0, sim.output


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_client_needs_only_websockets(client):
    listed = json.loads(run(client / "bin/pip", "list", "--format=json"))
    names = {package["name"].replace("-", "_") for package in listed} - {"pip", "setuptools"}
    assert names == {"ulna_client", "websockets"}


def test_the_wheel_with_no_extra_and_no_ros(clone, client, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=clone)
    (wheel,) = tmp_path.glob("*.whl")
    venv = tmp_path / "plain"
    install(venv, wheel)
    for name in ("launch/sim.launch.py", "config/rviz/sim.rviz", "firmware/native/binding.cpp"):
        assert (venv / "share/ulna_bringup" / name).is_file()
    reaches_a_target(client, venv / "bin/ulna", teleop="true", teleop_port=free_port())
    assert run(venv / "bin/python", "-c", SCRIPT).split() == ["True", "False"]


@pytest.fixture(scope="module")
def without_ros(clone, tmp_path_factory):
    venv = tmp_path_factory.mktemp("without-ros") / "venv"
    install(venv, f"{clone}[viewer,cameras,data]")
    return venv / "bin/ulna"


@pytest.mark.parametrize(
    "words", ["sim", "hardware hardware_type:=feetech emulate:=true enable:=true"]
)
def test_without_rclpy_the_page_records_a_dataset(without_ros, tmp_path, words):
    require_iwer()
    small = "{width: 160, height: 120, rate: 10}"
    robot, bag = tmp_path / "robot.yaml", tmp_path / "bag"
    robot.write_text(f"extends: so101\ncameras: {{wrist: {small}, overhead: {small}}}")
    given = {name: free_port() for name in ("port", "teleop_port", "viewer_port")}
    given |= {"robot": robot, "scene": "cube", "record": bag, "task": "Rise"}
    given |= dict.fromkeys(("viewer", "teleop", "cameras"), "true")
    arguments = [*words.split(), *(f"{name}:={value}" for name, value in given.items())]
    launch = Process([without_ros, *arguments], clean_environ())
    try:
        launch.wait_for_output("ulna: ready")
        assert launch.output.startswith("ulna: running as one process")
        assert launch.children() == []
        with Robot(f"ws://127.0.0.1:{given['port']}", timeout=60) as client:
            client.home()
            assert client.wait_until_reached(client.description().home, 0.05, 60)
            with page_headset(given["teleop_port"]) as quest:
                demonstrate(quest, client)
    finally:
        assert launch.stop() == 0, launch.output
    report = json.loads(run(without_ros, "export", bag, "-o", tmp_path / "set", "--json"))
    assert [episode["task"] for episode in report["episodes"]] == ["Rise"]
    assert len(list((tmp_path / "set/videos").rglob("*.mp4"))) == 2
    recorded = Run(bag)
    assert {"/teleop/status", "/teleop/right/pose"} <= recorded.bag.contents.topics.keys()
    if words != "sim":
        assert [*recorded.statuses()][-1].value.powered is False
        assert [*recorded.positions("joint_states")][-1].value[1] < -1.6


def demonstrate(quest, client):
    """Start an episode with B, raise the hand until the arm has risen by 2 cm, and keep it."""

    def press_b_until(recording):
        def pressed():
            quest.press("right", upper=0)
            if client.episode().recording != recording:
                quest.press("right", upper=1)
            return client.wait_until(lambda _: client.episode().recording == recording, 2)

        wait_for(pressed, "the recorder")

    def risen():
        if client.status().holding or not client.status().owner:  # a stall has let the arm go
            quest.press("right", grip=0)
            quest.press("right", grip=1)
        x, y, z = quest.hands["right"].position
        quest.hands["right"].position = (x, y + 0.002, z)
        quest.sync()
        return math.dist(client.state().tcp, start) > 0.02

    start = client.state().tcp
    press_b_until(True)
    wait_for(risen, "the arm to rise")
    press_b_until(False)


def test_a_git_url_with_no_extra(clone, client, tmp_path):
    venv = tmp_path / "plain"
    install(venv, f"ulna @ git+file://localhost{clone}")
    reaches_a_target(client, venv / "bin/ulna")
    assert run(venv / "bin/python", "-c", SCRIPT).split() == ["True", "False"]


def test_a_git_url_with_ros(clone, client, venv):
    install(venv, f"ulna[ros] @ git+file://localhost{clone}")
    reaches_a_target(client, venv / "bin/ulna")


@pytest.mark.parametrize("flags", [(), ("--symlink-install",)], ids=["copied", "symlinked"])
def test_colcon(clone, client, venv, flags):
    install(venv, f"{clone}[ros]", "colcon-common-extensions")
    run(venv / "bin/pip", "uninstall", "--quiet", "--yes", "ulna")
    run("git", "clean", "-dfxq", cwd=clone)
    run(venv / "bin/python", "-m", "colcon", "build", *flags, cwd=clone)
    sourced = ("bash", "-c", f'source {clone}/install/setup.bash && exec ulna "$@"', "ulna")
    reaches_a_target(client, *sourced, teleop="true", teleop_port=free_port())
    # `ros2 launch` runs on the system's Python, which has none of the pip dependencies.
    plan = "import ulna_bringup.ros; from ulna_bringup.plan import make_plan; make_plan('sim', {})"
    run(sys.executable, "-m", "venv", "--without-pip", "--clear", clone / "bare")
    run(
        "bash",
        "-c",
        f'source {clone}/install/setup.bash && exec {clone}/bare/bin/python -c "{plan}"',
    )


@pytest.mark.parametrize("platform", ["aarch64-apple-darwin", "aarch64-manylinux_2_28"])
def test_there_are_wheels_for_macs_and_arm_boards(platform, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    extras = [f"--extra={name}" for name in ("ros", "viewer", "tui", "cameras", "data")]
    target = ("--python-platform", platform, "--python-version", "3.11", "--only-binary", ":all:")
    pins = ("-c", ROOT / "constraints.txt", "--no-annotate")
    resolved = run(*UV, "pip", "compile", ROOT / "pyproject.toml", *extras, *target, *pins)
    assert "\npin==" in resolved and "\nviser==" in resolved and "rclpy" not in resolved
