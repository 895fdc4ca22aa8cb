"""The recorder without ROS. An episode that it calls kept is whole and on the disk."""

import math
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from ulna_client import Episode
from ulna_client.port import STATE_SILENCE
from ulna_core import CommandRefused, ConfigError, UlnaError
from ulna_core.errors import one_line
from ulna_data import episodes, recording
from ulna_data.bag import metadata, writer
from ulna_data.bag.storage import Loss, Message, Topic
from ulna_data.episodes import EpisodeSpan, Outcome
from ulna_data.recording import Manifest

FLUSH_PERIOD = 0.25
RETRY_PERIOD = 2.0
ROOM_TO_RESUME = 16 * 1024 * 1024
"""Bytes. Resuming with less would leave a trail of tiny files."""
STATE_WITHIN = 2.0
"""s. An episode cannot start if the robot has been silent for longer."""
_MOVED = "its folder was deleted or renamed"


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
        self.beginnings = 0
        """Rises whenever what was stored beside the bag may be gone."""
        self.episodes: list[EpisodeSpan] = []
        self._lock = ExitStack()
        self._session, self._writer = session, writer.BagWriter(folder)
        self._flushed_at = self._tried_at = self._taken_at = clock()
        self._state_at = self._state_sent_at = -math.inf
        self._hole = ""
        """Why the latest episode is not whole."""
        self._place: os.stat_result | None = None
        """The folder that is locked. None once it has gone from its path."""
        self._open(resume=resume)

    @property
    def running(self) -> EpisodeSpan | None:
        """The episode that has been started and not yet ended."""
        last = self.episodes[-1] if self.episodes else None
        return last if last and last.outcome is Outcome.RECORDING else None

    @property
    def hears_state(self) -> bool:
        """Whether joint states have come lately."""
        return self._clock() - self._state_at <= STATE_WITHIN * 1e9

    def current(self) -> Episode:
        """Return the running episode, or else the next one."""
        running, kept = self.running, sum(e.outcome is Outcome.KEPT for e in self.episodes)
        number, task = (running.number, running.task) if running else (self._next_number, self.task)
        return Episode(running is not None, number, kept, task, self.error)

    def status(self) -> dict[str, str]:
        """Return the text of `episode/status`."""
        return self.current().values | {"folder": str(self.folder)}

    def write(self, batch: Iterable[tuple[Topic, Message]], taken_at: int | None = None) -> None:
        """Write all that had come by `taken_at`, in ns; by default, by now.

        Call this often, even with nothing to write: it flushes, and retries a full disk.
        """
        now = self._taken_at = self._clock() if taken_at is None else taken_at
        if self.error and abs(now - self._tried_at) > RETRY_PERIOD * 1e9:
            self._tried_at = now
            self._try_to_resume()
        if self.error:
            return
        with self._guarded():
            for topic, message in batch:
                self._writer.write(topic, message)
                if topic.name.endswith("/joint_states"):
                    self._check_silence(message.sent - self._state_sent_at, message.received)
                    self._state_at, self._state_sent_at = message.received, message.sent
            if abs(now - self._flushed_at) >= FLUSH_PERIOD * 1e9:
                self._check_disk(everywhere=False)
                self._writer.flush()
                self._flushed_at = now

    def lose(self, loss: Loss) -> None:
        """Take note that messages are missing. No episode that they belong to counts as kept."""
        start, end = loss.span
        missing = f"{(end - start) / 1e9:.1f} s are lost ({loss.cause})"
        note = f"from {recording.clock_time(start)}, {missing}"
        for index, episode in enumerate(self.episodes):
            if not episode.window.meets(start + 1, end):
                continue
            if episode is self.running:
                self._hole = self._hole or missing
            elif episode.outcome is not Outcome.INCOMPLETE:
                self.episodes[index] = replace(episode, outcome=Outcome.INCOMPLETE)
            note += f"; episode {episode.number} is incomplete"
        self._note(note)
        if not self.error:
            with self._guarded():
                self._require_place()
                self._begin(repair=False)

    def start(self) -> str:
        """Start an episode, and say so. Raises `CommandRefused`, as do the next three."""
        self._check_everything()
        if self.running:
            raise CommandRefused(
                f"episode {self.running.number} is running; keep or discard it first"
            )
        if not self.hears_state:
            raise CommandRefused("no joint_states are coming, so the episode would be empty")
        episode = EpisodeSpan(self._next_number, self.task, Outcome.RECORDING, self._clock())
        self._commit([*self.episodes, episode])
        self._hole = ""
        return f"recording episode {episode.number}"

    def keep(self) -> str:
        """End the running episode as kept. One that is not whole ends as incomplete, and raises."""
        running = self._require_running()
        self._check_silence(self._taken_at - self._state_at, self._taken_at)
        if self._hole:
            self._end(running, Outcome.INCOMPLETE)
            raise CommandRefused(f"episode {running.number} is not kept: {self._hole}")
        return self._end(running, Outcome.KEPT)

    def discard(self) -> str:
        """End the running episode as discarded."""
        return self._end(self._require_running(), Outcome.DISCARDED)

    def undo(self) -> str:
        """Discard the last kept episode."""
        self._check_everything()
        if self.running:
            raise CommandRefused(f"episode {self.running.number} is running; end it first")
        if not (kept := [each for each in self.episodes if each.outcome is Outcome.KEPT]):
            raise CommandRefused("no episode has been kept")
        undone = replace(kept[-1], outcome=Outcome.DISCARDED)
        self._commit([undone if each is kept[-1] else each for each in self.episodes])
        return f"discarded episode {undone.number}"

    def set_task(self, task: str) -> None:
        """For the next episodes. A start that is refused must not relabel the running one."""
        self.task = task

    def close(self) -> str:
        """Seal the recording, and say what it holds."""
        with self._lock:
            with self._guarded():
                self._check_disk(everywhere=True)
                self._writer.finish()
            if self._place is None:
                return f"nothing is in {self.folder}, since {_MOVED}"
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
            if not self._in_place():
                self._leave()
                return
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

    def _open(self, *, resume: bool) -> None:
        with ExitStack() as stack:
            try:
                earlier = self._claim(stack, resume)
            except OSError as error:
                raise ConfigError(f"cannot record to {self.folder}: {error.strerror}") from None
            self.episodes, self._place = episodes.load(self.folder), self.folder.stat()
            interruptions = earlier.interruptions if earlier else []
            self._manifest, self._first = (
                Manifest(self._session, "open", interruptions),
                not earlier,
            )
            killed = earlier is not None and earlier.state == "open"
            if killed:
                self._note(recording.wind_up(self.folder, self.episodes, killed=True))
            # A restarted recorder must not fail, since that would end the launch.
            with self._guarded() if self.restarted or self.beginnings else nullcontext():
                self._begin(repair=killed)
            self._lock = stack.pop_all()

    def _claim(self, stack: ExitStack, resume: bool) -> Manifest | None:
        self.folder.mkdir(parents=True, exist_ok=True)
        earlier = Manifest.load(self.folder)
        self.restarted = earlier is not None and earlier.session == self._session != ""
        stack.enter_context(recording.locked(self.folder, wait=self.restarted))
        recording.require_unused(self.folder, resume=resume or self.restarted)
        return Manifest.load(self.folder)

    def _begin(self, *, repair: bool) -> None:
        if repair:
            with suppress(OSError):  # with no room for the copy, it is left for a later try
                writer.seal(self.folder)
        self.beginnings += 1
        self._manifest.save(self.folder)
        episodes.save(self.folder, self.episodes)
        (self.folder / metadata.NAME).unlink(missing_ok=True)  # it would hide the files to come

    def _note(self, loss: str) -> None:
        self._manifest.interruptions.append(loss)
        self._warn(loss)

    def _check_silence(self, silence: float, until: int) -> None:
        """`silence` is the ns without a state that ended at `until`."""
        if self.running and not self._hole:
            seconds = min(silence, until - self.running.start) / 1e9
            if seconds > STATE_SILENCE:
                self._hole = f"it has no joint_states for {seconds:.1f} s"
                self._warn(f"episode {self.running.number} cannot be kept: {self._hole}")

    def _check_disk(self, *, everywhere: bool) -> None:
        self._require_place()
        for span in self._writer.vanished(everywhere=everywhere):
            self.lose(Loss(span, "a file of the bag was deleted or changed"))

    def _check_everything(self) -> None:
        if not self.error:
            with self._guarded():
                self._check_disk(everywhere=True)
        self._require_writing()

    def _in_place(self) -> bool:
        try:
            return self._place is not None and os.path.samestat(self.folder.stat(), self._place)
        except OSError:
            return False

    def _require_place(self) -> None:
        if not self._in_place():
            raise ConfigError(_MOVED)

    def _leave(self) -> None:
        """A folder that was renamed is left as after a kill, and is repaired when it is opened."""
        if self._place is None:
            return
        note = f"{self.folder} was deleted or renamed, with {self.current().kept} kept episodes"
        if self.running:
            self._hole = _MOVED
            note += f"; episode {self.running.number} is incomplete"
        self._warn(note)
        self._writer.leave()
        self._lock.close()
        self._place, self.episodes = None, []
        self.error, self._tried_at = f"cannot write: {_MOVED}", self._clock()

    def _require_running(self) -> EpisodeSpan:
        self._check_everything()
        if not (running := self.running):
            advice = f"the last was not kept, as {self._hole}" if self._hole else "start one first"
            raise CommandRefused(f"no episode is running; {advice}")
        return running

    def _end(self, running: EpisodeSpan, outcome: Outcome) -> str:
        """It ends with the last batch, so that nothing of it is still on its way."""
        end = max(self._taken_at, running.start)
        self._commit([*self.episodes[:-1], replace(running, outcome=outcome, end=end)])
        return f"{outcome} episode {running.number}"

    def _commit(self, listed: list[EpisodeSpan]) -> None:
        """The data reaches the disk before the list that says it is there."""
        keeping = listed[-1].outcome is Outcome.KEPT
        with self._guarded():
            self._writer.flush(sync=keeping)
            self._require_place()
            episodes.save(self.folder, listed)
            if keeping:
                writer.sync_folder(self.folder)
            self.episodes = listed
        self._require_writing()

    def _require_writing(self) -> None:
        if self.error:
            remedy = "make room in" if self._place else "it will begin again in an empty"
            raise CommandRefused(f"the recorder {self.error}; {remedy} {self.folder}")

    def _try_to_resume(self) -> None:
        if not self._in_place():
            self._leave()
        error, self.error = self.error, ""
        try:
            if self._place is None:
                self._open(resume=False)
                news = f"the recording begins again in {self.folder}"
            elif shutil.disk_usage(self.folder).free >= ROOM_TO_RESUME:
                self._begin(repair=False)
                news = "there is room again, and the recording goes on"
            else:
                raise ConfigError(error)
        except (OSError, UlnaError):
            self.error = error
        if not self.error:
            self._warn(news)


def _cause(error: Exception) -> str:
    return error.strerror if isinstance(error, OSError) and error.strerror else one_line(error)
