"""The person at the terminal. Talk goes to stderr, so that stdout can carry JSON."""

import os
import select
import sys
from collections.abc import Callable

from ulna_core import UlnaError


class Prompter:
    """`agreed` answers yes to every request for consent. Other questions are still asked."""

    def __init__(self, agreed: bool = False) -> None:
        self.agreed = agreed

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def show(self, text: str) -> None:
        """A line that the next one overwrites."""
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    def ask(self, question: str, meanwhile: Callable[[], object] | None = None) -> str:
        """`meanwhile` is called over and over until the answer comes, to keep a robot fed."""
        self.say(question)
        terminal, line = sys.stdin.fileno(), b""
        while not line.endswith(b"\n"):
            while meanwhile and not select.select([terminal], [], [], 0)[0]:
                meanwhile()
            byte = os.read(terminal, 1)  # unbuffered, or `select` would miss lines typed ahead
            if not byte:
                raise UlnaError("this needs an answer, but the input has ended: use a terminal")
            line += byte
        return line.decode(errors="replace").strip()

    def yes(self, question: str, meanwhile: Callable[[], object] | None = None) -> bool:
        answer = ""
        while answer not in ("y", "yes", "n", "no"):
            answer = self.ask(f"{question} [y/n]", meanwhile).lower()
        return answer.startswith("y")

    def consent(self, warning: str) -> None:
        if not self.agreed and not self.yes(f"{warning} Go on?"):
            raise UlnaError("stopped at your request")
