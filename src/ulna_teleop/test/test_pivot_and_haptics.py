import numpy as np
import pytest

from ulna_core import CommandRefused
from ulna_teleop import vectors as v
from ulna_teleop.haptics import Haptics, grasp_intensity
from ulna_teleop.ik import Trouble
from ulna_teleop.pivot import fit_pivot
from ulna_teleop.protocol import Tracked
from ulna_teleop.settings import Settings

OFFSET = (0.01, -0.03, 0.08)


def twist(swing=(0.5, 0.5, 0.5), offset=OFFSET, wander=0.0, seed=0, count=360):
    random, poses = np.random.default_rng(seed), []
    for t in np.linspace(0, 5, count):
        turn = v.exp(v.vec(swing * np.sin(t * np.array([4.1, 5.3, 6.7]))))
        wrist = random.normal((0.2, 1.2, -0.3 + wander * np.sin(t)), 0.001)
        poses.append(Tracked(v.sub(v.vec(wrist), v.rotate(turn, offset)), turn))
    return poses


@pytest.mark.parametrize("swing", [0.5, 0.13])
def test_the_pivot_is_found_through_a_millimetre_of_noise(swing, figure):
    found = [fit_pivot(twist((swing,) * 3, seed=seed))[0] for seed in range(10)]
    worst = np.linalg.norm(np.subtract(found, OFFSET), axis=1).max()
    assert figure("worst error of 10, mm", worst * 1e3) < 3


@pytest.mark.parametrize(
    ("motion", "why"),
    [
        ({"swing": (0, 0, 0)}, "turned too little"),
        ({"swing": (0, 0, 1)}, "turned too little"),
        ({"wander": 0.06}, "the wrist moved"),
        ({"offset": (0, 0, 0.35)}, "not the elbow"),
        ({"count": 5}, "too seldom"),
    ],
)
def test_poor_motion_is_refused(motion, why):
    with pytest.raises(CommandRefused, match=why):
        fit_pivot(twist(**motion))


@pytest.mark.parametrize(
    ("torque", "speed", "wanted"),
    [(0.3, 0, 0), (0.675, 0, 0.5), (-2, 0, 1), (0.6, 0.5, 0), (0.825, -0.5, 0.5), (1.5, 3, 0)],
)
def test_the_grasp_threshold_rises_with_speed(torque, speed, wanted):
    assert grasp_intensity(torque, speed, Settings()) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("torque", "trouble", "wanted"),
    [
        (0.0, Trouble(singularity=0.5), 0.0),
        (0.675, Trouble(limit=0.5), 0.5),
        (0.675, Trouble(limit=1), 0.6),
        (0.0, Trouble(reach=1), 0.6),
        (0.0, Trouble(singularity=1), 0.6),
    ],
)
def test_the_stronger_signal_drives_the_pulse(torque, trouble, wanted):
    haptics, half = Haptics(), Settings(haptic_strength=0.5)
    pulses = [haptics.update(torque, 0.0, trouble, half, 0.01) for _ in range(60)]
    assert pulses[-1] == pytest.approx(wanted / 2)
