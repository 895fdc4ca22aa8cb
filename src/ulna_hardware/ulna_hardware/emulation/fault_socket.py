"""Injecting faults into a running emulator, through a Unix socket linked beside its port."""

import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ulna_core import CommandRefused, UlnaError

_MAX_BYTES = 65536
_REFUSED = "refused: "


class FaultSocket:
    """One line in and one answer out, for each connection. Only this user can connect."""

    def __init__(self, link: Path, carry_out: Callable[[str], str]) -> None:
        self._carry_out, self._alias = carry_out, _alias(link)
        if self._alias.is_symlink():
            self._alias.unlink()
        # A socket's own path may have only a hundred characters.
        self._folder = tempfile.TemporaryDirectory(prefix="ulna-")
        path = Path(self._folder.name, "faults")
        self._alias.parent.mkdir(parents=True, exist_ok=True)
        self._alias.symlink_to(path)
        self._listener = socket.create_server(str(path), family=socket.AF_UNIX)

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
        """Remove the socket and its link."""
        self._listener.close()
        self._alias.unlink(missing_ok=True)
        self._folder.cleanup()


def inject(link: Path, line: str) -> str:
    """`Emulator.inject`, on the emulator that is served at `link`."""
    try:
        with socket.socket(socket.AF_UNIX) as peer:
            peer.settimeout(30.0)
            peer.connect(str(_alias(link).resolve()))
            peer.sendall(f"{line}\n".encode())
            with peer.makefile(encoding="utf-8") as lines:
                answer = lines.read()
    except OSError:
        raise UlnaError(f"no emulator is running at {link}") from None
    if answer.startswith(_REFUSED):
        raise CommandRefused(answer.removeprefix(_REFUSED))
    return answer


def _alias(link: Path) -> Path:
    return Path(f"{link.expanduser()}.faults")
