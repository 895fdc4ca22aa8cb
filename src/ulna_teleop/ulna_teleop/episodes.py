"""The operator's side of recording: the task, the episodes, and a fresh scene between them."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from ulna_client import Answer, Command, Episode, Phase
from ulna_client.port import RobotPort
from ulna_teleop.profile import Profile

DOUBLE_TAP = 1.0
"""s after a start or a keep in which another is taken for a slip of the finger."""


class EpisodeControls:
    """Commands every arm's recorder and simulation. `notify` tells the operator."""

    def __init__(
        self, ports: Sequence[RobotPort], profile: Profile, notify: Callable[[str], None]
    ) -> None:
        self._ports, self._profile, self._notify = ports, profile, notify
        self.task: str | None = None
        """What the operator has typed for the next episode. None leaves the recorder's own."""
        self._marked_at = -math.inf

    @property
    def recording(self) -> bool:
        """Whether an episode is running."""
        return any(episode.recording for episode in self._episodes())

    @property
    def simulated(self) -> bool:
        """Whether there is a scene to reset."""
        return all(port.view.status and port.view.status.simulated for port in self._ports)

    def values(self) -> dict[str, str]:
        """Return the recorder's status with the `next_task`, or nothing without a recorder."""
        for episode in self._episodes():
            return episode.values | {"next_task": episode.task if self.task is None else self.task}
        return {}

    def toggle(self, now: float) -> None:
        """Start an episode, or keep the one that is running."""
        self.ask("keep_episode" if self.recording else "start_episode", now)

    def ask(self, op: str, now: float) -> None:
        """Send an episode's op or `reset`, or tell the operator why not. `now` is in seconds."""
        if op in ("start_episode", "keep_episode"):
            if now - self._marked_at < DOUBLE_TAP:
                return self._notify("Ignored a second press within a second")
            self._marked_at = now
        if op == "reset" and self.recording:
            return self._notify("Keep or discard the episode before you reset the scene")
        for port in self._ports:
            self._send(port, op)
        return None

    def _send(self, port: RobotPort, op: str) -> None:
        status = port.view.status
        if op == "reset" and status and status.phase is Phase.STOPPED:
            self._notify("A reset would move the stopped arm: enable it first")
        else:
            command = Command(op, task=self.task if op == "start_episode" else None)
            port.send(command).add_done_callback(partial(self._answered, port, op))

    def _answered(self, port: RobotPort, op: str, future: Future[Answer]) -> None:
        if not (answer := future.result()).carried_out:
            self._notify(f"{op.replace('_', ' ')}: {answer.reason}")
        elif op == "start_episode":
            self.task = None  # the recorder has it now, and others may change it there
        elif op == "undo_episode":
            self._notify("The last kept episode is now discarded")
        elif op != "reset" and self.simulated and self._profile.settings.reset_between_episodes:
            self._send(port, "reset")

    def _episodes(self) -> list[Episode]:
        return [port.view.episode for port in self._ports if port.view.episode]
