"""Loading a class by `module:Class` or `file.py:Class`, so that adding one edits no registry."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from ulna_core.errors import ConfigError, UlnaError, one_line, unknown
from ulna_core.robot import RobotConfig
from ulna_core.schema import (
    Number,
    parse,
)

T = TypeVar("T")


def load_class(spec: str, base: type[Any] = object) -> type[Any]:
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        raise ConfigError(f"{spec!r} must be file.py:Class or module:Class")
    try:
        module = _run(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    except UlnaError:
        raise
    except (Exception, SystemExit) as error:
        raise ConfigError(f"cannot load {source}: {one_line(error)}") from None
    classes: dict[str, Any] = dict(inspect.getmembers(module, inspect.isclass))
    if name not in classes:
        raise ConfigError(f"{source}: {unknown('class', name, classes)}")
    if not issubclass(classes[name], base):
        raise ConfigError(f"{spec} must be a subclass of {base.__name__}")
    if inspect.isabstract(classes[name]):
        missing = ", ".join(sorted(classes[name].__abstractmethods__))
        raise ConfigError(f"{spec} must define {missing}")
    return classes[name]


def build(cls: type[T], robot: RobotConfig, options: Mapping[str, Any], **context: Any) -> T:
    """`cls(robot, **options)`. Of `context`, the class is given the arguments that it names."""
    takes = dict(list(inspect.signature(cls).parameters.items())[1:])
    checked = dict(options)
    for key in options:
        if key not in takes:
            raise ConfigError(f"{cls.__name__}: {unknown('option', key, takes)}")
        if takes[key].annotation is float:
            checked[key] = parse(Number, options[key], cls.__name__, key)
    wanted = {key: value for key, value in context.items() if key in takes}
    factory: Any = cls
    instance: T = factory(robot, **checked, **wanted)
    return instance


def _run(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    spec = importlib.util.spec_from_file_location(f"ulna_user_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise ConfigError(f"cannot load {path}: there is no such file")
    sys.path.append(str(path.parent))  # the file may import its neighbours
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
