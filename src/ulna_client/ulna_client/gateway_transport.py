"""A connection to a gateway that comes back by itself, and never sends a command twice."""

import itertools
import json
import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.connection import Connection

from ulna_client.connector import Connector
from ulna_client.errors import ClientError, Disconnected, Refused, Rejected, Unanswered
from ulna_client.gateway_cache import GatewayCache
from ulna_client.protocol import MAX_MESSAGE_BYTES, Command
from ulna_client.records import Answer, from_wire
from ulna_client.transport import Transport, settle

RETRY_PERIOD = 0.25
SILENCE = 4.0
"""Seconds without a message after which the link counts as dead. A gateway speaks every second."""
COMMAND_LIFE = 3.0
"""Seconds after which a command that the network has held up must no longer move the robot."""

log = logging.getLogger("ulna_client")


class GatewayTransport(Transport):
    """Starts to connect at once, in a thread of its own."""

    def __init__(self, connector: Connector) -> None:
        super().__init__()
        self.url = connector.url
        self.failure = Disconnected(f"connecting to {self.url}")
        self.attempts = 0
        self._cache = GatewayCache()
        self._connector = connector
        self._socket: Connection | None = None
        self._ids = itertools.count()
        self._waiting: dict[int, Future[Answer]] = {}
        self._streaming: set[int] = set()
        self._thread = threading.Thread(target=self._run, name="ulna_client", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Disconnect. The robots keep their last targets."""
        with self._changed:
            self.closed.set()
            self.failure, socket = Disconnected("the client is closed"), self._socket
            self._changed.notify_all()
        if socket:
            socket.close()
            if threading.current_thread() is not self._thread:
                self._thread.join()

    def local_time(self, remote: float) -> float:
        """Return a time on the gateway's clock as one on ours, in seconds."""
        return self._cache.clock.ours(remote)

    def send(self, command: Command) -> Future[Answer]:
        """Send a command without waiting. Raises `Disconnected` if there is no connection."""
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()
        with self._changed:
            socket, number = self._socket, next(self._ids)
            if self.failure or socket is None:
                raise Disconnected(f"{command.op} was not sent: {self.failure}")
            expires = self._cache.clock.theirs(time.monotonic() + COMMAND_LIFE)
            text = replace(command, id=number, expires=expires).encode()
            if len(text) > MAX_MESSAGE_BYTES:
                raise Refused(f"{command.op} is over the limit of {MAX_MESSAGE_BYTES // 1024} kB")
            self._waiting[number] = answer
        with suppress(ConnectionClosed):  # the reader sees it too, and fails the answer
            socket.send(text)
        return answer

    def _run(self) -> None:
        while not self.closed.is_set():
            try:
                with self._connector.open() as socket:
                    self._read(socket)
            except ClientError as error:
                self._drop(error)
            except Exception as error:  # or the thread would end, and leave every caller waiting
                self._drop(Rejected(f"cannot talk to {self.url}: {error!r}"))
            self.closed.wait(RETRY_PERIOD * (8 if isinstance(self.failure, Rejected) else 1))

    def _read(self, socket: Connection) -> None:
        cache = GatewayCache()
        try:
            while not self.closed.is_set():
                message = json.loads(socket.recv(SILENCE))
                if message["type"] == "answer":
                    self._answer(message)
                    continue
                with self._changed:
                    cache.take(message, time.monotonic())
                    if not self.closed.is_set():
                        self._cache, self._socket, self.failure = cache, socket, None
                        self.robots, self.namespaces = cache.robots, cache.namespaces
                        self._announce()
            raise Disconnected("the client is closed")
        except TimeoutError:
            raise Disconnected(f"{self.url} has been silent for {SILENCE:g} s") from None
        except ConnectionClosed as error:
            reason = error.rcvd.reason if error.rcvd else ""
            raise Disconnected(f"lost {self.url}{f': {reason}' * bool(reason)}") from None
        except (ValueError, LookupError, TypeError):
            raise Rejected(f"{self.url} does not speak Ulna's protocol") from None

    def _answer(self, message: dict[str, Any]) -> None:
        if (future := self._waiting.pop(message["id"], None)) is not None:
            settle(future, from_wire(Answer, message))

    def _drop(self, error: ClientError) -> None:
        with self._changed:
            self._socket, waiting, self._waiting = None, self._waiting, {}
            self.attempts += 1
            for view in self.robots:
                view.state = view.status = view.episode = None
                view.problem = str(error)
            if not self.closed.is_set():
                self.failure = error
                self._announce()
        for future in waiting.values():
            future.set_exception(Unanswered(f"{error}; the command may have been carried out"))

    def _announce(self) -> None:
        for index, view in enumerate(self.robots):
            if view.state and index not in self._streaming:
                self._streaming.add(index)
                if self.outages[index]:
                    log.warning("robot %d is streaming again", index)
            elif not view.state and index in self._streaming:
                self._streaming.remove(index)
                self.outages[index] += 1
                log.warning("robot %d is disconnected: %s", index, view.problem)
        self._changed.notify_all()
