import numpy as np
import pytest

from ulna_client import Box
from ulna_core import ConfigError, load_robot
from ulna_core.cameras import load_camera
from ulna_sim.cameras.snapshots import RateLimiter, SnapshotSynchronizer

CUBE = [Box("cube", (0, 0, 0), (0, 0, 0, 1), (0.1, 0.1, 0.1), (1, 0, 0, 1))]


def test_a_scene_is_drawn_with_the_state_of_its_own_time_and_only_once():
    moments = SnapshotSynchronizer()
    moments.add_state(100, np.zeros(1))
    moments.add_scene(107, CUBE)
    assert moments.take() is None  # its state is still on the way
    for stamp in (108, 116, 124):
        moments.add_state(stamp, np.full(1, stamp))
    moment = moments.take()
    assert (moment.stamp, moment.position[0], moment.boxes) == (108, 108, CUBE)
    moments.add_state(132, np.zeros(1))
    assert moments.take() is None


def test_in_an_empty_scene_each_state_is_a_moment():
    moments = SnapshotSynchronizer()
    moments.add_scene(0, [])
    for stamp in (8, 16):
        moments.add_state(stamp, np.zeros(1))
        assert moments.take().stamp == stamp
        assert moments.take() is None


@pytest.mark.parametrize(("offered", "rate"), [(30, 30), (120, 30), (30, 10), (120, 50)])
def test_the_shutter_keeps_its_rate_through_jitter(offered, rate):
    times = np.arange(10 * offered) / offered
    times += np.random.default_rng(0).uniform(-0.2, 0.2, len(times)) / offered
    assert sum(map(RateLimiter(rate).opens, times)) == pytest.approx(10 * rate, abs=1)


@pytest.mark.parametrize(
    ("section", "name", "cause"),
    [
        ("{}", "wirst", "did you mean 'wrist'"),
        ("{wrist: {link: hand}}", "wrist", "cameras.wrist.link: unknown"),
        ("{wrist: {fov: 60}}", "wrist", "fov: must be from 0.01 to 3"),
        ("{wrist: {widht: 320}}", "wrist", "did you mean 'width'"),
        ("{top-down: {}}", "top-down", "must be a letter"),
    ],
)
def test_a_bad_camera_is_named(tmp_path, section, name, cause):
    (tmp_path / "robot.yaml").write_text(f"extends: so101\ncameras: {section}")
    with pytest.raises(ConfigError, match=cause):
        load_camera(load_robot(tmp_path / "robot.yaml"), name)
