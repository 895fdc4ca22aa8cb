"""What holds for every test: no trace outside its own folder, and no chance in its inputs."""

import importlib.util
import os
import signal
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

NOT_IN_CI = ("launch_ros", "ros2", "control_msgs", "controller_manager_msgs", "tf2_ros", "tf2_msgs")
"""No registry has these."""

SLOW = """
    */test_system_* *_live.py:* *_page.py:* */test_upstream_* */test_two_hosts.py:*
    */test_conformance.py:*[[]ros?* */test_tutorials.py:* */test_teleop_devices.py:*
    */test_accuracy.py:* */test_state_machine.py:* */test_arm_sysid.py:* */test_labs.py:*
    */test_ouro_parts.py:* */test_ouro_training.py:* *sixty_unseen* *official_meshes
    */test_feetech_pty.py:* */test_compiled.py:*wheel* *loses_a_worker* *test_check_pass*
    */test_show.py:*
"""
"""Patterns of the tests that are left to `make test-slow`, beside those with ROS or LeRobot."""

# A background job ignores SIGINT, and the processes that tests stop with it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

if importlib.util.find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "ulna",
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=100,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("ulna")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ULNA_CACHE", str(tmp_path_factory.getbasetemp() / "shared-cache"))
    monkeypatch.setenv("ULNA_HOME", str(tmp_path / "ulna-home"))
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros-home"))
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "lerobot-calibration"))


@pytest.fixture
def ros():
    """A ROS domain of this test's own. Everything started in it is stopped afterwards."""
    pytest.importorskip("rclpy")
    from ros_domain import Domain

    with Domain() as domain:
        yield domain


@pytest.fixture
def figure(request):
    """Pass a measured value through this, and `pytest -rP` shows it. The docs quote them."""

    def show(name, value):
        print(f"figure: {request.node.name}: {name} = {value:.3g}")
        return value

    return show


@pytest.fixture
def in_lerobot(tmp_path):
    """Run a script where LeRobot imports, offline, and return its last line of output."""
    made = Path(__file__).parent / ".venv-lerobot"
    python = os.environ.get("ULNA_LEROBOT_PYTHON")
    if not python and importlib.util.find_spec("lerobot"):
        python = sys.executable
    if not python and not (made / ".installed").exists():
        pytest.skip("lerobot is not installed: run `make lerobot`, or set ULNA_LEROBOT_PYTHON")
    foreign = ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "PYTHONPATH")
    environ = {key: value for key, value in os.environ.items() if key not in foreign}
    environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}

    def run(script, *arguments):
        command = (python or made / "bin/python", "-c", script, *arguments)
        done = subprocess.run(command, env=environ, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        live = {"ros", "in_lerobot"} & {*item.fixturenames}
        if live or any(fnmatch(item.nodeid, pattern) for pattern in SLOW.split()):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_unexplained_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_unexplained_skip((yield))


def _without_unexplained_skip(report):
    if report.skipped and os.environ.get("CI"):
        reason = report.longrepr[-1]
        if not any(name in reason for name in NOT_IN_CI):
            report.outcome, report.longrepr = "failed", f"CI may not skip this: {reason}"
    return report
