"""Typed access to one mapping of a settings file, with errors that name the file and key."""

import math
import reprlib
from collections.abc import Collection, Iterator
from typing import Any, NoReturn

import numpy as np

from ulna_core.errors import ConfigError, unknown
from ulna_core.geometry import Array, Pose, Vector, rotation_from_rpy


def to_number(value: object) -> float | None:
    """The finite number that a value stands for, if any. YAML reads `1e-3` as text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


class Fields:
    """A mapping and the place it came from. A getter without a default requires its key."""

    def __init__(self, mapping: object, where: str, prefix: str = "") -> None:
        self._where, self._prefix = where, prefix
        if not isinstance(mapping, dict | None):
            what = prefix.rstrip(".") or "the file"
            raise ConfigError(f"{where}: {what} must hold `key: value` lines")
        self._values: dict[str, Any] = {str(key): value for key, value in (mapping or {}).items()}

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def fail(self, key: str, problem: str) -> NoReturn:
        raise ConfigError(f"{self._where}: {self._prefix}{key}: {problem}")

    def only(self, known: Collection[str], kind: str = "key") -> "Fields":
        """Refuse any other key, so that a misspelt one is never ignored."""
        for key in self:
            if key not in known:
                self.fail(key, unknown(kind, key, known))
        return self

    def over(self, base: "Fields") -> "Fields":
        """These values, and those of `base` where there are none, at every depth.

        A null removes the key of `base`.
        """
        values = base._values | self._values
        for key, value in self._values.items():
            if isinstance(value, dict) and isinstance(base._values.get(key), dict):
                values[key] = self.section(key).over(base.section(key))._values
            elif value is None and key in base._values:
                del values[key]
        return Fields(values, self._where, self._prefix)

    def value(self, key: str, default: object = None) -> Any:
        if key in self:
            return self._values[key]
        if default is None:
            self.fail(key, "is missing")
        return default

    def section(self, key: str) -> "Fields":
        """A nested mapping, which is empty if the key is absent."""
        return Fields(self._values.get(key), self._where, f"{self._prefix}{key}.")

    def text(
        self, key: str, default: str | None = None, *, choices: Collection[str] | None = None
    ) -> str:
        value = self.value(key, default)
        if isinstance(value, bool) or not isinstance(value, str | int):
            self._wrong(key, "text", value)
        if choices is not None and str(value) not in choices:
            self.fail(key, unknown("value", value, choices))
        return str(value)

    def texts(self, key: str, default: Collection[str], choices: Collection[str]) -> list[str]:
        values = self.value(key, list(default))
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            self._wrong(key, "a list of names", values)
        for value in values:
            if value not in choices:
                self.fail(key, unknown("value", value, choices))
        return values

    def flag(self, key: str, default: bool | None = None) -> bool:
        value = self.value(key, default)
        if not isinstance(value, bool):
            self._wrong(key, "true or false", value)
        return value

    def number(
        self,
        key: str,
        default: float | None = None,
        *,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> float:
        if key not in self and default is not None:
            return default
        number = to_number(self.value(key))
        if number is None:
            self._wrong(key, "a finite number", self.value(key))
        if not low <= number <= high:
            self._wrong(key, f"from {low:g} to {high:g}", number)
        return number

    def integer(
        self,
        key: str,
        default: int | None = None,
        *,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> int:
        number = self.number(key, default, low=low, high=high)
        if number != int(number):
            self._wrong(key, "a whole number", number)
        return int(number)

    def vector(self, key: str, size: int, default: Vector | None = None) -> Array:
        if key not in self and default is not None:
            return np.array(default, dtype=float)
        values = self.value(key)
        numbers = [to_number(value) for value in values] if isinstance(values, list) else []
        if len(numbers) != size or None in numbers:
            self._wrong(key, f"a list of {size} finite numbers", values)
        return np.array(numbers, dtype=float)

    def pose(self, key: str) -> Pose:
        """A section with `xyz` in metres and `rpy` in radians, each zero by default."""
        section = self.section(key).only(("xyz", "rpy"))
        xyz, rpy = (section.vector(name, 3, (0, 0, 0)) for name in ("xyz", "rpy"))
        return Pose(xyz, rotation_from_rpy(rpy))

    def version(self, newest: int) -> int:
        """The format version. A file without one is version 1."""
        version = self.integer("version", 1, low=1)
        if version > newest:
            self.fail(
                "version", f"{version} is newer than this Ulna reads ({newest}); upgrade Ulna"
            )
        return version

    def _wrong(self, key: str, wanted: str, value: object) -> NoReturn:
        self.fail(key, f"must be {wanted}, not {reprlib.repr(value)}")
