"""Reading an MCAP file one chunk at a time, whether or not its writer lived to finish it."""

import io
import os
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Schema, Statistics
from mcap.stream_reader import get_chunk_data_stream

from ulna_data.bag.storage import ALWAYS, BagError, Contents, Message, Topic, Truncated, Window

MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_CHUNK_TIMES = struct.Struct("<QQ")
_FOOTER = struct.Struct("<BQQQI8s")  # opcode, length, summary start, offsets start, CRC, magic
_DAMAGE = (EOFError, McapError, struct.error, UnicodeDecodeError)
_BLOCK = 1 << 16


def is_finished(path: Path) -> bool:
    """Return whether the file's writer lived to write its footer."""
    with path.open("rb") as file:
        return _summary_start(file) is not None


class McapFile:
    """With `salvage`, a file that is cut short or damaged ends at its last sound chunk."""

    def __init__(self, path: Path, *, salvage: bool = False) -> None:
        self.path, self._salvage = path, salvage
        self.contents = Contents()
        self._schemas: dict[int, Schema] = {}
        self._names: dict[int, str] = {}
        with path.open("rb") as file:
            start = file.read(len(MAGIC))
            if not MAGIC.startswith(start):
                raise BagError(f"{path} is not an MCAP file")
            summary = _summary_start(file)
            self.whole = summary is not None
            if not self.whole and not salvage:
                raise Truncated(path, "truncated: its writer was killed, or a copy was cut short")
            statistics = self._read_summary(file, summary) if summary else None
        contents = self.contents
        if statistics is None:
            for message in self.messages(None, ALWAYS):
                contents.count(message)
            return
        contents.start, contents.end = statistics.message_start_time, statistics.message_end_time
        for channel, count in statistics.channel_message_counts.items():
            if name := self._names.get(channel):
                contents.counts[name] = contents.counts.get(name, 0) + count

    def messages(self, topics: Collection[str] | None, window: Window) -> Iterator[Message]:
        """With `topics` None, those of every topic."""
        seen = 0
        with self.path.open("rb") as file:
            try:
                for opcode, body in _records(file, len(MAGIC), window):
                    if opcode != Opcode.MESSAGE:
                        self._learn(opcode, body)
                        continue
                    channel, _, received, sent = _MESSAGE.unpack_from(body)
                    name, seen = self._names.get(channel), seen + 1
                    wanted = topics is None or name in topics
                    if name and wanted and window.meets(received, received):
                        yield Message(name, received, sent, body[_MESSAGE.size :])
                if window == ALWAYS and seen < self.contents.total:
                    raise EOFError  # no checksum covers the head of a chunk
            except _DAMAGE:
                if not self._salvage:
                    raise Truncated(self.path, f"damaged before byte {file.tell()}") from None
                self.whole = False

    def _read_summary(self, file: BinaryIO, start: int) -> Statistics | None:
        """None unless the summary at the file's end is sound and tells all."""
        statistics = None
        try:
            if not _summary_is_sound(file, start):
                return None
            for opcode, body in _records(file, start, ALWAYS):
                self._learn(opcode, body)
                if opcode == Opcode.STATISTICS:
                    statistics = Statistics.read(_stream(body))
        except _DAMAGE:
            return None
        return statistics if self._names else None

    def _learn(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(_stream(body))
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(_stream(body))
            if channel.message_encoding == "cdr" and channel.schema_id in self._schemas:
                schema = self._schemas[channel.schema_id]
                self._names[channel.id] = channel.topic
                self.contents.topics[channel.topic] = Topic(
                    channel.topic,
                    schema.name,
                    schema.data.decode(errors="replace"),
                    channel.metadata.get("topic_type_hash", ""),
                    channel.metadata.get("offered_qos_profiles") or "[]",
                )


def _summary_start(file: BinaryIO) -> int | None:
    """None if the file has no footer, and 0 if it has a footer but no summary."""
    if file.seek(0, os.SEEK_END) < len(MAGIC) + _FOOTER.size:
        return None
    file.seek(-_FOOTER.size, os.SEEK_END)
    opcode, _, start, _, _, magic = _FOOTER.unpack(file.read())
    return int(start) if (opcode, magic) == (Opcode.FOOTER, MAGIC) else None


def _summary_is_sound(file: BinaryIO, start: int) -> bool:
    """Its checksum covers the footer too, up to the checksum itself. Zero means none."""
    end = file.seek(-len(MAGIC) - 4, os.SEEK_END)
    wanted, checksum = int.from_bytes(file.read(4), "little"), 0
    for offset in range(start, end, _BLOCK):
        file.seek(offset)
        checksum = zlib.crc32(file.read(min(_BLOCK, end - offset)), checksum)
    return wanted in (0, checksum)


def _records(file: BinaryIO, start: int, window: Window) -> Iterator[tuple[int, bytes]]:
    """The records up to the end of a section, with chunks opened. Raises `EOFError` at damage.

    A chunk outside the window is passed over unread.
    """
    size = file.seek(0, os.SEEK_END)
    while True:
        file.seek(min(start, size))
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        start += _RECORD.size + length
        if start > size:
            raise EOFError
        if opcode in (Opcode.DATA_END, Opcode.FOOTER):
            return
        if opcode == Opcode.CHUNK:
            times = file.read(_CHUNK_TIMES.size)
            if window.meets(*_CHUNK_TIMES.unpack(times)):
                yield from _unpack(times + file.read(length - len(times)))
        elif opcode in (Opcode.MESSAGE, Opcode.SCHEMA, Opcode.CHANNEL, Opcode.STATISTICS):
            yield opcode, file.read(length)


def _unpack(chunk: bytes) -> Iterator[tuple[int, bytes]]:
    try:
        stream, size = get_chunk_data_stream(Chunk.read(_stream(chunk)), validate_crc=True)
    except Exception as error:  # the checksum and each decompressor have errors of their own
        raise EOFError from error
    data, offset = stream.read(size), 0
    while offset < size:
        opcode, length = _RECORD.unpack_from(data, offset)
        offset += _RECORD.size + length
        yield opcode, data[offset - length : offset]


def _stream(body: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(body))
