"""The `ulna` command. A verb's code is imported only when it runs, so that each starts quickly."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Verb(NamedTuple):
    """`function` is `module:name`. It takes the verb's arguments and returns an exit code."""

    function: str
    summary: str


VERBS = {
    "sim": Verb("ulna_bringup.launcher:sim", "start a simulated robot"),
    "hardware": Verb("ulna_bringup.launcher:hardware", "start a real or emulated robot"),
}


def usage() -> str:
    verbs = "\n".join(f"  {name:<13}{verb.summary}" for name, verb in VERBS.items())
    return f"usage: ulna VERB [arguments]\n\n{verbs}\n\n`ulna VERB --help` tells more."


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(usage())
        return 0
    try:
        return _run(name, arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        from ulna_core.errors import UlnaError, one_line

        if not isinstance(error, UlnaError):
            raise
        print(f"ulna: {one_line(error)}", file=sys.stderr)
        return 1


def _run(name: str, arguments: list[str]) -> int:
    if name not in VERBS:
        from ulna_core.errors import UlnaError, unknown

        raise UlnaError(unknown("verb", name, VERBS))
    module, function = VERBS[name].function.split(":")
    return int(getattr(importlib.import_module(module), function)(arguments))
