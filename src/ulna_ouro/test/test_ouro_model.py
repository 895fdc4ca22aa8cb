"""The model: its shape, servos, latch, sensors and gaits."""

from dataclasses import replace

import numpy as np
import pytest

from ulna_core import CommandRefused, load_robot
from ulna_core.model import Model
from ulna_ouro import dimensions, gaits
from ulna_ouro.builds import Ranges
from ulna_ouro.measured import ONSET
from ulna_ouro.plant import RING_PITCH, Plant
from ulna_ouro.playback import play, simulate_gait
from ulna_ouro.players import GaitPlayer
from ulna_ouro.simulator import OuroSimulator
from ulna_ouro.urdf import urdf

NOMINAL = Ranges().middle()


def neck(angle):
    return np.array([0] * 7 + [angle])


def test_the_model_has_the_published_size_and_masses():
    model = Plant(NOMINAL).model
    assert (model.nq, model.nv, model.nu) == (23, 22, 8)
    assert 1e3 * model.body_mass[1:] == pytest.approx([40, 31, 31, 67, 44, 48, 31, 31, 26.2])


def test_the_urdf_is_current():
    renew = "run `python -m ulna_ouro.urdf > urdf/ouro.urdf`"
    assert load_robot("ouro").urdf.path.read_text() == urdf(), renew


def test_the_urdf_and_mujoco_bend_alike():
    robot = load_robot("ouro")
    plant = Plant(NOMINAL, pose=np.linspace(-0.3, 0.6, 8))
    plant.advance(500)
    tail, imu = plant.data.body("segment_0"), plant.data.site("imu_head")
    in_mujoco = tail.xmat.reshape(3, 3).T @ (imu.xpos - tail.xpos)
    assert tuple(robot.names) == dimensions.JOINTS
    in_urdf = Model(replace(robot, tcp="imu_head")).pose(plant.bend).position
    assert in_urdf == pytest.approx(in_mujoco, abs=2e-4)


def test_the_wave_crawls_as_far_as_published(figure):
    assert 0.17 <= figure("distance, m", simulate_gait("wave", 6).distance_m) <= 0.21


def test_the_cobra_raises_the_head():
    assert simulate_gait("cobra", 3).head_height_m == pytest.approx(0.097, abs=0.01)


def test_the_scripted_bite_closes_the_ring_and_the_startle_opens_it():
    plant = Plant(NOMINAL)
    closed = [plant.latch.closed for _ in play(plant, GaitPlayer(gaits.bite), 4)]
    assert closed.index(True) * dimensions.PERIOD == pytest.approx(2.34, abs=0.1)
    assert all(closed[closed.index(True) :])
    list(play(plant, GaitPlayer(gaits.startle), 2))
    assert not plant.latch.closed
    assert plant.latch.gap > 0.3


@pytest.mark.parametrize(("magnet", "holds"), [(1.6, False), (10.0, True)])
def test_the_magnets_strength_decides_whether_a_pull_opens_the_latch(magnet, holds):
    plant = Plant(replace(NOMINAL, magnet=magnet), ring=RING_PITCH)
    list(play(plant, GaitPlayer(gaits.startle), 0.5))
    assert plant.latch.closed == holds


def test_a_broken_latch_waits_before_it_closes_again():
    plant = Plant(replace(NOMINAL, capture_radius=1.0), ring=RING_PITCH)
    plant.command(gaits.startle(0))
    closed = []
    for _ in range(400):
        plant.advance(1)
        closed.append(plant.latch.closed)
    broke = closed.index(False)
    assert closed.index(True, broke) - broke == pytest.approx(150, abs=1)


@pytest.mark.parametrize("delay", [0.02, 0.06])
def test_a_servo_waits_for_its_delay_and_then_slews(delay):
    plant = Plant(replace(NOMINAL, delay=delay, slew=2.0))
    plant.command(neck(1.0))
    plant.advance(round(delay / 0.002))
    assert not plant.torque.any()
    plant.advance(10)
    assert plant.torque[7] > 0
    plant.advance(140)
    assert plant.speed[7] == pytest.approx(2.0, rel=0.05)


def test_a_servo_ignores_an_error_within_its_dead_band_and_is_off_by_its_trim():
    plant = Plant(NOMINAL)
    plant.command(neck(0.5 * NOMINAL.dead_band))
    plant.advance(100)
    assert plant.mean_current == pytest.approx(0.08)
    trimmed = Plant(replace(NOMINAL, trim=neck(0.2)))
    trimmed.advance(100)
    assert trimmed.angle[7] == pytest.approx(0.2, abs=1.5 * NOMINAL.dead_band)


def test_a_limp_robot_sinks_and_draws_only_its_idle_current():
    plant = Plant(NOMINAL)
    list(play(plant, GaitPlayer(gaits.cobra), 1.2))
    assert plant.sense().current > 0.3
    plant.command(None)
    plant.advance(1500)
    assert plant.sense().current == pytest.approx(0.08)
    assert plant.data.site("head_tip").xpos[2] < 0.03


def test_the_imus_feel_gravity_and_the_heads_turn():
    plant = Plant(NOMINAL)
    assert plant.sense().mid.acceleration == pytest.approx([0, 0, 9.81], abs=0.05)
    plant.command(neck(1.0))
    plant.advance(70)
    senses = plant.sense()
    assert senses.head.angular_velocity[1] < -4
    assert abs(senses.mid.angular_velocity[1]) < 1


def test_the_onset_that_is_taken_off_a_measured_delay_is_the_models_own(figure):
    plant = Plant(replace(NOMINAL, delay=0.0))
    plant.command(neck(1.0))
    while plant.sense().head.angular_velocity[1] > -0.5 and plant.time < 0.1:
        plant.advance(1)
    assert figure("onset, s", plant.time) == pytest.approx(ONSET, abs=0.0021)


def test_a_heavier_robots_centre_of_mass_is_where_the_lighter_ones_is():
    heavy = Plant(replace(NOMINAL, mass_factor=np.full(9, 1.4)))
    assert heavy.model.body_mass.sum() == pytest.approx(1.4 * 0.3492)
    assert heavy.centre == pytest.approx(Plant(NOMINAL).centre, abs=1e-3)


def test_shifting_the_battery_moves_it_away_from_the_centre_line():
    shifted = Plant(replace(NOMINAL, battery_shift=0.01))
    assert shifted.model.geom("battery_3").pos[1] == pytest.approx(-0.0255)


def test_random_builds_fill_the_published_ranges():
    random = np.random.default_rng(0)
    builds = [Ranges().draw(random) for _ in range(500)]
    published = {
        "mass_factor": (0.85, 1.15),
        "stiffness": (0.6, 1.6),
        "stall_torque": (0.105, 0.1875),
        "backlash": np.radians((0.5, 4)),
        "trim": np.radians((-4, 4)),
        "friction": (0.5, 1.1),
        "dead_band": np.radians((0.3, 1.5)),
        "slew": (5, 10),
        "delay": (0.02, 0.06),
        "magnet": (1.2, 2.0),
        "capture_radius": (0.007, 0.012),
        "tilt": np.radians((-2, 2)),
        "accelerometer_bias": (-0.3, 0.3),
        "gyro_bias": (-0.05, 0.05),
    }
    for name, (low, high) in published.items():
        values = np.array([getattr(build, name) for build in builds])
        assert (values.min(), values.max()) == pytest.approx((low, high), abs=0.02 * (high - low))


def test_the_simulator_takes_pushes_that_expire_and_resets_without_turning_time_back():
    simulator = OuroSimulator(load_robot("ouro"))
    with pytest.raises(CommandRefused, match="segment_8"):
        simulator.push("head", np.zeros(3), np.zeros(3), 0.2)
    simulator.push("segment_8", np.array([0, 0, 1.5]), np.zeros(3), 0.2)
    heights = []
    for _ in range(15):
        simulator.step()
        heights.append(simulator.plant.data.body("segment_8").xpos[2])
    assert max(heights) > 0.04
    assert not simulator.plant.data.xfrc_applied.any()
    simulator.reset()
    state = simulator.read()
    assert (state.resets, state.time) == (1, pytest.approx(0.3))
    assert state.position == pytest.approx(np.zeros(8), abs=0.01)
