import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ulna
from ulna_client.policy import Observation
from ulna_learn.expert import Expert


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("action", ["joint", "joint_delta", "tcp"])
def test_gymnasium_accepts_it(action):
    with gymnasium.make("ulna/Arm-v0", action=action, reward="shaped") as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("action", ["joint", "joint_delta", "tcp"])
def test_stable_baselines3_accepts_it(action):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with gymnasium.make("ulna/Arm-v0", action=action) as env:
        checker.check_env(env)


def test_the_experts_actions_in_lerobot_units_end_an_episode_with_success():
    with gymnasium.make("ulna/Arm-v0", scene="lift", units="lerobot", reward="shaped") as env:
        seen, info = env.reset(seed=3)
        assert seen["agent_pos"][1] == pytest.approx(np.degrees(-0.3), abs=0.1)
        robot, expert, rewards, done = env.unwrapped.robot, Expert("lift"), [], False

        def look():
            return Observation(
                len(rewards) / 30, robot.description(), robot.state(), {}, robot.scene()
            )

        expert.reset(look())
        while not done:
            action = np.degrees(q := expert.act(look()))
            action[5] = 100 * (q[5] + 0.174533) / 1.919863
            seen, reward, done, late, info = env.step(action)
            rewards.append(reward)
            assert not late
    assert info["is_success"] and seen["environment_state"][2] > 0.045
    assert -1 < rewards[0] < rewards[-2] < 0 and rewards[-1] == 1


def test_tcp_actions_move_the_tcp_and_time_runs_out(tmp_path):
    scene = tmp_path / "short.yaml"
    scene.write_text("objects: {a: {sphere: 0.02, at: [0.2, 0.1]}}\ntime_limit: 0.5")
    with gymnasium.make("ulna/Arm-v0", scene=scene, action="tcp") as env:
        env.reset(seed=0)
        start = env.unwrapped.robot.state().tcp
        ends = [env.step(np.array([0, 0.5, 0, 0]))[3] for _ in range(15)]
        moved = np.subtract(env.unwrapped.robot.state().tcp, start)
        with pytest.raises(ValueError, match="4 finite numbers"):
            env.step(np.array([np.nan, 0, 0, 0]))
    assert ends == [False] * 14 + [True]
    assert moved[1] > 0.03 and abs(moved[[0, 2]]).max() < 0.01


def test_each_of_a_vector_has_its_own_seed():
    envs = gymnasium.make_vec("ulna/Arm-v0", 2)
    first = envs.reset(seed=5)[0]["environment_state"]
    envs.step(envs.action_space.sample())
    again = envs.reset(seed=6)[0]["environment_state"]
    envs.close()
    assert (first[0] != first[1]).any() and (again[0] == first[1]).all()


def test_pixels_come_at_the_size_asked_for():
    given = {"cameras": ["wrist"], "image_size": (64, 48), "render_mode": "rgb_array"}
    with gymnasium.make("ulna/Arm-v0", **given) as env:
        seen, _ = env.reset(seed=0)
        assert seen in env.observation_space and seen["pixels"]["wrist"].shape == (48, 64, 3)
        assert seen["pixels"]["wrist"].std() > 5 and env.render().shape == (48, 64, 3)
        assert env.unwrapped.robot.camera("wrist").array().shape == (48, 64, 3)  # and no larger
    with pytest.raises(ulna.ConfigError, match="image_size must be WIDTHxHEIGHT, each from 16"):
        gymnasium.make("ulna/Arm-v0", image_size=(64, 4))


def test_a_camera_sees_the_other_arm_of_a_shared_world(tmp_path):
    scene = tmp_path / "pair.yaml"
    scene.write_text("robots: {left: {at: [0, 0]}, right: {at: [0.45, 0.1], yaw: 3.14}}")
    with ulna.simulate(scene=scene, plant="servo", image_size="64x48") as robot:
        before = robot.camera("overhead").array().astype(int)
        robot.set_mode("position", 1)
        robot.move_to({"shoulder_pan": 0.6}, 1)
        robot.sleep(0.5)
        assert (abs(robot.camera("overhead").array() - before).max(axis=2) > 40).sum() > 50


def test_it_drives_an_arm_over_the_emulated_bus():
    with ulna.open_hardware("feetech", emulate=True, enable=True) as robot:
        with gymnasium.make("ulna/Arm-v0", robot=robot, scene="empty") as env:
            goal = env.reset()[0]["agent_pos"] + np.float32([0.2, 0, 0, 0, 0, 0])
            assert any(abs(env.step(goal)[0]["agent_pos"][0] - goal[0]) < 0.03 for _ in range(300))
        assert robot.status().can_command
