"""The two ways to run a component in this process: freely, or in step with the simulation."""

import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from ulna_bringup.description import MAX_RESTARTS, RESTART_WINDOW, SHUTDOWN_GRACE
from ulna_bringup.local.host import LocalHost
from ulna_client import Answer, Command
from ulna_core import UlnaError
from ulna_core.component import Component
from ulna_core.worker import Worker

MakeComponent = Callable[[LocalHost], Component]


class ThreadRunner:
    """Runs a component in a thread of its own, and starts it again if it crashes.

    `fail` is told if it cannot run at all.
    """

    def __init__(
        self, host: LocalHost, make: MakeComponent, fail: Callable[[BaseException], None]
    ) -> None:
        self.host, self._make, self._fail = host, make, fail
        self._thread = threading.Thread(target=self._run, name=host.spec.full_name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """End the component, and wait for it."""
        self.host.stopping.set()
        self._thread.join(SHUTDOWN_GRACE)

    def _run(self) -> None:
        crashes: list[float] = []
        while self.host.running:
            try:
                return self._run_once()
            except Exception as error:
                if isinstance(error, UlnaError) or self.host.note is None:
                    return self._fail(error)
                traceback.print_exc()
            now = time.monotonic()
            crashes = [*(at for at in crashes if now - at < RESTART_WINDOW), now]
            again = len(crashes) <= MAX_RESTARTS
            outcome = "restarting it" if again else "it keeps failing, so the rest go on without it"
            self.host.say(f"ulna: {self.host.spec.full_name} failed; {outcome}")
            if not again:
                break
        return None

    def _run_once(self) -> None:
        component = self._make(self.host)
        try:
            self.host.refuse_unknown_parameters()
            component.run()
        finally:
            self.host.stop_serving()
            component.close()


class LockstepRunner:
    """Runs a component while the simulation waits, so that a stepped run repeats exactly.

    The calls are made on one thread, because OpenGL is bound to it, whoever steps.
    """

    def __init__(self, host: LocalHost, make: MakeComponent) -> None:
        self.host, self._worker = host, Worker(host.spec.full_name)
        self.component: Any = make(host)
        try:
            host.refuse_unknown_parameters()
        except UlnaError:
            self.component.close()
            raise

    @property
    def started(self) -> bool:
        """Whether `start` has been called."""
        return self.host.note is not None

    def start(self) -> None:
        """Start the component, unless that has been done."""
        if not self.started:
            self.host.announce_ready(self.call(self.component.start))

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return what `function` does on the component's thread."""
        return self._worker.call(partial(function, *arguments))

    def update(self) -> None:
        """Have the component take what the simulation has published."""
        self.call(self.component.update)

    def serve(self, send: Callable[[Command], Future[Answer]], command: Command) -> Future[Answer]:
        """Queue a command by `send`, and have the component carry it out at once."""
        future = send(command)
        self.call(self.host.spin_until, 0.0)
        return future

    def close(self) -> None:
        """End the component."""
        self.host.stopping.set()
        self.host.stop_serving()
        self.call(self.component.close)
        self._worker.close()
