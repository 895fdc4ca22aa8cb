"""Process lifetime: nothing outlives its launcher, and nothing runs twice."""

import ctypes
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

LAUNCHER_PID = "ULNA_LAUNCHER_PID"
"""The environment variable in which a launcher tells its nodes who it is."""
EXIT_REFUSED = 2
"""The exit code of a process that has said why it cannot run. Restarting it would not help."""
HANG_UPS = (signal.SIGTERM, signal.SIGHUP)
"""The signals that end a process as Ctrl-C does, but with nobody at its terminal."""
ENDINGS = (signal.SIGINT, *HANG_UPS)

_PR_SET_PDEATHSIG = 1


def end_with_parent(parent: int) -> None:
    """Have SIGTERM sent to this process when its parent ends, even if that is by SIGKILL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    try:
        os.kill(parent, 0)
    except ProcessLookupError:  # it ended before the request took effect
        os.kill(os.getpid(), signal.SIGTERM)


@contextmanager
def handling(signals: Iterable[int], handler: Callable[..., object] | int) -> Iterator[None]:
    """Give signals this handler for the length of a block. Only for the main thread."""
    before = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def claim(name: str) -> socket.socket | None:
    """Take a name on this host until the result is closed or the process ends; None if taken.

    The claim is an abstract socket, so SIGKILL leaves no stale lock. Only Linux has those, and
    elsewhere every claim succeeds.
    """
    holder = socket.socket(socket.AF_UNIX)
    try:
        if sys.platform == "linux":
            holder.bind(f"\0ulna {name}"[:100])
    except OSError:
        holder.close()
        return None
    return holder
