"""Scoring a policy on random builds, as they come or made worse on purpose."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ulna_ouro.builds import Build, Ranges
from ulna_ouro.dimensions import MID, SEGMENTS
from ulna_ouro.episode import TaskEpisode
from ulna_ouro.policy import MlpPolicy

_SHOVE_SECONDS = 0.16


@dataclass(frozen=True)
class StressCase:
    """`shove` is newtons across the middle segment, once a second, from either side in turn."""

    name: str
    alter: Callable[[Build], Build] = lambda build: build
    shove: float = 0.0


AS_TRAINED = StressCase("as trained")
STRESSES = (
    AS_TRAINED,
    StressCase("stall torque x 0.67", lambda b: replace(b, stall_torque=0.67 * b.stall_torque)),
    StressCase("stall torque x 0.53", lambda b: replace(b, stall_torque=0.53 * b.stall_torque)),
    StressCase("mass x 1.25", lambda b: replace(b, mass_factor=1.25 * b.mass_factor)),
    StressCase("mass x 1.40", lambda b: replace(b, mass_factor=1.40 * b.mass_factor)),
    StressCase("friction 0.3", lambda b: replace(b, friction=0.3)),
    StressCase("delay 100 ms", lambda b: replace(b, delay=0.1)),
    StressCase("battery 10 mm further out", lambda b: replace(b, battery_shift=0.01)),
    StressCase("side slope 5 deg", lambda b: replace(b, tilt=np.array([0, math.radians(5)]))),
    StressCase("side push 0.5 N", shove=0.5),
    StressCase("side push 1.5 N", shove=1.5),
    StressCase("magnet 1.0 N", lambda b: replace(b, magnet=1.0)),
    StressCase("magnet 3.0 N", lambda b: replace(b, magnet=3.0)),
)


@dataclass(frozen=True)
class Score:
    """Distances are over all builds: one that fails counts with how far it had come."""

    task: str
    builds: int
    successes: int
    falls: int
    mean_distance_m: float
    worst_distance_m: float
    mean_current_a: float


def attempt(
    policy: MlpPolicy, seed: int, ranges: Ranges, condition: StressCase = AS_TRAINED
) -> Iterator[TaskEpisode]:
    """Yields the episode after each period. It is `OuroEnv`'s after `reset(seed=seed)`."""
    random = np.random.default_rng(seed)
    episode = TaskEpisode(policy.task, condition.alter(ranges.draw(random)), random)
    wrench = episode.plant.data.body(SEGMENTS[MID]).xfrc_applied
    while not (episode.failed or episode.out_of_time):
        second, into = divmod(episode.plant.time + 1e-9, 1.0)
        wrench[1] = condition.shove * (-1) ** int(second) * (into < _SHOVE_SECONDS)
        episode.step(policy.act(episode.observation))
        yield episode


def evaluate(
    policy: MlpPolicy,
    seeds: Iterable[int],
    ranges: Ranges | None = None,
    condition: StressCase = AS_TRAINED,
) -> Score:
    """Score a policy on one random build for each seed."""
    distances, currents, successes, falls = [], [], 0, 0
    for seed in seeds:
        for episode in attempt(policy, seed, ranges or Ranges(), condition):
            currents.append(episode.plant.mean_current)
        distances.append(episode.distance)
        successes += episode.succeeded
        falls += episode.plant.fallen
    return Score(
        task=policy.task.name,
        builds=len(distances),
        successes=successes,
        falls=falls,
        mean_distance_m=float(np.mean(distances)),
        worst_distance_m=min(distances),
        mean_current_a=float(np.mean(currents)),
    )
