"""A user's controller class between its runs: its parameters, its file and its last error."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from ulna_client.status import ControllerParameter
from ulna_core import CommandRefused, Controller, RobotConfig, UlnaError
from ulna_core.controller import parameters_of
from ulna_core.errors import unknown
from ulna_core.loading import load_class, source_file

WATCH_PERIOD = 0.25
"""Seconds between looks at the file. It is loaded once two looks agree, so never half written."""


class UserCode:
    """Makes the controller of the mode `custom`. With `watch`, saving its file loads it again.

    A parameter keeps its value through a reload, unless its declaration in the file has changed.
    """

    def __init__(self, controller: type[Controller] | None, *, watch: bool = False) -> None:
        self.error = ""
        """The last failure, with its file and line, until the controller next starts."""
        self.parameters: tuple[ControllerParameter, ...] = ()
        self.on_load: Callable[[], None] = lambda: None
        self.say: Callable[[str], None] = lambda _: None
        self.controller = controller
        self._running: Controller | None = None
        self._file = source_file(controller) if controller and watch else None
        self._seen = self._loaded = self._signature()
        self._looked_at = -math.inf
        self._loading: Future[type[Controller]] | None = None
        if controller:
            self._adopt(controller)

    def __call__(self, robot: RobotConfig) -> Controller:
        """Return a new controller, whose parameters have their values already in `__init__`."""
        assert self.controller is not None
        self.error, self._running = "", self.controller.__new__(self.controller)
        vars(self._running).update({each.name: each.value for each in self.parameters})
        self.controller.__init__(self._running, robot)
        return self._running

    def set(self, name: str, value: float) -> None:
        """Change a parameter from the next tick on. Raises `CommandRefused`."""
        known = {each.name: each for each in self.parameters}
        if not known:
            raise CommandRefused("no controller with parameters is loaded")
        if name not in known:
            raise CommandRefused(unknown("parameter", name, known))
        if not (low := known[name].low) <= value <= (high := known[name].high):
            raise CommandRefused(f"{name} must be from {low:g} to {high:g}, not {value:g}")
        known[name] = known[name]._replace(value=float(value))
        self.parameters = tuple(known.values())
        if self._running is not None:
            setattr(self._running, name, float(value))

    def fail(self, error: str) -> None:
        """Keep a failure for the status, and tell the terminal."""
        self.error = error
        self.say(error)

    def reloaded(self) -> bool:
        """Return whether a saved file has just been loaded. Call it every tick: it never waits.

        A file that does not load is reported, and the last good class stays.
        """
        if self._file is None or time.monotonic() - self._looked_at < WATCH_PERIOD:
            return False
        self._looked_at = time.monotonic()
        if self._loading is None:
            before, self._seen = self._seen, self._signature()
            if self._seen and before == self._seen != self._loaded:
                self._loaded, self._loading = self._seen, Future()
                threading.Thread(target=self._load, args=(self._loading,), daemon=True).start()
        if self._loading is None or not self._loading.done():
            return False
        loading, self._loading = self._loading, None
        if error := loading.exception():
            self.fail(f"{error}; the last version that loaded is kept")
            return False
        self._adopt(loading.result())
        self.error = ""
        self.say(f"reloaded {self._file.name}")
        self.on_load()
        return True

    def _load(self, result: Future[type[Controller]]) -> None:
        assert self.controller is not None
        try:
            result.set_result(load_class(f"{self._file}:{self.controller.__name__}", Controller))
        except UlnaError as error:
            result.set_exception(error)

    def _adopt(self, controller: type[Controller]) -> None:
        tuned = {each._replace(value=each.default): each for each in self.parameters}
        declared = [
            ControllerParameter(name, each.default, each.default, each.low, each.high, each.unit)
            for name, each in parameters_of(controller).items()
        ]
        self.controller = controller
        self.parameters = tuple(tuned.get(each, each) for each in declared)

    def _signature(self) -> tuple[int, int] | None:
        try:
            stat = self._file.stat() if self._file else None
        except OSError:  # some editors remove the file before they write it
            return None
        return stat and (stat.st_mtime_ns, stat.st_size)
