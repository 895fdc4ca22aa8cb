"""Reading rosbag2's SQLite storage."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ulna_data.bag.storage import BagError, Contents, Message, Topic, Truncated, Window

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    """With `salvage`, a damaged file ends at the last row that SQLite can reach."""

    def __init__(self, path: Path, *, salvage: bool = False) -> None:
        self.path, self._salvage = path, salvage
        self.contents, self.whole = Contents(), True
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise BagError(f"{path} is not an SQLite file")
            page = int.from_bytes(file.read(2), "big")
        self._source = path
        if torn := path.stat().st_size % (page if page > 1 else 65536):
            self._drop_torn_page(torn)
        self._names: dict[int, str] = {}
        for key, name, kind in self._rows("SELECT id, name, type FROM topics"):
            self._names[key] = name
            self.contents.topics[name] = Topic(name, kind)
        query = "SELECT topic_id, timestamp FROM messages NOT INDEXED WHERE +timestamp >= 0"
        for key, received in self._rows(query):
            self.contents.count(Message(self._names.get(key, ""), received, received, b""))

    def messages(self, topics: Collection[str], window: Window) -> Iterator[Message]:
        """Yield the messages of these topics that arrived within `window`."""
        keys = [key for key, name in self._names.items() if name in topics]
        # Rows lie in the order of their arrival. The index is the first thing that damage breaks.
        query = (
            "SELECT topic_id, timestamp, data FROM messages NOT INDEXED "
            f"WHERE topic_id IN ({','.join('?' * len(keys))}) AND timestamp BETWEEN ? AND ?"
        )
        for key, received, data in self._rows(query, *keys, *window):
            yield Message(self._names[key], received, received, data)

    def _drop_torn_page(self, length: int) -> None:
        """SQLite would fill it up with zeros, and hand those out as data."""
        if not self._salvage:
            raise Truncated(self.path, "truncated")
        self._scratch = tempfile.TemporaryDirectory(prefix="ulna-bag-")
        self._source, self.whole = Path(shutil.copy(self.path, self._scratch.name)), False
        self._source.chmod(0o600)
        os.truncate(self._source, self.path.stat().st_size - length)

    def _rows(self, query: str, *values: int) -> Iterator[Any]:
        # A write-ahead log holds the last rows of a killed recorder. Without one, `immutable`
        # lets a bag on a read-only disk be opened.
        log = self._source.with_name(f"{self._source.name}-wal")
        options = "mode=ro" if log.exists() else "immutable=1"
        address = f"{self._source.resolve().as_uri()}?{options}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                if self._salvage:  # this makes SQLite read a file shorter than its header says
                    database.execute("PRAGMA writable_schema = ON")
                yield from database.execute(query, values)
        except sqlite3.OperationalError as error:
            raise BagError(f"{self.path} is not a ROS 2 bag: {error}") from None
        except sqlite3.DatabaseError:
            if not self._salvage:
                raise Truncated(self.path, "truncated or damaged") from None
            self.whole = False
