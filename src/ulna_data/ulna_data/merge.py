"""Joining recordings, such as those of several workers, into one."""

import shutil
from dataclasses import replace
from pathlib import Path

from ulna_core import ConfigError, load_robot
from ulna_data import episodes, recording
from ulna_data.bag import cdr, metadata
from ulna_data.bag.reader import Bag
from ulna_data.bag.storage import BagError, Message
from ulna_data.bag.writer import BagWriter
from ulna_data.opening import open_bag
from ulna_data.recording import Manifest


def append(source: Path, target: Path) -> list[int]:
    """Add a recording's bag and episodes to `target`, and return the episodes' new numbers.

    `target` is made if it is missing. Its time goes on: stamps that would lie before its end are
    shifted. If this is killed, `target` has all of the new episodes or none.
    """
    if (own := Manifest.load(source)) is None:
        raise ConfigError(f"{source} is not one of Ulna's recordings: it has no recording.yaml")
    if source.resolve() == target.resolve():
        raise ConfigError(f"{source} cannot be added to itself")
    bag, added, _ = open_bag(source)
    recording.require_unused(target, resume=True)
    try:
        target.mkdir(parents=True, exist_ok=True)
        with recording.locked(source), recording.locked(target):
            _store_beside(source, target)
            manifest, listed = (
                Manifest.load(target) or Manifest("", "closed"),
                episodes.load(target),
            )
            if manifest.state == "open":
                manifest.interruptions.append(recording.wind_up(target, listed, killed=True))
            replace(manifest, state="open").save(target)
            episodes.save(target, listed)
            (target / metadata.NAME).unlink(missing_ok=True)
            shift = _copy(bag, target)
            first = listed[-1].number + 1 if listed else 1
            for number, episode in enumerate(added, first):
                start, end = (edge + shift for edge in episode.window)
                listed.append(replace(episode, number=number, start=start, end=end))
            manifest.interruptions += own.interruptions
            recording.seal(target, manifest, listed)
    except OSError as error:
        raise ConfigError(f"cannot add to {target}: {error.strerror or error}") from None
    return list(range(first, first + len(added)))


def _store_beside(source: Path, target: Path) -> None:
    """The first recording's robot and settings stand for all."""
    if (source / recording.ROBOT).is_file() and (target / recording.ROBOT).is_file():
        files = (recording.ROBOT, recording.URDF)
        if any((source / name).read_bytes() != (target / name).read_bytes() for name in files):
            robot = load_robot(source / recording.ROBOT)
            recording.require_same_robot(target, robot.name, robot.names)
            recording.store_robot(target, robot)
    if not (target / recording.MANIFEST).exists():
        Manifest("", "closed").save(target)
    for name in (recording.URDF, recording.ROBOT, recording.SETTINGS):
        if (source / name).is_file() and not (target / name).exists():
            shutil.copyfile(source / name, target / name)
    for calibration in sorted(source.glob("calibration*")):
        recording.store_calibration(target, calibration)


def _copy(bag: Bag, target: Path) -> int:
    """Return the ns by which the messages were shifted."""
    end, topics = recording.last_arrival(target), bag.contents.topics
    shift = max(end + recording.GAP - bag.contents.start, 0) if end else 0
    writer = BagWriter(target)
    try:
        for name, received, sent, data in bag.messages(topics):
            try:
                moved = cdr.restamped(topics[name], data, shift) if shift else data
            except ValueError:
                raise BagError(f"{bag.path} is damaged, on {name}") from None
            writer.write(topics[name], Message(name, received + shift, sent + shift, moved))
        writer.finish()
    finally:
        writer.abandon()
    return shift
