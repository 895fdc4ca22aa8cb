"""The person at the terminal. Talk goes to stderr, so that stdout can carry JSON."""

import os
import select
import sys
from collections.abc import Callable, Sequence

from ulna_core import UlnaError


class Prompter:
    """`agreed` answers yes to every request for consent. Other questions are still asked."""

    def __init__(self, agreed: bool = False) -> None:
        self.agreed = agreed
        self._shown = 0

    def say(self, text: str) -> None:
        """Tell the person something."""
        self._shown = 0
        print(text, file=sys.stderr, flush=True)

    def show(self, text: str) -> None:
        """Show lines that the next ones overwrite."""
        if sys.stderr.isatty():
            back = f"\x1b[{self._shown}A" if self._shown else ""
            print(f"{back}\r\x1b[J{text}", file=sys.stderr, flush=True)
            self._shown = text.count("\n") + 1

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
        """Ask until the answer is yes or no."""
        answer = ""
        while answer not in ("y", "yes", "n", "no"):
            answer = self.ask(f"{question} [y/n]", meanwhile).lower()
        return answer.startswith("y")

    def choose(self, question: str, options: Sequence[str]) -> str:
        """Ask until the answer is the beginning of one option alone, and return that."""
        while True:
            answer = self.ask(f"{question} [{'/'.join(options)}]").lower()
            if len(fitting := [each for each in options if each.startswith(answer)]) == 1:
                return fitting[0]

    def consent(self, warning: str) -> None:
        """Raise `UlnaError` unless the person agrees to go on."""
        if not self.agreed and not self.yes(f"{warning} Go on?"):
            raise UlnaError("stopped at your request")
