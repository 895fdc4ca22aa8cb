"""The recorder without ROS: it writes messages, keeps the episodes, and outlives a full disk."""

import math
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from ulna_client import Episode
from ulna_core import CommandRefused, ConfigError, UlnaError
from ulna_core.errors import one_line
from ulna_data import episodes, recording
from ulna_data.bag import metadata, writer
from ulna_data.bag.storage import Message, Topic
from ulna_data.episodes import EpisodeSpan, Outcome
from ulna_data.recording import Manifest

FLUSH_PERIOD = 0.25
RETRY_PERIOD = 2.0
ROOM_TO_RESUME = 16 * 1024 * 1024
"""Bytes. Resuming with less would leave a trail of tiny files."""
STATE_WITHIN = 2.0
"""s. An episode cannot start if the robot has been silent for longer."""


class Recorder:
    """`warn` is told of every loss. `clock` gives ns on the clock of `Message.received`."""

    def __init__(
        self,
        folder: Path,
        session: str,
        warn: Callable[[str], object],
        *,
        resume: bool = False,
        clock: Callable[[], int] = time.time_ns,
    ) -> None:
        self.folder, self._warn, self._clock = folder, warn, clock
        self.task = ""
        self.error = ""
        """Why nothing is being written."""
        self.restarted = False
        """Whether this carries on from a recorder of the same session."""
        self._writer = writer.BagWriter(folder)
        self._flushed_at = self._tried_at = clock()
        self._state_at = -math.inf
        with ExitStack() as stack:
            try:
                earlier = self._claim(stack, session, resume)
            except OSError as error:
                raise ConfigError(f"cannot record to {folder}: {error.strerror}") from None
            self.episodes = episodes.load(folder)
            self._manifest = Manifest(session, "open", earlier.interruptions if earlier else [])
            self._first = earlier is None
            killed = earlier is not None and earlier.state == "open"
            if killed:
                self._note(recording.wind_up(folder, self.episodes, killed=True))
            # A restarted recorder must not fail, since that would end the launch.
            with self._guarded() if self.restarted else nullcontext():
                self._begin(repair=killed)
            self._lock = stack.pop_all()

    @property
    def running(self) -> EpisodeSpan | None:
        last = self.episodes[-1] if self.episodes else None
        return last if last and last.outcome is Outcome.RECORDING else None

    @property
    def hears_state(self) -> bool:
        return self._clock() - self._state_at <= STATE_WITHIN * 1e9

    def current(self) -> Episode:
        """Return the running episode, or else the next one."""
        running, kept = self.running, sum(e.outcome is Outcome.KEPT for e in self.episodes)
        number, task = (running.number, running.task) if running else (self._next_number, self.task)
        return Episode(running is not None, number, kept, task, self.error)

    def status(self) -> dict[str, str]:
        """Return the text of `episode/status`."""
        return self.current().values | {"folder": str(self.folder)}

    def write(self, batch: Iterable[tuple[Topic, Message]]) -> None:
        """Call this often, even with nothing to write: it flushes, and retries a full disk."""
        now = self._clock()
        if self.error and abs(now - self._tried_at) > RETRY_PERIOD * 1e9:
            self._tried_at = now
            self._try_to_resume()
        if self.error:
            return
        with self._guarded():
            for topic, message in batch:
                self._writer.write(topic, message)
                if topic.name.endswith("/joint_states"):
                    self._state_at = message.received
            if abs(now - self._flushed_at) >= FLUSH_PERIOD * 1e9:
                self._writer.flush()
                self._flushed_at = now

    def start(self) -> str:
        self._require_writing()
        if self.running:
            raise CommandRefused(
                f"episode {self.running.number} is running; keep or discard it first"
            )
        if not self.hears_state:
            raise CommandRefused("no joint_states are coming, so the episode would be empty")
        episode = EpisodeSpan(self._next_number, self.task, Outcome.RECORDING, self._clock())
        self._commit([*self.episodes, episode])
        return f"recording episode {episode.number}"

    def keep(self) -> str:
        return self._end(Outcome.KEPT)

    def discard(self) -> str:
        return self._end(Outcome.DISCARDED)

    def set_task(self, task: str) -> None:
        """For the next episodes. A start that is refused must not relabel the running one."""
        self.task = task

    def close(self) -> str:
        """Seal the recording, and say what it holds."""
        with self._lock:
            with self._guarded():
                self._writer.finish()
            try:
                if self._first and self._state_at == -math.inf and not self.error:
                    recording.remove(self.folder)  # so that the same command can be tried again
                    return f"no joint_states came, so nothing is left in {self.folder}"
                if loss := recording.wind_up(self.folder, self.episodes, killed=False):
                    self._warn(loss)
                recording.seal(self.folder, self._manifest, self.episodes)
            except (OSError, UlnaError) as error:
                return f"{self.folder} will be repaired when it is next opened ({_cause(error)})"
        return f"recorded to {self.folder}; episodes kept: {self.current().kept}"

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Turn a failure to write into `error`, which lasts until there is room again."""
        try:
            yield
        except (OSError, ConfigError) as error:
            self._writer.abandon()
            when = recording.clock_time(self._flushed_at)
            self.error, self._tried_at = f"cannot write: {_cause(error)}", self._clock()
            note = f"recording stopped at {when} ({_cause(error)}); at most a second before is lost"
            if running := self.running:
                self.episodes[-1] = running.cut_off(self._flushed_at)
                note += f"; episode {running.number} is incomplete"
            self._note(note)

    @property
    def _next_number(self) -> int:
        return self.episodes[-1].number + 1 if self.episodes else 1

    def _claim(self, stack: ExitStack, session: str, resume: bool) -> Manifest | None:
        self.folder.mkdir(parents=True, exist_ok=True)
        earlier = Manifest.load(self.folder)
        self.restarted = earlier is not None and earlier.session == session != ""
        stack.enter_context(recording.locked(self.folder, wait=self.restarted))
        recording.require_unused(self.folder, resume=resume or self.restarted)
        return Manifest.load(self.folder)

    def _begin(self, *, repair: bool) -> None:
        if repair:
            with suppress(OSError):  # with no room for the copy, it is left for a later try
                writer.seal(self.folder)
        self._manifest.save(self.folder)
        episodes.save(self.folder, self.episodes)
        (self.folder / metadata.NAME).unlink(missing_ok=True)  # it would hide the files to come

    def _note(self, loss: str) -> None:
        self._manifest.interruptions.append(loss)
        self._warn(loss)

    def _end(self, outcome: Outcome) -> str:
        self._require_writing()
        if not (running := self.running):
            raise CommandRefused("no episode is running; start one first")
        self._commit([*self.episodes[:-1], replace(running, outcome=outcome, end=self._clock())])
        return f"{outcome} episode {running.number}"

    def _commit(self, listed: list[EpisodeSpan]) -> None:
        """The data reaches the disk before the list that says it is there."""
        with self._guarded():
            self._writer.flush(sync=listed[-1].outcome is Outcome.KEPT)
            episodes.save(self.folder, listed)
            self.episodes = listed
        self._require_writing()

    def _require_writing(self) -> None:
        if self.error:
            raise CommandRefused(f"the recorder {self.error}; make room in {self.folder}")

    def _try_to_resume(self) -> None:
        try:
            if shutil.disk_usage(self.folder).free < ROOM_TO_RESUME:
                return
            self._begin(repair=False)
        except (OSError, ConfigError):
            return
        self.error = ""
        self._warn("there is room again, and the recording goes on")


def _cause(error: Exception) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else one_line(error)
