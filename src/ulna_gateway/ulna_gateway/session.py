"""One client's commands: limited, checked, kept in order, and each answered once."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from ulna_client.protocol import Command, Malformed, encode, parse_command
from ulna_client.records import Answer
from ulna_gateway.command_queue import CommandQueue
from ulna_gateway.outbox import Outbox
from ulna_gateway.stream import RobotStream

MAX_COMMAND_RATE = 500
"""A second, and also the largest burst."""
BYTES_A_COMMAND = 2048
"""A long message counts as one more command for each so many bytes."""
_TOO_FAST = f"more than {MAX_COMMAND_RATE} commands a second"


class Allowance:
    """A token bucket that can go into debt, which tells a flood from a burst."""

    def __init__(self, now: float) -> None:
        self.left, self._at = float(MAX_COMMAND_RATE), now

    def spend(self, cost: float, now: float) -> None:
        """Refill the allowance up to `now` (s), and take `cost` commands from it."""
        self.left = min(self.left + (now - self._at) * MAX_COMMAND_RATE, MAX_COMMAND_RATE) - cost
        self._at = now


class ClientSession:
    """One client's connection: its commands in, and its states out."""

    def __init__(
        self, connection: ServerConnection, rate: int, robots: Sequence[RobotStream]
    ) -> None:
        self.rate, self.outbox = rate, Outbox(connection)
        self._connection, self._robots = connection, robots
        self._allowance = Allowance(time.monotonic())
        self._tasks: set[asyncio.Task[None]] = set()
        self._queues = [CommandQueue(self._start, self._refuse) for _ in robots]

    async def run(self) -> None:
        """Read the client's commands until it leaves."""
        with suppress(ConnectionClosed):
            async for text in self._connection:
                self._allowance.spend(1 + len(text) // BYTES_A_COMMAND, time.monotonic())
                if self._allowance.left < -MAX_COMMAND_RATE:
                    await self._connection.close(CloseCode.POLICY_VIOLATION, _TOO_FAST)
                    break
                try:
                    self._take(parse_command(text))
                except Malformed as error:
                    self._answer(error.id, Answer("refused", str(error)))
                await asyncio.sleep(0)  # a burst from one client must not hold up the others

    def _take(self, command: Command) -> None:
        """Never waits, so a `stop` is read however much is held up before it."""
        if self._allowance.left < 0 and command.op != "stop":
            self._refuse(command, f"{_TOO_FAST}; slow down")
        elif command.op == "ping":
            self._allowance.left += 0.95  # it costs next to nothing
            self._answer(command.id, Answer("accepted"))
        elif command.robot > (last := len(self._robots) - 1):
            self._refuse(command, f"unknown robot {command.robot}: the last is {last}")
        elif command.op == "camera":
            self._start(command)
        else:
            self._queues[command.robot].add(command)

    def _start(self, command: Command) -> asyncio.Task[None]:
        task = asyncio.create_task(self._carry_out(command))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _refuse(self, command: Command, reason: str) -> None:
        self._answer(command.id, Answer("refused", reason))

    async def _carry_out(self, command: Command) -> None:
        try:
            answer = await self._robots[command.robot].carry_out(command)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", command.op)
            answer = Answer("unknown", f"the gateway failed: {error}")
        self._answer(command.id, answer)

    def _answer(self, number: int | None, answer: Answer) -> None:
        fields = {key: value for key, value in vars(answer).items() if value is not None}
        self.outbox.send(encode({"type": "answer", "id": number, **fields}))
