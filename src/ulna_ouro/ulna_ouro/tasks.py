"""What a policy is asked to do: its start, its range of action, its reward and its success."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ulna_core.errors import ConfigError, unknown
from ulna_core.geometry import Array
from ulna_ouro.dimensions import LOWER, RING_ANGLE, UPPER


@dataclass(frozen=True, slots=True)
class Step:
    """What happened in one control period."""

    speed: float
    """Of the centre of mass along x, m/s."""
    current: float
    jerk: float
    """The sum of squared changes of the action."""
    strain: float
    """The highest pull on the latch, as a share of what opens it."""
    closing: float
    """By how much the gap from head to tail shrank, m."""
    was_latched: bool
    latched: bool


class Task(ABC):
    """A start, a range of action in radians, a length in periods and a reward."""

    name: str
    centre: float
    scale: float
    steps: int
    starts_as_ring = False
    ends_latched = True
    """The state of the latch at the end of a successful episode."""

    def goal(self, action: Array, gain: float = 1.0) -> Array:
        """The joint angles for an action, whose numbers are from -1 to 1."""
        return np.clip(self.centre + gain * self.scale * action, LOWER, UPPER)

    @abstractmethod
    def reward(self, step: Step) -> float:
        """Return the reward for one period."""

    def failed(self, step: Step) -> bool:
        """Whether the episode ends here."""
        return step.latched != self.ends_latched


class RollTask(Task):
    """Roll along x as a ring, without tearing the latch open."""

    name, centre, scale, steps = "roll", RING_ANGLE, 0.6, 400
    starts_as_ring = True

    def reward(self, step: Step) -> float:
        """Pay for speed; charge for current, jerk, strain on the latch and its opening."""
        cost = 0.3 * step.current + 0.02 * step.jerk + step.strain**2
        return 4 * min(max(step.speed, -0.4), 0.25) - cost - 40 * self.failed(step)


class BiteTask(Task):
    """From lying flat, catch the tail and keep hold of it."""

    name, centre, scale, steps = "bite", 0.45, 1.1, 300

    def reward(self, step: Step) -> float:
        """Pay for closing the gap and for holding on; charge for current and jerk."""
        caught = step.latched and not step.was_latched
        cost = 0.15 * step.current + 0.01 * step.jerk
        return 20 * step.closing + step.latched + 10 * caught - cost

    def failed(self, step: Step) -> bool:
        """Return False: a bite may be tried again until time runs out."""
        return False


class CrawlTask(Task):
    """Travel along x without closing the ring."""

    name, centre, scale, steps = "crawl", 0.0, 0.8, 400
    ends_latched = False

    def reward(self, step: Step) -> float:
        """Pay for speed; charge for current, jerk and closing the latch."""
        cost = 0.03 * step.current + 0.02 * step.jerk
        return 6 * min(max(step.speed, -0.3), 0.3) - cost - 2 * self.failed(step)


TASKS = {task.name: task for task in (RollTask(), BiteTask(), CrawlTask())}


def find_task(name: str) -> Task:
    """Return the task of that name, or raise `ConfigError`."""
    if name not in TASKS:
        raise ConfigError(unknown("task", name, TASKS))
    return TASKS[name]
