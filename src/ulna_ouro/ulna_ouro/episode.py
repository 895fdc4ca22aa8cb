"""One attempt at a task by one build. It needs neither Gymnasium nor torch."""

import math

import numpy as np

from ulna_core.geometry import Array
from ulna_ouro.builds import Build
from ulna_ouro.dimensions import JOINTS, PERIOD
from ulna_ouro.observation import FrameStack, frame
from ulna_ouro.plant import RING_PITCH, Plant
from ulna_ouro.tasks import Step, Task

FALL_PENALTY = 3.0
_START_SPREAD = 0.05


class TaskEpisode:
    """`random` varies the start and adds the sensors' noise. Without it there is neither."""

    def __init__(self, task: Task, build: Build, random: np.random.Generator | None) -> None:
        self.task, self._random = task, random
        if task.starts_as_ring:
            self.plant = Plant(build, ring=random.uniform(0, math.tau) if random else RING_PITCH)
        else:
            pose = random.uniform(-_START_SPREAD, _START_SPREAD, len(JOINTS)) if random else None
            self.plant = Plant(build, pose)
        self.steps = 0
        self.failed = False
        self.distance = 0.0
        """How far the centre of mass has gone along x, m."""
        self._action = np.zeros(len(JOINTS))
        self._history = FrameStack()
        self._observe()

    @property
    def out_of_time(self) -> bool:
        """Whether the task's last period has passed."""
        return self.steps >= self.task.steps

    @property
    def succeeded(self) -> bool:
        """Whether the episode ran its course and ended as the task asks."""
        as_asked = self.plant.latch.closed == self.task.ends_latched
        return self.out_of_time and as_asked and not self.failed

    def step(self, action: Array) -> float:
        """Act for one period. Returns the reward."""
        plant, latch = self.plant, self.plant.latch
        action = np.clip(action, -1.0, 1.0, dtype=float)
        x, gap, was_latched = plant.centre[0], latch.gap, latch.closed
        plant.command(self.task.goal(action))
        plant.advance()
        moved, change = float(plant.centre[0] - x), action - self._action
        step = Step(
            speed=moved / PERIOD,
            current=plant.mean_current,
            jerk=float(change @ change),
            strain=min(plant.peak_pull / plant.build.magnet, 1.0),
            closing=gap - latch.gap,
            was_latched=was_latched,
            latched=latch.closed,
        )
        self.steps += 1
        self.distance += moved
        self.failed = self.task.failed(step) or plant.fallen
        self._action = action
        self._observe()
        return self.task.reward(step) - FALL_PENALTY * plant.fallen

    def _observe(self) -> None:
        self.observation = self._history.add(frame(self.plant.sense(self._random), self._action))
