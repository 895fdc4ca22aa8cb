import numpy as np
import pytest

from ulna_core import ConfigError, load_robot
from ulna_core.geometry import Pose
from ulna_core.model import Model
from ulna_viz.probes import Differentiator, Probes

OFFSET = np.array([0.01, -0.02, 0.03])


def probed(folder, probes):
    path = folder / "probed.yaml"
    path.write_text(f"extends: so101\nprobes: {probes}\n")
    return load_robot(path)


@pytest.mark.parametrize("with_velocity", [True, False])
def test_readings_are_the_derivatives_of_the_point_at_their_stamp(tmp_path, with_velocity):
    robot = probed(tmp_path, f"{{tip: {{link: gripper_link, offset: {OFFSET.tolist()}}}}}")
    model, probes, fit = Model(robot), Probes(robot), Differentiator(robot)
    rates = np.linspace(2, 4, robot.dof)

    def place(t):
        return model.pose(robot.home + 0.5 * np.sin(rates * t), "gripper_link") @ Pose(OFFSET)

    times = np.cumsum(np.random.default_rng(0).uniform(0.006, 0.011, 200))
    checked, h = 0, 1e-4
    for now in times:
        velocity = 0.5 * rates * np.cos(rates * now) if with_velocity else None
        motion = fit.add(round(now * 1e9), robot.home + 0.5 * np.sin(rates * now), velocity)
        if motion is None:
            continue
        reading, t = probes.read(motion)["tip"], motion.stamp / 1e9
        before, here, after = place(t - h), place(t), place(t + h)
        spin = (after.rotation - before.rotation) / (2 * h) @ here.rotation.T
        curve = (after.position - 2 * here.position + before.position) / h**2
        assert reading.pose.position == pytest.approx(here.position, abs=1e-8)
        speed = (after.position - before.position) / (2 * h)
        assert reading.twist[:3] == pytest.approx(speed, abs=1e-3)
        assert reading.twist[3:] == pytest.approx([spin[2, 1], spin[0, 2], spin[1, 0]], abs=5e-3)
        assert reading.acceleration[:3] == pytest.approx(curve, abs=0.03)
        checked += 1
    assert checked == len(times) - 4


@pytest.mark.parametrize(("pause", "jump"), [(0.01, 1.0), (2.0, 0.0), (-1.0, 0.0)])
def test_nothing_is_differentiated_across_a_reset_or_a_gap(pause, jump):
    robot = load_robot("so101")
    fit = Differentiator(robot)
    for step in range(10):
        fit.add(step * 10**7, robot.home + step * 0.01, None)
    start, still = round((0.09 + pause) * 1e9), robot.home + jump
    motions = [fit.add(start + step * 10**7, still, None) for step in range(5)]
    assert motions[:4] == [None] * 4
    assert motions[4].acceleration == pytest.approx(0, abs=1e-6)
    assert fit.add(start + 4 * 10**7, still, None) is None


@pytest.mark.parametrize(
    ("probes", "cause"),
    [
        ("{tip: {link: griper_link}}", "probes.tip.link: .*did you mean 'gripper_link'"),
        ("{tip: {}}", "probes.tip.link: is missing"),
        ("{tip: {link: base_link, offset: [1, 2]}}", "a list of 3"),
        ("{tip: {link: base_link, ofset: [1, 2, 3]}}", "did you mean 'offset'"),
        ("{my tip: {link: base_link}}", "must be a letter"),
        ("[tip]", "probes: must hold"),
    ],
)
def test_a_bad_probe_is_named(tmp_path, probes, cause):
    with pytest.raises(ConfigError, match=cause):
        Probes(probed(tmp_path, probes))
