"""The tasks as a Gymnasium environment. Importing this registers `ulna/Ouro-v0`."""

from typing import Any

import gymnasium
import numpy as np

from ulna_ouro.builds import Ranges
from ulna_ouro.dimensions import JOINTS
from ulna_ouro.episode import TaskEpisode
from ulna_ouro.observation import BOUND, OBSERVATION_SIZE, Floats
from ulna_ouro.tasks import find_task


class OuroEnv(gymnasium.Env[Floats, Floats]):
    """Each reset draws a build from `ranges`; without `randomise`, the middle one, noise-free."""

    def __init__(
        self, task: str = "roll", ranges: Ranges | None = None, randomise: bool = True
    ) -> None:
        self.task, self.ranges, self.randomise = find_task(task), ranges or Ranges(), randomise
        self.observation_space = gymnasium.spaces.Box(-BOUND, BOUND, (OBSERVATION_SIZE,))
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (len(JOINTS),))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start an episode on a new build, and return its first observation."""
        super().reset(seed=seed)
        random = self.np_random if self.randomise else None
        build = self.ranges.draw(random) if random else self.ranges.middle()
        self.episode = TaskEpisode(self.task, build, random)
        return self.episode.observation, {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Act for one period; `info` holds `distance_m` and `is_success`."""
        episode, numbers = self.episode, np.asarray(action, dtype=float)
        if numbers.shape != (len(JOINTS),) or not np.isfinite(numbers).all():
            raise ValueError(f"an action must be {len(JOINTS)} finite numbers, not {action!r}")
        reward = episode.step(numbers)
        info = {"distance_m": episode.distance, "is_success": episode.succeeded}
        return episode.observation, reward, episode.failed, episode.out_of_time, info


gymnasium.register("ulna/Ouro-v0", f"{__name__}:OuroEnv")
