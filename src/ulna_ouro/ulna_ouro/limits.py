"""How far each joint really swings, backlash and overshoot included, and how hard it works."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ulna_ouro.builds import Ranges
from ulna_ouro.evaluation import attempt
from ulna_ouro.gaits import GAITS
from ulna_ouro.plant import Plant
from ulna_ouro.playback import plant_for, play
from ulna_ouro.players import GaitPlayer
from ulna_ouro.policy import MlpPolicy

END_STOP_DEG, ELECTRONICS_DEG = 90.0, 92.0
"""Where the printed parts meet, and where the boards would. The model has no end stop."""
_GAIT_SECONDS = 4.0


@dataclass(frozen=True)
class Swing:
    """Lists are by joint. `load` is the mean torque as a share of the stall torque."""

    motion: str
    lowest_deg: list[float]
    highest_deg: list[float]
    load: list[float]


def swings(policies: Iterable[MlpPolicy], seeds: Sequence[int]) -> Iterator[Swing]:
    """Yield the swing of each policy, then of each gait, over the builds of `seeds`."""
    for policy in policies:
        episodes = chain.from_iterable(attempt(policy, seed, Ranges()) for seed in seeds)
        yield _measure(policy.task.name, (episode.plant for episode in episodes))
    for gait in GAITS:
        yield _measure(f"gait:{gait}", _gait_samples(gait, seeds))


def _gait_samples(gait: str, seeds: Sequence[int]) -> Iterator[Plant]:
    for seed in seeds:
        plant = plant_for(gait, seed)
        for _ in play(plant, GaitPlayer(GAITS[gait]), _GAIT_SECONDS):
            yield plant


def _measure(motion: str, samples: Iterable[Plant]) -> Swing:
    rows = np.array([(p.bend, np.abs(p.torque) / p.build.stall_torque) for p in samples])
    degrees, load = np.degrees(rows[:, 0]), rows[:, 1].mean(axis=0)
    return Swing(motion, degrees.min(axis=0).tolist(), degrees.max(axis=0).tolist(), load.tolist())
