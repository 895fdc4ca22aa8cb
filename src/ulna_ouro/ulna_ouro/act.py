"""The whole act: crawl, bite, roll, and let go."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ulna_ouro import gaits
from ulna_ouro.dimensions import JOINTS
from ulna_ouro.plant import Plant
from ulna_ouro.playback import play
from ulna_ouro.players import SETTLE_PERIODS, GaitPlayer, Player, PolicyPlayer
from ulna_ouro.policy import MlpPolicy


@dataclass(frozen=True)
class ActReport:
    """How far the robot crawled and rolled, and whether it bit and let go."""

    crawled_m: float
    bit: bool
    rolled_m: float
    let_go: bool


def perform(
    plant: Plant, bite: MlpPolicy, roll: MlpPolicy, watch: Callable[[str], None]
) -> ActReport:
    """`watch` is given the scene's name after each period. Without a bite, the act ends there."""

    def scene(name: str, player: Player, seconds: float, until_latched: bool = False) -> float:
        start, held = plant.centre[0], 0
        for _ in play(plant, player, seconds):
            watch(name)
            held = held + 1 if plant.latch.closed else 0
            if until_latched and held >= SETTLE_PERIODS:
                break
        return float(plant.centre[0] - start)

    crawled = scene("crawl", GaitPlayer(gaits.wave), 4.0)
    scene("crawl", GaitPlayer(lambda _: np.zeros(len(JOINTS))), 0.6)
    scene("bite", PolicyPlayer(bite), 5.0, until_latched=True)
    if not plant.latch.closed:
        return ActReport(crawled, False, 0.0, False)
    rolled = scene("roll", PolicyPlayer(roll), 6.0)
    scene("startle", GaitPlayer(gaits.startle), 2.0)
    return ActReport(crawled, True, rolled, not plant.latch.closed)
