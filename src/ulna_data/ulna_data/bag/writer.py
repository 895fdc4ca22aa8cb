"""Writing MCAP files so that a crash loses only what came after the last flush."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer

from ulna_data.bag import metadata
from ulna_data.bag.mcap_file import McapFile, is_finished
from ulna_data.bag.reader import storage_files
from ulna_data.bag.storage import ALWAYS, Message, Topic

SPLIT_AFTER = 120 * 10**9
"""ns. A file's index stays in memory until it is closed, and a repair rewrites the whole file."""


class FileWriter:
    """One MCAP file, which must not exist yet. Any method may raise `OSError`."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._mcap = Writer(self._file)
        self._mcap.start(profile="ros2", library="ulna")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}

    def write(self, topic: Topic, message: Message) -> None:
        if topic.type not in self._schemas:
            definition = topic.definition.encode()
            self._schemas[topic.type] = self._mcap.register_schema(
                topic.type, "ros2msg", definition
            )
        if topic.name not in self._channels:
            details = {"offered_qos_profiles": topic.qos, "topic_type_hash": topic.type_hash}
            self._channels[topic.name] = self._mcap.register_channel(
                topic.name, "cdr", self._schemas[topic.type], details
            )
        self._mcap.add_message(
            self._channels[topic.name], message.received, message.data, message.sent
        )

    def flush(self, *, sync: bool = False) -> None:
        self._mcap.flush()  # type: ignore[no-untyped-call]
        if sync:
            os.fsync(self._file.fileno())

    def finish(self) -> None:
        self._mcap.finish()  # type: ignore[no-untyped-call]
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()

    def abandon(self) -> None:
        with suppress(OSError):
            self._file.close()


class BagWriter:
    """Adds files to a folder, after any that are there. Any method may raise `OSError`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: FileWriter | None = None
        self._opened_at = 0

    def write(self, topic: Topic, message: Message) -> None:
        if self._file is not None and message.received - self._opened_at > SPLIT_AFTER:
            self.finish()
        if self._file is None:
            self._file, self._opened_at = FileWriter(self._next_path()), message.received
        self._file.write(topic, message)

    def flush(self, *, sync: bool = False) -> None:
        if self._file is not None:
            self._file.flush(sync=sync)

    def finish(self) -> None:
        """Close the present file. The next message begins another."""
        if self._file is not None:
            self._file.finish()
        self._file = None

    def abandon(self) -> None:
        """Leave the present file as it is, for `seal` to repair."""
        if self._file is not None:
            self._file.abandon()
        self._file = None

    def _next_path(self) -> Path:
        """Named after the last file, so that they stay in order if the folder has been renamed."""
        found = (re.fullmatch(r"(.*)_(\d+)\.mcap", p.name) for p in storage_files(self._folder))
        numbered = ((int(match[2]), match[1]) for match in found if match)
        number, name = max(numbered, default=(-1, self._folder.resolve().name))
        return self._folder / f"{name}_{number + 1}.mcap"


def seal(folder: Path) -> None:
    """Make a folder of MCAP files a bag that any tool opens: repair them, and list them."""
    for path in storage_files(folder):
        if not is_finished(path):
            _repair(path)
    metadata.write(folder, {path.name: McapFile(path).contents for path in storage_files(folder)})


def _repair(path: Path) -> None:
    """Copy the sound chunks. The original stays until the copy is whole and on the disk."""
    torn = McapFile(path, salvage=True)
    if not torn.contents.total:
        path.unlink()
        return
    draft = path.with_name(f".{path.name}.repair")
    draft.unlink(missing_ok=True)
    copy = FileWriter(draft)
    try:
        for message in torn.messages(None, ALWAYS):
            copy.write(torn.contents.topics[message.topic], message)
        copy.finish()
        draft.replace(path)
    finally:
        copy.abandon()
        draft.unlink(missing_ok=True)
