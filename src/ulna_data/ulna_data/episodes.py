"""episodes.yaml: which spans of a recording are episodes, and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import yaml

from ulna_core.fields import Fields
from ulna_core.files import read_yaml, write_atomically
from ulna_data.bag.storage import ALWAYS, Window

NAME = "episodes.yaml"
VERSION = 1
_MAX_BYTES = 16 * 1024 * 1024


class Outcome(StrEnum):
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
        return Window(self.start, ALWAYS.end if self.end is None else self.end)

    def cut_off(self, end: int) -> "EpisodeSpan":
        return replace(self, outcome=Outcome.INCOMPLETE, end=max(end, self.start))


def load(folder: Path) -> list[EpisodeSpan]:
    path = folder / NAME
    if not path.is_file():
        return []
    fields = Fields(read_yaml(path, _MAX_BYTES), str(path))
    fields.version(VERSION)
    if "episodes" not in fields:  # as no episodes, the whole bag would be exported as one
        fields.fail("episodes", "is missing")
    section = fields.only(("version", "episodes")).section("episodes")
    for key in section:
        if not key.isdecimal():
            section.fail(key, "must be an episode's number")
    return [_episode(int(key), section.section(key)) for key in sorted(section, key=int)]


def save(folder: Path, episodes: Sequence[EpisodeSpan]) -> None:
    entries = {
        e.number: {"task": e.task, "outcome": e.outcome.value, "start": e.start, "end": e.end}
        for e in episodes
    }
    document = {"version": VERSION, "episodes": entries}
    # The C dumper keeps a button press quick in a recording of thousands of episodes.
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    write_atomically(
        folder / NAME, yaml.dump(document, Dumper=dumper, sort_keys=False, allow_unicode=True)
    )


def _episode(number: int, fields: Fields) -> EpisodeSpan:
    def time(key: str) -> int:
        value = fields.value(key)  # as a float, it would lose its last digits
        if type(value) is not int or not 0 <= value <= ALWAYS.end:
            fields.fail(key, f"must be a whole number of nanoseconds, not {value!r}")
        return value

    fields.only(("task", "outcome", "start", "end"))
    outcome = Outcome(fields.text("outcome", choices=[each.value for each in Outcome]))
    end = None if outcome is Outcome.RECORDING and "end" not in fields else time("end")
    return EpisodeSpan(number, fields.text("task", ""), outcome, time("start"), end)
