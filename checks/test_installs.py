"""Each way to install, in an environment outside the checkout. It downloads, so it is not in
`make test`. What is installed is the last commit."""

import json
import os
import subprocess
import sys

import pytest

from processes import ROOT, Process, free_port, wait_for
from ulna_core.process import claim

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


def run(*command, cwd="/"):
    words = [str(word) for word in command]
    done = subprocess.run(words, env=clean_environ(), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(venv, *what):
    if not venv.exists():
        run(sys.executable, "-m", "venv", venv)
    run(*UV, "pip", "install", "--quiet", "--python", venv, "-c", ROOT / "constraints.txt", *what)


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


def test_a_git_url(clone, client, venv):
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
