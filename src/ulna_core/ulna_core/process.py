"""Process lifetime: nothing outlives its launcher, and nothing runs twice."""

import ctypes
import importlib.util
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LAUNCHER_PID = "ULNA_LAUNCHER_PID"
"""The environment variable in which a launcher tells its nodes who it is."""
EXIT_REFUSED = 2
"""The exit code of a process that has said why it cannot run. Restarting it would not help."""
EXIT_NOT_PARKED = 3
"""The exit code of a manager that has had to leave its robot powered."""
HEARTBEAT_FILE = "ULNA_HEARTBEAT_FILE"
"""The environment variable that names a file, which a node touches to ask for more time to end."""

HANG_UPS = tuple(signal.Signals[n] for n in ("SIGTERM", "SIGHUP") if hasattr(signal, n))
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


def still_at_work() -> None:
    """Tell a launcher that is waiting for this process to end that it has not hung."""
    with suppress(KeyError, OSError):
        Path(os.environ[HEARTBEAT_FILE]).touch()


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
    if sys.platform != "linux":
        return socket.socket()
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0ulna {name}"[:100])
    except OSError:
        holder.close()
        return None
    return holder


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Be a folder's only writer. The lock ends with the process, however that ends.

    Without `wait`, raises `BlockingIOError` if another has it.
    """
    if importlib.util.find_spec("fcntl") is None:  # Windows locks no folder, so a file stands in
        import filelock

        identity = folder.stat()
        path = Path(tempfile.gettempdir(), f"ulna-{identity.st_dev}-{identity.st_ino}.lock")
        lock = filelock.FileLock(path, thread_local=False)
        try:
            lock.acquire(blocking=wait)
        except filelock.Timeout:
            raise BlockingIOError(f"{folder} is locked") from None
        try:
            yield
        finally:
            lock.release()
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
