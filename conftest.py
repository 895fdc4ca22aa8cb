"""What holds for every test: no trace outside its own folder, and no chance in its inputs."""

import importlib.util

import pytest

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
