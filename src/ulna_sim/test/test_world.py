import mujoco
import numpy as np
import pytest

from ulna_core import CommandRefused, load_robot
from ulna_core.model import Model
from ulna_sim.plants import ServoPlant, TorquePlant
from ulna_sim.world import World

SO101 = load_robot("so101")
MODEL = Model(SO101)


@pytest.mark.parametrize("name", ["so101", "arm6"])
def test_mujoco_and_pinocchio_agree(name):
    robot, rng = load_robot(name), np.random.default_rng(0)
    world, model = World(robot), Model(robot)
    mass = np.zeros((robot.dof, robot.dof))
    for _ in range(100):
        q, v = rng.uniform(robot.lower, robot.upper), rng.uniform(-3, 3, robot.dof)
        world.data.qpos[:], world.data.qvel[:] = q, v
        mujoco.mj_forward(world.model, world.data)
        mujoco.mj_fullM(world.model, world.data, mass)
        tcp, pose = world.data.body(robot.tcp), model.pose(q)
        assert np.linalg.norm(tcp.xpos - pose.position) < 1e-5
        assert np.abs(tcp.xmat - pose.rotation.ravel()).max() < 5e-5
        assert np.abs(world.data.qfrc_bias - model.bias(q, v)).max() < 2e-5
        assert np.abs(mass - model.mass_matrix(q)).max() < 5e-7


def test_a_free_swing_keeps_its_energy(figure):
    world = World(SO101)
    world.model.dof_damping[:] = world.model.dof_frictionloss[:] = world.model.jnt_limited[:] = 0
    world.model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_ENERGY)
    world.reset(np.zeros(6))
    energy, fastest = [], 0.0
    for _ in range(10_000):
        world.step(np.zeros(6))
        energy.append(world.data.energy.sum())
        fastest = max(fastest, abs(world.velocity[1]))
    assert fastest > 3
    assert figure("energy band, %", 100 * np.ptp(energy) / energy[0]) < 1


def test_limits_friction_and_the_torque_limit_are_the_plants():
    world, furthest, fastest = World(SO101), 0.0, 0.0
    plant = TorquePlant(world)
    for _ in range(1000):
        torque = MODEL.gravity(world.position)
        torque[0], torque[4] = 100.0, torque[4] + 0.026  # half of the wrist's friction
        plant.command(torque)
        plant.step()
        furthest, fastest = max(furthest, world.position[0]), max(fastest, world.velocity[0])
    assert world.effort[0] == 3.35
    assert fastest == pytest.approx(5.5, abs=0.1)
    assert 0 < furthest - SO101.upper[0] < 0.006
    assert abs(world.position[4]) < 0.01


def test_a_servo_is_late_stepped_and_soft():
    plant = ServoPlant(World(SO101))
    plant.hold()
    plant.command(SO101.home + np.eye(6)[0])
    pan = []
    for _ in range(1500):
        plant.step()
        pan.append(plant.position()[0])
    assert not any(pan[:10])
    assert pan[-1] == pytest.approx(1.0, abs=0.008)
    steps = np.array(pan) * 4096 / (2 * np.pi)
    assert steps == pytest.approx(np.rint(steps))
    sag = SO101.home[1] - plant.position()[1]
    assert sag == pytest.approx(MODEL.gravity(plant.position())[1] / 8.9, abs=0.008)
    plant.release()
    plant.step()
    assert not plant.world.effort.any()


def test_a_push_acts_at_its_link_and_expires():
    world = World(SO101)
    force = np.array([0.0, 3.0, 0.0])
    world.push("gripper_link", force, np.zeros(3), 0.1)
    world.step(np.zeros(6))
    felt = world.data.qfrc_smooth + world.data.qfrc_bias
    assert felt == pytest.approx(MODEL.jacobian(SO101.home, "gripper_link")[:3].T @ force)
    for _ in range(101):
        world.step(np.zeros(6))
    assert not world.data.xfrc_applied.any()
    with pytest.raises(CommandRefused, match="unknown link 'hand'"):
        world.push("hand", force, force, 0.1)


def test_reset_restores_the_scene_but_not_the_time():
    world = World(SO101, "cube")
    start = world.boxes()[-1]
    world.push("cube", np.array([0.0, -0.5, 0.0]), np.zeros(3), 0.1)
    for _ in range(300):
        world.step(np.zeros(6))
    assert world.boxes()[-1].pose.position[1] < -0.02
    world.reset()
    assert (start.name, world.time) == ("cube", 0.3)
    assert (world.boxes()[-1].pose.position == start.pose.position).all()
    assert (world.position == SO101.home).all()
