"""Writing MCAP files so that a crash loses only what came after the last flush."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer

from ulna_data.bag import metadata
from ulna_data.bag.mcap_file import McapFile, is_finished
from ulna_data.bag.reader import storage_files
from ulna_data.bag.storage import ALWAYS, Message, Topic, Window

SPLIT_AFTER = 120 * 10**9
"""ns. A file's index stays in memory until it is closed, and a repair rewrites the whole file."""


class FileWriter:
    """One MCAP file, which must not exist yet. Any method may raise `OSError`."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("xb")
        self._status = os.fstat(self._file.fileno())
        self._size = 0
        self.span: Window | None = None
        """When its first and last messages arrived."""
        self._mcap = Writer(self._file)
        self._mcap.start(profile="ros2", library="ulna")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}

    def write(self, topic: Topic, message: Message) -> None:
        """Add a message. It is in memory until the next flush."""
        self.span = Window(self.span.start if self.span else message.received, message.received)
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

    @property
    def intact(self) -> bool:
        """Whether its path still leads to this very file, with all that was flushed."""
        try:
            status = self._path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return os.path.samestat(status, self._status) and status.st_size >= self._size

    def flush(self, *, sync: bool = False) -> None:
        """Hand what was written to the system and, with `sync`, wait until it is on the disk."""
        self._mcap.flush()  # type: ignore[no-untyped-call]
        self._size = self._file.tell()
        if sync:
            os.fsync(self._file.fileno())

    def finish(self) -> None:
        """Write the file's index, and close it once it is on the disk."""
        self._mcap.finish()  # type: ignore[no-untyped-call]
        self._file.flush()
        self._size = self._file.tell()
        os.fsync(self._file.fileno())
        self._file.close()
        del self._mcap  # and its index

    def abandon(self) -> None:
        """Close the file as it is."""
        with suppress(OSError):
            self._file.close()


class BagWriter:
    """Adds files to a folder, after any that are there. Any method may raise `OSError`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: FileWriter | None = None
        self._opened_at = 0
        self._written: list[FileWriter] = []
        self._static: dict[bytes | str, tuple[Topic, Message]] = {}

    def write(self, topic: Topic, message: Message) -> None:
        """Add a message. Each file begins with what is needed to draw the robot."""
        if self._file is not None and message.received - self._opened_at > SPLIT_AFTER:
            self.finish()
        if self._file is None:
            self._file, self._opened_at = FileWriter(self._next_path()), message.received
            self._written.append(self._file)
            for its_topic, earlier in self._static.values():
                self._file.write(its_topic, earlier._replace(received=message.received))
        self._file.write(topic, message)
        if topic.name == "/tf_static":  # its messages add up, where a description is replaced
            self._static[message.data] = topic, message
        elif topic.name.endswith("/robot_description"):
            self._static[topic.name] = topic, message

    def vanished(self, *, everywhere: bool) -> list[Window]:
        """Return, once, the spans of files that were deleted, moved or cut short by another.

        Unless `everywhere` is asked for, the older files are looked at only if the newest is gone.
        """
        if not everywhere and all(file.intact for file in self._written[-1:]):
            return []
        gone = [file for file in self._written if not file.intact]
        self._written = [file for file in self._written if file not in gone]
        if self._file in gone:
            self.abandon()
        return [file.span for file in gone if file.span]

    def leave(self) -> None:
        """Finish with the files so far, wherever they now are."""
        with suppress(OSError):
            self.finish()
        self.abandon()
        self._written = []

    def flush(self, *, sync: bool = False) -> None:
        """As `FileWriter.flush`."""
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


def sync_folder(folder: Path) -> None:
    """Wait until the names in a folder are on the disk. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # nor have some network file systems
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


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
