"""Writing to one client without ever waiting for it."""

import socket
import time
from collections.abc import Hashable
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, broadcast

MAX_BACKLOG_BYTES = 8 * 2**20
MAX_STALL = 30.0
"""Seconds for which a client may take nothing before it is dropped."""
_UNSENT_BYTES = 4096


class Outbox:
    """While the client lags, each slot keeps only its newest message."""

    def __init__(self, connection: ServerConnection) -> None:
        self._connection, self._transport = connection, connection.transport
        self._slots: dict[Hashable, str] = {}
        self._moved_at, self._backlog = time.monotonic(), 0
        with suppress(AttributeError, OSError):  # or the kernel would queue minutes of old states
            stream = self._transport.get_extra_info("socket")
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)

    def send(self, text: str) -> None:
        """For what must not be skipped. A client that lets too much pile up is dropped."""
        if self._transport.is_closing():
            return
        if self._transport.get_write_buffer_size() > MAX_BACKLOG_BYTES:
            self._transport.abort()
        else:
            broadcast([self._connection], text)

    def offer(self, slot: Hashable, text: str) -> None:
        """Send `text` when the socket has room. It replaces what still waits in `slot`."""
        self._slots.pop(slot, None)  # so that what waits stays in the order of its making
        self._slots[slot] = text
        self.flush()

    def flush(self) -> None:
        """Send what waits, oldest first, until the socket backs up."""
        while self._slots and not self._transport.is_closing():
            if backlog := self._transport.get_write_buffer_size():
                self._watch(backlog)
                return
            self._backlog = 0
            self.send(self._slots.pop(next(iter(self._slots))))

    def _watch(self, backlog: int) -> None:
        if not self._backlog or backlog < self._backlog:
            self._moved_at = time.monotonic()
        elif time.monotonic() - self._moved_at > MAX_STALL:
            self._transport.abort()
        self._backlog = backlog
