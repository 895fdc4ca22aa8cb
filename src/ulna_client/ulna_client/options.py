"""The command-line options of every program that talks to a gateway."""

import argparse
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from ulna_client.connector import DEFAULT_URL
from ulna_client.robot import Robot


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say which gateway and robot a subcommand talks to."""
    parser.add_argument("--url", help=f"the gateway (default: $ULNA_URL, else {DEFAULT_URL})")
    parser.add_argument("--token", help="if the gateway needs one (default: $ULNA_TOKEN)")
    parser.add_argument(
        "--robot",
        type=lambda word: int(word) if word.isdecimal() else word,
        default=0,
        help="an index or a namespace (default: the first)",
    )


def connect(options: argparse.Namespace, rate: int = 60, wait: float | None = 5.0) -> Robot:
    """Connect to the gateway that the options name, for states at `rate` (Hz)."""
    return Robot(options.url, rate, options.token, wait=wait)


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Have SIGTERM raise `KeyboardInterrupt`, so that a command holds the robot as it ends."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
