"""Opening a bag to read it. One of Ulna's own that was cut off is repaired first."""

from pathlib import Path
from typing import NamedTuple

from ulna_core import ConfigError
from ulna_core.errors import one_line
from ulna_data import episodes, recording
from ulna_data.bag.reader import Bag
from ulna_data.episodes import EpisodeSpan
from ulna_data.recording import Manifest


class Opened(NamedTuple):
    """A bag, with what its recorder stored beside it."""

    bag: Bag
    episodes: list[EpisodeSpan]
    notes: list[str]
    """What has been lost, and why."""


def open_bag(path: Path, *, salvage: bool = False) -> Opened:
    """Open a bag's folder or file. With `salvage`, read a damaged file as far as it goes."""
    manifest = Manifest.load(path)
    if manifest is None or manifest.state == "closed":
        return _open_closed(path, manifest, salvage)
    try:
        with recording.locked(path):
            return _repair(path, salvage)
    except recording.Busy:
        note = "it is still being recorded, and is read as far as it goes"
        return Opened(Bag(path, salvage=True), episodes.load(path), [*manifest.interruptions, note])


def _open_closed(path: Path, manifest: Manifest | None, salvage: bool) -> Opened:
    bag = Bag(path, salvage=salvage)
    notes = [f"{file.name} is truncated, and is read up to the damage" for file in bag.cut_short]
    return Opened(bag, episodes.load(path), [*(manifest.interruptions if manifest else ()), *notes])


def _repair(folder: Path, salvage: bool) -> Opened:
    manifest = Manifest.load(folder)  # again, now that no recorder can change it
    if manifest is None or manifest.state == "closed":
        return _open_closed(folder, manifest, salvage)
    listed = episodes.load(folder)
    manifest.interruptions.append(recording.wind_up(folder, listed, killed=True))
    try:
        recording.seal(folder, manifest, listed)
        outcome = "it has been repaired"
    except (OSError, ConfigError) as error:
        outcome = f"it is read as it is, since it cannot be repaired ({one_line(error)})"
    return Opened(Bag(folder, salvage=True), listed, [*manifest.interruptions, outcome])
