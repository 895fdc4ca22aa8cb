"""Settings files as pydantic models, with errors that name the file, the key and the cure."""

import math
import reprlib
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, NoReturn, TypeVar, cast

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictBool,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from ulna_core.errors import ConfigError, unknown
from ulna_core.geometry import Pose, rotation_from_rpy

T = TypeVar("T")
_WANTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "list_type": "a list",
    "tuple_type": "a list",
}


def to_number(value: object) -> float | None:
    """Return the finite number that a value stands for, if any. YAML reads `1e-3` as text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def refuse(problem: str, key: str | None = None) -> NoReturn:
    """Fail a validator. The problem lies in the value at hand, or in its `key`."""
    raise PydanticCustomError("ulna", "{problem}", {"problem": problem, "key": key})


def _must_be(wanted: str, value: object) -> str:
    return f"must be {wanted}, not {reprlib.repr(value)}"


def _number(value: object) -> float:
    number = to_number(value)
    return refuse(_must_be("a finite number", value)) if number is None else number


def _whole(value: object) -> int:
    if type(value) is not int and not _number(value).is_integer():
        refuse(_must_be("a whole number", value))
    return value if type(value) is int else int(_number(value))


def between(low: float = -math.inf, high: float = math.inf) -> AfterValidator:
    """Return the annotation of a number from `low` to `high`."""
    span = f"from {low:g} to {high:g}"
    return AfterValidator(lambda x: x if low <= x <= high else refuse(_must_be(span, x)))


def of_length(size: int) -> BeforeValidator:
    """Return the annotation of `Numbers` that must be `size` many."""

    def check(values: Any) -> Any:
        fits = isinstance(values, list | tuple) and len(values) == size
        if not fits or None in map(to_number, values):
            refuse(_must_be(f"a list of {size} finite numbers", values))
        return values

    return BeforeValidator(check)


def one_of(choices: Collection[str]) -> AfterValidator:
    """Return the annotation of a `Text` that must be among `choices`."""
    return AfterValidator(lambda x: x if x in choices else refuse(unknown("value", x, choices)))


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, between(1e-6)]
NonNegative = Annotated[Number, between(0)]
Whole = Annotated[int, BeforeValidator(_whole)]
Text = Annotated[str, BeforeValidator(lambda x: str(x) if type(x) is int else x)]
Flag = StrictBool
Numbers = tuple[Number, ...]
Pair = Annotated[Numbers, of_length(2)]
Xyz = Annotated[Numbers, of_length(3)]
ZERO = (0.0, 0.0, 0.0)


class Section(BaseModel):
    """A mapping of a file. An unknown key is refused, and a null counts as left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | None):
            return given
        values = {str(key): value for key, value in (given or {}).items()}
        if newest := getattr(cls.model_fields.get("version"), "default", None):
            version = to_number(values.get("version")) or 1
            if version > newest:  # before any key that the newer format has added
                refuse(
                    f"{version:g} is newer than this Ulna reads ({newest}); upgrade Ulna", "version"
                )
        for key in values if cls.model_config["extra"] == "forbid" else ():
            if key not in cls.model_fields:
                refuse(unknown("key", key, cls.model_fields), key)
        return {key: value for key, value in values.items() if value is not None}


class OpenSection(Section):
    """A mapping of which others read the rest."""

    model_config = ConfigDict(extra="ignore")


Version = Annotated[Whole, between(1)]
"""The type of a file's `version`, whose default is the newest that can be read."""


class Placement(Section):
    """As a URDF's origin: metres, and radians about the fixed axes."""

    xyz: Xyz = ZERO
    rpy: Xyz = ZERO

    @property
    def pose(self) -> Pose:
        """The same as a rigid transform."""
        return Pose(np.array(self.xyz), rotation_from_rpy(self.rpy))


def parse(kind: type[T], data: object, where: object, *keys: str) -> T:
    """Return `data` as `kind`, or raise `ConfigError`. It stood in the file `where`, at `keys`."""
    try:
        parsed: T = _adapter(cast(Hashable, kind)).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        inner = (*first["loc"], first.get("ctx", {}).get("key"))
        fail(where, (*keys, *(str(key) for key in inner if key is not None)), _problem(first))
    return parsed


def fail(where: object, keys: str | Iterable[str], problem: str) -> NoReturn:
    """Raise the `ConfigError` of a value in the file `where`."""
    path = keys if isinstance(keys, str) else ".".join(keys)
    raise ConfigError(f"{where}: {f'{path}:' if path else 'the file'} {problem}")


def require_known(
    where: object, key: str, names: Iterable[str], known: Collection[str], kind: str = "value"
) -> None:
    """Raise `ConfigError` unless each of the `names` at `key` is `known`."""
    for name in names:
        if name not in known:
            fail(where, key if kind == "value" else (key, name), unknown(kind, name, known))


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _problem(error: ErrorDetails) -> str:
    kind = error["type"]
    if kind == "missing":
        return "is missing"
    if kind in ("model_type", "dict_type"):
        return "must hold `key: value` lines"
    return _must_be(_WANTED[kind], error["input"]) if kind in _WANTED else error["msg"]
