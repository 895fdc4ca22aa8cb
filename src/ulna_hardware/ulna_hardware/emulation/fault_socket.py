"""Injecting faults into a running emulator, through a Unix socket beside its port."""

import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ulna_core import CommandRefused, UlnaError

_MAX_BYTES = 65536
_REFUSED = "refused: "


class FaultSocket:
    """One line in and one answer out, for each connection. Only this user can connect."""

    def __init__(self, link: Path, carry_out: Callable[[str], str]) -> None:
        self._carry_out, self._path = carry_out, _socket_path(link)
        if self._path.is_symlink() or self._path.is_socket():
            self._path.unlink()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with _shortened(self._path) as address:
            self._listener.bind(address)
        self._path.chmod(0o600)
        self._listener.listen()

    def fileno(self) -> int:
        """Return what to `select` on."""
        return self._listener.fileno()

    def answer(self) -> None:
        """Serve one waiting connection."""
        with suppress(OSError), self._listener.accept()[0] as peer:
            peer.settimeout(5.0)
            try:
                answer = self._carry_out(peer.recv(_MAX_BYTES).decode(errors="replace"))
            except UlnaError as error:
                answer = f"{_REFUSED}{error}"
            peer.sendall(answer.encode())

    def close(self) -> None:
        """Remove the socket."""
        self._listener.close()
        self._path.unlink(missing_ok=True)


def inject(link: Path, line: str) -> str:
    """`Emulator.inject`, on the emulator that is served at `link`."""
    try:
        with socket.socket(socket.AF_UNIX) as peer, _shortened(_socket_path(link)) as address:
            peer.settimeout(30.0)
            peer.connect(address)
            peer.sendall(f"{line}\n".encode())
            with peer.makefile(encoding="utf-8") as lines:
                answer = lines.read()
    except OSError:
        raise UlnaError(f"no emulator is running at {link}") from None
    if answer.startswith(_REFUSED):
        raise CommandRefused(answer.removeprefix(_REFUSED))
    return answer


def _socket_path(link: Path) -> Path:
    return Path(f"{link.expanduser()}.faults").absolute()


@contextmanager
def _shortened(path: Path) -> Iterator[str]:
    """A socket's address may have only a hundred characters, so its folder is reached by a link."""
    with tempfile.TemporaryDirectory(prefix="ulna-") as scratch:
        (folder := Path(scratch, "in")).symlink_to(path.parent)
        yield str(folder / path.name)
