"""episodes.yaml: which spans of a recording are episodes, and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator

from ulna_core.files import read_yaml, write_atomically
from ulna_core.schema import (
    Section,
    Text,
    Version,
    fail,
    one_of,
    parse,
    refuse,
)
from ulna_data.bag.metadata import DUMPER
from ulna_data.bag.storage import ALWAYS, Window

NAME = "episodes.yaml"
VERSION = 1
_MAX_BYTES = 16 * 1024 * 1024


class Outcome(StrEnum):
    """What became of an episode."""

    RECORDING = "recording"
    KEPT = "kept"
    DISCARDED = "discarded"
    INCOMPLETE = "incomplete"
    """The recorder stopped, or could not write, before the episode was kept or discarded."""


@dataclass(frozen=True)
class EpisodeSpan:
    """`start` and `end` are ns on the wall clock, as are the times of arrival in the bag."""

    number: int
    task: str
    outcome: Outcome
    start: int
    end: int | None = None

    @property
    def window(self) -> Window:
        """Its span. One that is still running has no end."""
        return Window(self.start, ALWAYS.end if self.end is None else self.end)

    def cut_off(self, end: int) -> "EpisodeSpan":
        """Return it as incomplete, ending at `end` in ns."""
        return replace(self, outcome=Outcome.INCOMPLETE, end=max(end, self.start))


def _nanoseconds(value: object) -> object:
    if type(value) is not int or not 0 <= value <= ALWAYS.end:  # a float would lose digits
        refuse(f"must be a whole number of nanoseconds, not {value!r}")
    return value


class _Entry(Section):
    task: Text = ""
    outcome: Annotated[Text, one_of([each.value for each in Outcome])]
    start: Annotated[int, BeforeValidator(_nanoseconds)]
    end: Annotated[int, BeforeValidator(_nanoseconds)] | None = None


class _EpisodeList(Section):
    version: Version = VERSION
    episodes: dict[Text, Any]
    """Required: as no episodes, the whole bag would be exported as one."""


def load(folder: Path) -> list[EpisodeSpan]:
    """Return a recording's episodes in order; none if the folder has no list."""
    path = folder / NAME
    if not path.is_file():
        return []
    entries = parse(_EpisodeList, read_yaml(path, _MAX_BYTES), path).episodes
    for key, values in entries.items():
        if not key.isdecimal():
            fail(path, ("episodes", key), "must be an episode's number")
        entry = entries[key] = parse(_Entry, values, path, "episodes", key)
        if entry.end is None and entry.outcome != Outcome.RECORDING:
            fail(path, ("episodes", key, "end"), "is missing")
    listed = ((int(key), entries[key]) for key in sorted(entries, key=int))
    return [EpisodeSpan(n, e.task, Outcome(e.outcome), e.start, e.end) for n, e in listed]


def save(folder: Path, episodes: Sequence[EpisodeSpan]) -> None:
    """Replace a recording's list of episodes."""
    entries = {
        e.number: {"task": e.task, "outcome": e.outcome.value, "start": e.start, "end": e.end}
        for e in episodes
    }
    document = {"version": VERSION, "episodes": entries}
    write_atomically(
        folder / NAME, yaml.dump(document, Dumper=DUMPER, sort_keys=False, allow_unicode=True)
    )
