"""A thread that makes calls for another: those that may hang, or must stay on one thread."""

import ctypes
import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Hung(Exception):
    """A call did not return in time."""


class Worker:
    """Its thread ends when it is closed or dropped. One caller at a time."""

    def __init__(self, name: str) -> None:
        self._calls: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        queues = (self._calls, self._results)
        self._thread = threading.Thread(target=_serve, args=queues, name=name, daemon=True)
        self._thread.start()
        self.close = weakref.finalize(self, self._calls.put, None)
        """Ends the thread."""
        self.close.atexit = False

    def call(self, function: Callable[[], T], timeout: float | None = None) -> T:
        """Return or raise what `function` does.

        After `timeout` seconds this raises `Hung`, and the worker must not be used again.
        """
        self._calls.put(function)
        try:
            result, error = self._results.get(timeout=timeout)
        except queue.Empty:
            # A call that blocks does no harm, but one that computes would take half the process.
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))
            raise Hung from None
        except KeyboardInterrupt:  # or the next call would be given this one's result
            self._results.get(timeout=timeout)
            raise
        if error is not None:
            raise error
        return result


def _serve(calls: queue.SimpleQueue[Any], results: queue.SimpleQueue[Any]) -> None:
    while (function := calls.get()) is not None:
        try:
            results.put((function(), None))
        except BaseException as error:
            results.put((None, error))
        del function  # it may be all that keeps the worker's owner alive
