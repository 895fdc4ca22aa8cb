"""What the subcommands print: a report on standard output, and progress on standard error."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

T = TypeVar("T")


def report(arguments: Namespace, record: Any, text: str) -> None:
    """`record` is a dataclass, or a mapping that holds lists of them."""
    print(json.dumps(record, default=asdict) if arguments.json else text)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Align rows under a header: the first column to the left, the others to the right."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells
    )


def counted(items: Sequence[T], what: str) -> Iterator[T]:
    """The items, counted off on a terminal."""
    shown = sys.stderr.isatty()
    for index, item in enumerate(items):
        if shown:
            print(f"{what} {index + 1} of {len(items)}", end="\r", file=sys.stderr, flush=True)
        yield item
    if shown:
        print("\033[K", end="", file=sys.stderr, flush=True)
