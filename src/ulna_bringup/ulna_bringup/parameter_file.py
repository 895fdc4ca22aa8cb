"""A ROS parameter file, applied to the nodes of a launch."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ulna_bringup.description import NodeSpec
from ulna_core.errors import unknown
from ulna_core.files import read_yaml
from ulna_core.schema import (
    Text,
    fail,
    parse,
)

_Mapping = dict[Text, Any]


def apply(path: Path, specs: list[NodeSpec]) -> list[NodeSpec]:
    """The file wins over launch arguments. `/**` alone means each controller manager."""
    specs = list(specs)
    file = parse(_Mapping, read_yaml(path, exponents=True) or {}, path)
    for pattern, parameters in _sections(path, file, ()):
        named = [index for index, spec in enumerate(specs) if _names(pattern, spec)]
        if not named:
            fail(path, pattern, unknown("node", pattern, [spec.full_name for spec in specs]))
        for index in named:
            specs[index] = replace(
                specs[index], parameters={**specs[index].parameters, **parameters}
            )
    return specs


def _names(pattern: str, spec: NodeSpec) -> bool:
    if pattern == "/**":
        return spec.executable == "controller_manager"
    return pattern == f"/{spec.name or spec.executable}" or fnmatch(
        spec.full_name, pattern.replace("**/", "*")
    )


def _sections(
    path: Path, mapping: _Mapping, keys: tuple[str, ...]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in mapping.items():
        if key == "ros__parameters":
            node = "".join(f"/{name.strip('/')}" for name in keys)
            yield node, dict(_flattened(parse(_Mapping, value or {}, path, *keys, key), ""))
        elif isinstance(value, dict):
            yield from _sections(path, parse(_Mapping, value, path, *keys, key), (*keys, key))
        else:
            problem = "a parameter must stand under a node's name and `ros__parameters:`"
            fail(path, (*keys, key), problem)


def _flattened(mapping: _Mapping, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
