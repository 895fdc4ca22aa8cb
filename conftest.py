"""What holds for every test: no trace outside its own folder, and no chance in its inputs."""

import importlib.util
import os
import signal

import pytest

NOT_IN_CI = ("launch_ros", "ros2", "control_msgs", "lerobot")
"""The first three are in no registry. LeRobot needs a Python and an environment of its own."""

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
def figure(request):
    """Pass a measured value through this, and `pytest -rP` shows it. The docs quote them."""

    def show(name, value):
        print(f"figure: {request.node.name}: {name} = {value:.3g}")
        return value

    return show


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
