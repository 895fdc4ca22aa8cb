"""The servo plant's ramp, speed, models and imperfections."""

import numpy as np
import pytest

from ulna_control.stepped import SteppedRobot
from ulna_core import ConfigError, load_robot
from ulna_core.servo_model import BACKLASH, NOISE
from ulna_sim.simulator import MujocoSimulator

ROBOT = load_robot("so101")


def run(simulator, steps):
    states = []
    for _ in range(steps):
        simulator.step()
        states.append(simulator.read())
    return states


def test_a_slow_ramp_paces_a_step():
    simulator = MujocoSimulator(ROBOT, "servo")
    simulator.activate()
    simulator.plant.acceleration[:] = 7.7
    simulator.write(ROBOT.home + np.eye(6)[4])
    speeds = np.array([state.velocity[4] for state in run(simulator, 1200)])
    assert (speeds[330] - speeds[230]) / 0.1 == pytest.approx(7.7, rel=0.2)
    assert simulator.read().position[4] == pytest.approx(1, abs=0.02)


def test_a_joint_overshoots_its_speed_limit_by_a_fifth_at_most(figure):
    arm = SteppedRobot.simulated("so101", mode="joint_pd_compensated", plant="servo")
    fastest = 0.0
    for goal in ((1.5, 0.6, -1.0, -1.4, 2.5), (-1.5, -1.4, 0.8, 1.0, -2.5), (1.5, 0.6, -1.0, 0, 0)):
        arm.commands.target_joints(ROBOT.names[:5], goal)
        fastest = max(fastest, *(np.abs(arm.run(0.01).velocity).max() for _ in range(110)))
    assert 0.9 < figure("share of the limit", fastest / 4.0) < 1.2


def test_an_imperfect_12_volt_arm_sags_beyond_what_its_noisy_encoders_see():
    simulator = MujocoSimulator(ROBOT, "servo", servo="sts3215_12v", imperfect=True)
    assert simulator.stiffness == pytest.approx(21.6, abs=0.1)
    simulator.activate()
    readings = np.array([state.position[1] for state in run(simulator, 900)[600:]])
    assert simulator.world.position[1] - readings.mean() == pytest.approx(BACKLASH / 2, rel=0.15)
    assert NOISE < readings.std() < 2 * NOISE
    with pytest.raises(ConfigError, match="did you mean 'sts3215_12v'"):
        MujocoSimulator(ROBOT, "servo", servo="sts3215_12")
