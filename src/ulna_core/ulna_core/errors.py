"""Errors meant for the user. Each message says what was wrong and what to do about it."""

import difflib
from collections.abc import Iterable


class UlnaError(Exception):
    """A failure that is shown as one line, without a traceback."""


class ConfigError(UlnaError):
    """A file, argument or parameter cannot be used."""


class HardwareError(UlnaError):
    """A device is missing, silent or unfit to move."""


class CommandRefused(UlnaError):
    """A command was not carried out, and changed nothing."""


class CommandOverridden(CommandRefused):
    """A command was not carried out because an operator has taken over."""


class MissingExtra(UlnaError):
    """An optional library is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs an extra: in Ulna's folder, run pip install '.[{extra}]'"
        )


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest right one and all that exist."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {kind} {name!r}{hint} (known: {', '.join(choices) or 'none'})"


def one_line(error: BaseException) -> str:
    """Flatten an exception for a log line or a status message."""
    text = " ".join(str(error).split())
    return text if isinstance(error, UlnaError) else f"{type(error).__name__}: {text}"
