"""`ulna replay`: recorded positions as a stream of goals, paced by the robot's own clock."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ulna_client import Refused, Robot
from ulna_client.policy.stream import MAX_TICK, Ease, GoalStream
from ulna_core.errors import unknown
from ulna_core.geometry import Array
from ulna_data.action_kinds import modes_for
from ulna_data.track import Sample, Track

LONGEST_GAP = 0.5
"""s. A longer silence in the recording is cut out."""
LEAP = 0.2
"""rad beyond what the speed limit allows. Only a reset moves a command so far in one message."""
SETTLED, SETTLE_WITHIN = 0.02, 1.0
"""rad from the start pose, and the seconds that it may take. A raw mode never gets that near."""
SILENCE = 2.0
"""s without a state, after which the replay ends."""


@dataclass
class Replayed:
    """`seconds` of the recording, in `parts` that were each eased into."""

    seconds: float = 0.0
    parts: int = 0
    mode: str = ""


class ReplayPlayer:
    """Gives the goal for each moment. It knows no robot, so it can be stepped."""

    def __init__(
        self,
        names: Sequence[str],
        samples: Iterable[Sample[Array]],
        max_speed: Sequence[float],
        speed: float = 1.0,
    ) -> None:
        self._names, self._max_speed, self._speed = names, np.array(max_speed), speed
        self._samples = iter(samples)
        self._next = next(self._samples, None)
        self.replayed = Replayed()
        self._track: Track[Array] | None = None
        self._ease: Ease | None = None
        self._stamp = self._end = 0
        self._easing_for = 0.0

    def goal(
        self, elapsed: float, standing: dict[str, float], measured: dict[str, float]
    ) -> dict[str, float] | None:
        """The goal `elapsed` seconds after the last one, or None once all has been played."""
        if self._track is None:
            if self._next is None:
                return None
            self._stamp, first = self._next.stamp, self._named(self._next.value)
            self._track, self._ease = Track(self._part()), Ease(standing, first)
            self._easing_for, elapsed = 0.0, 0.0
            self.replayed.parts += 1
        elapsed = min(max(elapsed, 0.0), MAX_TICK)
        if self._ease is None:
            self._stamp += round(elapsed * self._speed * 1e9)
            self.replayed.seconds += elapsed * self._speed
        wanted = self._named(self._track.between(self._stamp))
        if self._ease is not None:
            self._easing_for += elapsed
            overdue = self._easing_for - self._ease.duration
            there = all(abs(measured[name] - q) < SETTLED for name, q in wanted.items())
            wanted = self._ease(wanted, self._easing_for)
            if overdue > (0 if there else SETTLE_WITHIN):
                self._ease = None
        elif self._stamp >= self._end:
            self._track = None
        return wanted

    def _part(self) -> Iterator[Sample[Array]]:
        """The samples up to the next break. `_end` is the stamp of the last one read."""
        while (sample := self._next) is not None:
            self._next, self._end = next(self._samples, None), sample.stamp
            yield sample
            if self._next is not None:
                seconds = (self._next.stamp - sample.stamp) / 1e9
                excess = np.abs(self._next.value - sample.value) - self._max_speed * seconds
                if seconds > LONGEST_GAP or excess.max() > LEAP:
                    return

    def _named(self, values: Array | None) -> dict[str, float]:
        assert values is not None  # a part has at least one sample
        return dict(zip(self._names, values.tolist(), strict=True))


def play(
    client: Robot,
    stream: GoalStream,
    names: Sequence[str],
    samples: Iterable[Sample[Array]],
    speed: float = 1.0,
    mode: str | None = None,
    kind: str | None = None,
) -> Replayed:
    """Play positions in rad, in `mode` or else in one that suits their `kind` of action.

    Any refusal or silence ends the replay, and the robot holds where it is.
    """
    robot = stream.robot
    for name in names:
        if name not in robot.joint_names:
            problem = unknown("joint", name, robot.joint_names)
            raise Refused(f"the recording is not of this {robot.name}: {problem}")
    limits = [robot.max_speed[robot.joint_names.index(name)] for name in names]
    player = ReplayPlayer(names, samples, limits, speed)
    if mode is None and kind is not None:
        mode = next((each for each in modes_for(kind) if each in robot.modes), None)
    player.replayed.mode = stream.set_mode(mode)
    before, last = None, None
    with stream.held_on_failure():
        for state in client.states(robot.index, timeout=SILENCE):
            before = before or state
            if state.status.resets != before.status.resets:
                raise Refused("the simulation was reset, so the replay ends")
            measured = dict(zip(robot.joint_names, state.q, strict=True))
            goal = player.goal(state.time - before.time, stream.standing(state), measured)
            if goal is None:
                break
            stream.send(goal)
            before, last = state, goal
        if last is not None:
            stream.finish(last)
    return player.replayed
