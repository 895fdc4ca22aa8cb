"""Gaits and policies behind one interface, the same in simulation and on the robot."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from ulna_core.errors import ConfigError, unknown
from ulna_core.geometry import Array
from ulna_ouro.dimensions import JOINTS, LOWER, PERIOD, UPPER
from ulna_ouro.gaits import GAITS, Gait
from ulna_ouro.observation import FrameStack, Readings, frame
from ulna_ouro.policy import MlpPolicy, find_policy
from ulna_ouro.tasks import TASKS

GAIT_PREFIX = "gait:"
SETTLE_PERIODS = round(0.5 / PERIOD)
"""How long the latch must have held before rolling begins."""


class Player(ABC):
    """Asked for joint angles once a period. `gain` scales the range of its motion."""

    caution = ""
    """What may surprise whoever chose this gain."""

    def __init__(self, gain: float) -> None:
        self.gain = gain
        self.action = np.zeros(len(JOINTS))
        """The last action of a policy, which its next frame holds."""

    @abstractmethod
    def goal(self, time: float, senses: Readings) -> Array:
        """`time` is seconds since the start."""


class GaitPlayer(Player):
    """Plays a scripted gait, whatever the sensors say."""

    def __init__(self, gait: Gait, gain: float = 1.0) -> None:
        super().__init__(gain)
        self._gait = gait

    def goal(self, time: float, senses: Readings) -> Array:
        """Return the gait's angles at `time`, in radians, within the joints' range."""
        return np.clip(self.gain * self._gait(time), LOWER, UPPER)


class PolicyPlayer(Player):
    """Plays a trained policy."""

    def __init__(self, policy: MlpPolicy, gain: float = 1.0) -> None:
        super().__init__(gain)
        self._policy, self._history = policy, FrameStack()
        if gain < 1 and policy.task is TASKS["bite"]:
            self.caution = f"at gain {gain:g} a bite may miss the tail; it was trained at 1"

    def goal(self, time: float, senses: Readings) -> Array:
        """Return the angles that the policy asks for, in radians."""
        self.action = self._policy.act(self._history.add(frame(senses, self.action)))
        return self._policy.task.goal(self.action, self.gain)


class RingPlayer(Player):
    """A policy that knows only the closed ring, and a bite for whenever the ring is open.

    `gain` does not scale the bite, which with less than its whole range may fall short.
    """

    def __init__(self, policy: MlpPolicy, bite: MlpPolicy, gain: float = 1.0) -> None:
        super().__init__(gain)
        self._roll, self._bite = policy, bite
        self._player, self._held = PolicyPlayer(bite), 0
        if gain < 1:
            self.caution = f"gain {gain:g} scales only the roll: an open ring bites at full gain"

    def goal(self, time: float, senses: Readings) -> Array:
        """Return the roll's angles once the latch has held, and else the bite's, in radians."""
        was_rolling = self._held >= SETTLE_PERIODS
        self._held = self._held + 1 if senses.latched else 0
        if (rolling := self._held >= SETTLE_PERIODS) != was_rolling:
            policy, gain = (self._roll, self.gain) if rolling else (self._bite, 1.0)
            self._player = PolicyPlayer(policy, gain)
        goal = self._player.goal(time, senses)
        self.action = self._player.action
        return goal


def is_policy(name: str) -> bool:
    """Return whether a motion's name means a policy rather than a gait."""
    is_gait = name.removeprefix(GAIT_PREFIX) in GAITS
    return name in TASKS or (not is_gait and (bool(Path(name).suffix) or Path(name).is_file()))


def find_player(name: str, gain: float = 1.0) -> Player:
    """A gait, a shipped policy or a policy file. `bite` is the policy, `gait:bite` the gait."""
    if is_policy(name):
        policy = find_policy(name)
        if policy.task.starts_as_ring:
            return RingPlayer(policy, find_policy("bite"), gain)
        return PolicyPlayer(policy, gain)
    if (gait := GAITS.get(name.removeprefix(GAIT_PREFIX))) is None:
        known = [GAIT_PREFIX * (each in TASKS) + each for each in GAITS] + ["roll", "bite"]
        raise ConfigError(f"{unknown('motion', name, known)}, or give a policy file's path")
    return GaitPlayer(gait, gain)
