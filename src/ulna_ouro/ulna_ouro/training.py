"""PPO, by Stable-Baselines3. This is the only module that needs torch."""

from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from ulna_ouro.builds import Ranges
from ulna_ouro.env import OuroEnv
from ulna_ouro.observation import Floats
from ulna_ouro.policy import HIDDEN, MlpPolicy

ENVIRONMENTS = 16
STEPS_PER_UPDATE = 8192
REWARD_SCALE = 0.1
"""Brings returns near 1. Otherwise the critic's gradient crowds out the actor's in the clip."""
_LAYERS = {
    "actor.0": "mlp_extractor.policy_net.0",
    "actor.1": "mlp_extractor.policy_net.2",
    "actor.2": "action_net",
    "critic.0": "mlp_extractor.value_net.0",
    "critic.1": "mlp_extractor.value_net.2",
    "critic.2": "value_net",
}
_TORCH_NAMES = {"log_std": "log_std"} | {
    f"{ours}.{part}": f"{theirs}.{part}"
    for ours, theirs in _LAYERS.items()
    for part in ("weight", "bias")
}


class Trainer:
    """The learning rate is constant, so a checkpoint is what a shorter run would have ended on."""

    def __init__(
        self, task: str, ranges: Ranges, seed: int, init: MlpPolicy | None, parallel: bool = False
    ) -> None:
        torch.set_num_threads(1)
        makers: list[Any] = [partial(_environment, task, ranges)] * ENVIRONMENTS
        self._environments = (SubprocVecEnv if parallel else DummyVecEnv)(makers)
        self.ppo = PPO(
            "MlpPolicy",
            self._environments,
            learning_rate=3e-4,
            n_steps=STEPS_PER_UPDATE // ENVIRONMENTS,
            batch_size=512,
            n_epochs=6,
            gamma=0.98,
            gae_lambda=0.95,
            clip_range=0.2,
            ent_coef=0.002,
            policy_kwargs={"net_arch": [HIDDEN, HIDDEN], "log_std_init": -0.7},
            seed=seed,
            device="cpu",
        )
        if init is not None:
            state = {_TORCH_NAMES[name]: torch.tensor(array) for name, array in init.arrays.items()}
            self.ppo.policy.load_state_dict(state)

    @property
    def steps(self) -> int:
        """The control periods simulated so far."""
        return int(self.ppo.num_timesteps)

    def update(self) -> None:
        """Gather one batch of experience and learn from it."""
        self.ppo.learn(STEPS_PER_UPDATE, reset_num_timesteps=False)

    def recent(self, key: str) -> float:
        """The mean of `r` (return), `distance_m` or `is_success` over the last 100 episodes."""
        values = [episode[key] for episode in self.ppo.ep_info_buffer or ()]
        return float(np.mean(values)) if values else 0.0

    def arrays(self) -> dict[str, Floats]:
        """Return the networks' weights, named as in a policy file."""
        state = self.ppo.policy.state_dict()
        return {ours: state[theirs].numpy().copy() for ours, theirs in _TORCH_NAMES.items()}

    def close(self) -> None:
        """Stop the environments."""
        self._environments.close()


def _environment(task: str, ranges: Ranges) -> gymnasium.Env[Floats, Floats]:
    monitored = Monitor(OuroEnv(task, ranges), info_keywords=("distance_m", "is_success"))
    return gymnasium.wrappers.TransformReward(monitored, lambda r: REWARD_SCALE * float(r))
