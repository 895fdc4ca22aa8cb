"""Streaming joint goals to a robot, and joining such a stream without a jump."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager, suppress

from ulna_client.easing import ease_duration, smoothstep
from ulna_client.errors import ClientError, Refused, Unanswered
from ulna_client.observer import Which
from ulna_client.protocol import checked
from ulna_client.records import Answer, State
from ulna_client.robot import Robot
from ulna_client.status import Phase

JOINT_MODES = ("joint_pd_compensated", "position", "joint_pd_raw")
"""In order of preference."""
EASE_SPEED = 1.0
"""rad/s at the peak."""
SHORTEST_EASE = 0.3
MAX_TICK = 0.1
"""s. A longer stall is not made up for, since that would be a jump."""
MAX_IN_FLIGHT = 16


class Ease:
    """An offset that fades: goal(t) = wanted(t) + (start - wanted(0)) (1 - smoothstep)."""

    def __init__(self, start: Mapping[str, float], wanted: Mapping[str, float]) -> None:
        self._offset = {name: start[name] - value for name, value in wanted.items()}
        farthest = max(map(abs, self._offset.values()), default=0.0)
        self.duration = max(ease_duration(farthest, EASE_SPEED), SHORTEST_EASE)

    def __call__(self, wanted: Mapping[str, float], elapsed: float) -> dict[str, float]:
        """Return `wanted` plus what is left of the starting offset after `elapsed` (s)."""
        left = 1 - smoothstep(elapsed / self.duration)
        return {name: value + left * self._offset.get(name, 0.0) for name, value in wanted.items()}


class GoalStream:
    """Goals are sent without waiting, so a refusal is raised by a later `send`."""

    def __init__(self, client: Robot, which: Which = 0) -> None:
        self._client = client
        self.robot = client.description(which)
        self.clamped = ""
        """The first reason for which a goal was clamped."""
        self._in_flight: deque[futures.Future[Answer]] = deque()

    def set_mode(self, wanted: str | None = None) -> str:
        """`wanted`, or else the joint mode in force, or else the best on offer."""
        # DDS does not order the status against the answer to an `enable` just before this.
        self._client.wait_until(lambda s: s.status.phase is Phase.ACTIVE, 0.5, self.robot.index)
        status = self._client.status(self.robot.index)
        if status.phase is not Phase.ACTIVE:  # an operator's take-over is waited out
            raise Refused(status.reason)
        offered = [mode for mode in JOINT_MODES if mode in self.robot.modes]
        if not offered:
            raise Refused(f"{self.robot.name} offers no mode that takes joint targets")
        mode = wanted or (status.mode if status.mode in offered else offered[0])
        if mode != status.mode:
            self._client.set_mode(mode, self.robot.index)
        return mode

    def standing(self, state: State) -> dict[str, float]:
        """Where the joints are being told to be. The measured position would drop a grasp."""
        return dict(zip(self.robot.joint_names, state.reference or state.q, strict=True))

    def send(self, goal: Mapping[str, float]) -> None:
        """Send joint positions in rad, unless too many are still unanswered."""
        while self._in_flight and self._in_flight[0].done():
            self._collect()
        if len(self._in_flight) < MAX_IN_FLIGHT:
            command = checked({"op": "joints", "robot": self.robot.index, "joints": dict(goal)})
            self._in_flight.append(self._client.send(command))

    def finish(self, goal: Mapping[str, float]) -> None:
        """Send the last goal, and know that it was taken."""
        while self._in_flight:
            self._collect()
        self._client.move_to(goal, self.robot.index)

    def hold(self) -> None:
        """After the goals in flight, one of which could otherwise undo it."""
        futures.wait(self._in_flight, self._client.timeout)
        self._in_flight.clear()
        with suppress(ClientError):  # if it cannot be told, the robot stays at its last goal
            self._client.hold(self.robot.index)

    @contextmanager
    def held_on_failure(self) -> Iterator[None]:
        """Hold the robot after any exception, Ctrl-C included."""
        try:
            yield
        except BaseException:
            self.hold()
            raise

    def _collect(self) -> None:
        with suppress(Unanswered):  # a newer goal has replaced it anyway
            answer = self._in_flight.popleft().result()
            self.clamped = self.clamped or (answer.reason if answer.result == "clamped" else "")
