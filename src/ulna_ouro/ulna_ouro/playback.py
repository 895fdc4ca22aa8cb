"""Players on the bare model, without a manager or a link."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ulna_ouro.builds import Ranges
from ulna_ouro.dimensions import PERIOD
from ulna_ouro.gaits import GAITS
from ulna_ouro.plant import RING_PITCH, Plant
from ulna_ouro.players import GaitPlayer, Player


@dataclass(frozen=True)
class GaitReport:
    """The outcome of a gait in simulation."""

    gait: str
    seconds: float
    distance_m: float
    mean_current_a: float
    head_height_m: float
    latched: bool


def play(
    plant: Plant, player: Player, seconds: float, noise: np.random.Generator | None = None
) -> Iterator[None]:
    """Yields after each period."""
    for period in range(round(seconds / PERIOD)):
        plant.command(player.goal(period * PERIOD, plant.sense(noise)))
        plant.advance()
        yield


def plant_for(gait: str, seed: int | None = None) -> Plant:
    """The nominal build, or a random one. Only the startle begins as a ring."""
    build = Ranges().middle() if seed is None else Ranges().draw(np.random.default_rng(seed))
    return Plant(build, ring=RING_PITCH if gait == "startle" else None)


def simulate_gait(gait: str, seconds: float, seed: int | None = None) -> GaitReport:
    """Play a gait on the nominal build, or on the random one of `seed`."""
    plant = plant_for(gait, seed)
    start = plant.centre[0]
    currents = [plant.mean_current for _ in play(plant, GaitPlayer(GAITS[gait]), seconds)]
    return GaitReport(
        gait=gait,
        seconds=plant.time,
        distance_m=float(plant.centre[0] - start),
        mean_current_a=float(np.mean(currents)),
        head_height_m=float(plant.data.site("head_tip").xpos[2]),
        latched=plant.latch.closed,
    )
