"""`ulna episodes`: what a recording's episodes are, and changing what became of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ulna_client.records import scene_success
from ulna_core import ConfigError
from ulna_data import episodes, recording
from ulna_data.bag.storage import BagError, Window
from ulna_data.episodes import EpisodeSpan, Outcome
from ulna_data.run import Run

_LAST_SCENE_WITHIN = 500_000_000
"""ns."""
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_ENDED = (Outcome.KEPT, Outcome.DISCARDED)


@dataclass(frozen=True)
class EpisodeSummary:
    """`success` is the scene's verdict at the episode's end, and None if it has no test."""

    number: int
    outcome: Outcome
    seconds: float
    success: bool | None
    task: str


def summaries(run: Run) -> list[EpisodeSummary]:
    """Return what is known of each of a recording's episodes."""
    return [_summary(run, episode) for episode in run.episodes]


def as_lines(listed: Sequence[EpisodeSummary]) -> list[str]:
    """Return a table for the terminal, and a total."""
    lines = ["episode  outcome      length  success  task"] if listed else []
    for each in listed:
        verdict = {None: "-", True: "yes", False: "no"}[each.success]
        task = "".join(c if c.isprintable() else repr(c)[1:-1] for c in each.task)
        lines.append(
            f"{each.number:7}  {each.outcome:10} {each.seconds:6.1f} s  {verdict:7}  {task}"
        )
    return [*lines, total(listed)]


def total(listed: Sequence[EpisodeSummary]) -> str:
    """Return how many are kept, and how long they last together."""
    kept = [each.seconds for each in listed if each.outcome is Outcome.KEPT]
    return f"{len(kept)} of {len(listed)} episodes are kept, {sum(kept):.1f} s in all"


def edit(
    run: Run,
    *,
    keep: str | None = None,
    discard: str | None = None,
    rename: Sequence[str] | None = None,
) -> None:
    """Keep, then discard, then rename episodes, each given as on the command line.

    Either all is done or, with a `ConfigError`, nothing.
    """
    if not (run.path / episodes.NAME).is_file():
        raise ConfigError(f"{run.path} has no episodes: it is not the folder of a recording")
    try:
        with recording.locked(run.path):
            run.episodes = episodes.load(run.path)  # again, now that no recorder can change them
            listed = {episode.number: episode for episode in run.episodes}
            for which, outcome in ((keep, Outcome.KEPT), (discard, Outcome.DISCARDED)):
                for number in _chosen(run, which) if which is not None else ():
                    if listed[number].outcome in _ENDED:
                        listed[number] = replace(listed[number], outcome=outcome)
                    elif outcome is Outcome.KEPT:
                        raise ConfigError(f"episode {number} is incomplete, so it cannot be kept")
            if rename is not None:
                for number in _chosen(run, rename[0]):
                    listed[number] = replace(listed[number], task=rename[1])
            episodes.save(run.path, list(listed.values()))
            run.episodes = list(listed.values())
    except recording.Busy as busy:
        raise ConfigError(f"{busy}; change its episodes once the recorder has ended") from None


def _chosen(run: Run, which: str) -> list[int]:
    if which == "all":
        return [episode.number for episode in run.episodes if episode.outcome in _ENDED]
    if which in ("failed", "succeeded"):
        judged = [each for each in summaries(run) if each.success is not None]
        if not judged:
            raise ConfigError(
                f"no episode has {which}: the scene of {run.path} has no success test"
            )
        wanted = which == "succeeded"
        return [each.number for each in judged if each.success == wanted and each.outcome in _ENDED]
    numbers = []
    for part in which.replace(",", " ").split() or [which]:
        if not (found := _RANGE.fullmatch(part)):
            raise ConfigError(f"{part!r} is not a number, a range, `all`, `failed` or `succeeded`")
        first, last = sorted(run.episode(int(end or found[1])).number for end in found.groups())
        numbers += [each.number for each in run.episodes if first <= each.number <= last]
    return numbers


def _summary(run: Run, episode: EpisodeSpan) -> EpisodeSummary:
    end, success = episode.end or run.bag.contents.end, None
    with suppress(BagError):  # a damaged episode must still be listed, to be discarded
        for scene in run.scenes(Window(max(episode.start, end - _LAST_SCENE_WITHIN), end)):
            success = scene_success(scene.value)
    seconds = max(run.time_at(end) - run.time_at(episode.start), 0) / 1e9
    return EpisodeSummary(episode.number, episode.outcome, round(seconds, 3), success, episode.task)
