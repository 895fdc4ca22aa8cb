"""A rosbag2 folder, or one of its files, as a stream of messages."""

import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import zstandard

from ulna_data.bag import metadata
from ulna_data.bag.mcap_file import McapFile
from ulna_data.bag.sqlite_file import SqliteFile
from ulna_data.bag.storage import ALWAYS, BagError, Contents, Message, StorageFile, Window

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def storage_files(folder: Path) -> list[Path]:
    """In the order of recording, in which `x_10` follows `x_9`."""
    paths = [path for path in folder.iterdir() if path.name.endswith(_SUFFIXES)]
    paths = [path for path in paths if not path.name.startswith("._")]  # macOS's side files
    return sorted(paths, key=lambda path: ([*map(int, re.findall(r"\d+", path.name))], path.name))


class Bag:
    """Memory does not grow with the bag. With `salvage`, each file is read up to its damage."""

    def __init__(self, path: Path, *, salvage: bool = False) -> None:
        self.path = path
        self.contents = Contents()
        self._packed_messages = False
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        try:
            paths = self._paths(salvage)
            self._files = [self._open(file, salvage) for file in paths]
        except OSError as error:
            raise BagError(f"cannot read {error.filename or path}: {error.strerror}") from None
        for file in self._files:
            self.contents.absorb(file.contents)
        self.cut_short = [p for p, file in zip(paths, self._files, strict=True) if not file.whole]
        if not self.contents.total:
            raise BagError(f"{path} is empty: it holds no ROS 2 messages")

    def messages(self, topics: Collection[str], window: Window = ALWAYS) -> Iterator[Message]:
        """Yield the messages of these topics that arrived within `window`, in the files' order."""
        for file in self._files:
            if window.meets(file.contents.start, file.contents.end):
                yield from self._read(file, topics, window)

    def sound_messages(self, topics: Collection[str]) -> Iterator[Message]:
        """As `messages`, but damage only ends the file that has it."""
        for file in self._files:
            with suppress(BagError):
                yield from self._read(file, topics, ALWAYS)

    def _read(self, file: StorageFile, topics: Collection[str], span: Window) -> Iterator[Message]:
        for message in file.messages(topics, span):
            if self._packed_messages:
                message = message._replace(data=self._unpacked_message(message))
            yield message

    def _unpacked_message(self, message: Message) -> bytes:
        try:
            return zstandard.decompress(message.data)
        except zstandard.ZstdError as error:
            raise BagError(f"{self.path} is damaged, on {message.topic}: {error}") from None

    def _paths(self, salvage: bool) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        found = storage_files(self.path)
        if listing := metadata.read(self.path):
            self._packed_messages = listing.packed_messages
            missing = [name for name in listing.files if not (self.path / name).exists()]
            if missing and not (salvage and found):
                raise BagError(f"{self.path} lacks {missing[0]}, which its metadata.yaml lists")
            # `ros2 bag play` leaves an unpacked copy beside each compressed file.
            found = [path for path in found if f"{path.name}.zstd" not in listing.files]
        if found:  # a recorder that is killed while it compresses a file leaves both
            return [path for path in found if path.with_suffix("") not in found]
        inner = sorted(str(p.parent) for p in self.path.glob(f"*/{metadata.NAME}"))
        if inner:
            raise BagError(f"{self.path} holds several bags; name one of: {', '.join(inner)}")
        raise BagError(f"{self.path} is not a bag: it holds no .mcap or .db3 file")

    def _open(self, path: Path, salvage: bool) -> StorageFile:
        if not path.stat().st_size and not salvage:
            raise BagError(f"{path} is empty: nothing was written to it")
        if path.suffix == ".zstd":
            path = self._unpacked(path)
        if path.suffix == ".mcap":
            return McapFile(path, salvage=salvage)
        if path.suffix == ".db3":
            return SqliteFile(path, salvage=salvage)
        if path.suffix == ".bag":
            raise BagError(f"{path} is a ROS 1 bag; `rosbags-convert` makes a ROS 2 bag of it")
        raise BagError(f"{path} is not a bag: give its folder, or an .mcap or .db3 file")

    def _unpacked(self, path: Path) -> Path:
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="ulna-bag-")
        plain = Path(self._scratch.name, path.stem)
        try:
            with path.open("rb") as source, plain.open("wb") as target:
                zstandard.ZstdDecompressor().copy_stream(source, target)
        except zstandard.ZstdError as error:
            raise BagError(f"{path} is damaged: {error}") from None
        return plain
