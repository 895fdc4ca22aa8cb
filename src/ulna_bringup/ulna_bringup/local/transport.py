"""The transport of a `Robot` whose robots run in its own process."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from ulna_client import Answer, ClientError, Command, Disconnected, Refused
from ulna_client.port import answered
from ulna_client.protocol import parse_command
from ulna_client.transport import Transport, settle
from ulna_core.errors import one_line

if TYPE_CHECKING:
    from ulna_bringup.local.launch import LocalLaunch


class DirectTransport(Transport):
    """An `owner` closes the launch with itself, and at the latest as Python exits."""

    url = "this process"

    def __init__(self, launch: "LocalLaunch", *, owner: bool = False) -> None:
        super().__init__(launch.changed)
        self._launch, self._shared = launch, list(launch.robots.values())
        self.namespaces = list(launch.robots)
        self.robots = [robot.view for robot in self._shared]
        self._close_launch = weakref.finalize(self, _close_dropped, launch) if owner else None

    @property
    def failure(self) -> ClientError | None:  # type: ignore[override]
        """Why the robots can no longer be reached."""
        if self.closed.is_set():
            return Disconnected("the client is closed")
        error = self._launch.failure
        return Disconnected(f"the robot has ended: {one_line(error)}") if error else None

    @property
    def ended(self) -> bool:
        """Whether nothing more can come. A launch that has failed does not come back."""
        return self.failure is not None

    def send(self, command: Command) -> Future[Answer]:
        """Send a command, checked as a gateway would check it."""
        return self._send(command, lambda: parse_command(command.encode()))

    def send_checked(self, command: Command) -> Future[Answer]:
        """Send a command that `checked` has made."""
        return self._send(command, lambda: command)

    def close(self) -> None:
        """Disconnect. An owner parks a real robot, and ends the launch."""
        self.closed.set()
        if self._close_launch and self._close_launch.detach():
            self._launch.close()

    def _send(self, command: Command, check: Callable[[], Command]) -> Future[Answer]:
        if (failure := self.failure) and (command.op != "stop" or self.closed.is_set()):
            raise Disconnected(f"{command.op} was not sent: {failure}")
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()
        try:
            self._route(check()).add_done_callback(lambda done: settle(answer, done.result()))
        except Refused as refusal:
            answer.set_exception(refusal)
        return answer

    def _route(self, command: Command) -> Future[Answer]:
        if command.robot > (last := len(self._shared) - 1):
            raise Refused(f"unknown robot {command.robot}: the last is {last}")
        if command.op == "ping":
            return answered(Answer("accepted"))
        return self._shared[command.robot].send(command)


def _close_dropped(launch: "LocalLaunch") -> None:
    """The garbage collector may run on one of the launch's own threads, for which closing waits."""
    if threading.current_thread() is threading.main_thread():
        launch.close()
    else:
        threading.Thread(target=launch.close, daemon=False).start()
