"""A ROS parameter file, applied to the nodes of a launch."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ulna_bringup.description import NodeSpec
from ulna_core.errors import unknown
from ulna_core.fields import Fields
from ulna_core.files import read_yaml


def apply(path: Path, specs: list[NodeSpec]) -> list[NodeSpec]:
    """The file wins over launch arguments. `/**` alone means each controller manager."""
    specs = list(specs)
    file = Fields(read_yaml(path, exponents=True), str(path))
    for pattern, parameters in _sections(file, ""):
        named = [index for index, spec in enumerate(specs) if _names(pattern, spec)]
        if not named:
            file.fail(pattern, unknown("node", pattern, [spec.full_name for spec in specs]))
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


def _sections(fields: Fields, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key in fields:
        if key == "ros__parameters":
            yield name, dict(_flattened(fields.section(key), ""))
        elif isinstance(fields.value(key), dict):
            yield from _sections(fields.section(key), f"{name}/{key.strip('/')}")
        else:
            fields.fail(key, "a parameter must stand under a node's name and `ros__parameters:`")


def _flattened(fields: Fields, prefix: str) -> Iterator[tuple[str, Any]]:
    for key in fields:
        if isinstance(fields.value(key), dict):
            yield from _flattened(fields.section(key), f"{prefix}{key}.")
        else:
            yield prefix + key, fields.value(key)
