"""Loading a class by `module:Class` or `file.py:Class`, so that adding one edits no registry."""

import importlib
import importlib.util
import inspect
import sys
import sysconfig
import traceback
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
_USER_MODULE = "ulna_user_"
_LIBRARIES = ("<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


def load_class(spec: str, base: type[Any] = object) -> type[Any]:
    """Return the class that `spec` names. A file is run anew each time. Raises `ConfigError`."""
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        raise ConfigError(f"{spec!r} must be file.py:Class or module:Class")
    module = _load(source)
    classes: dict[str, Any] = dict(inspect.getmembers(module, inspect.isclass))
    if name not in classes:
        raise ConfigError(f"{source}: {unknown('class', name, classes)}")
    if not issubclass(classes[name], base):
        raise ConfigError(f"{spec} must be a subclass of {base.__name__}")
    if inspect.isabstract(classes[name]):
        missing = ", ".join(sorted(classes[name].__abstractmethods__))
        raise ConfigError(f"{spec} must define {missing}")
    return classes[name]


def classes_in(path: Path, base: type[Any]) -> list[type[Any]]:
    """Run a file, and return the subclasses of `base` that it defines. Raises `ConfigError`."""
    module = _load(str(path))
    found = dict.fromkeys(cls for _, cls in inspect.getmembers(module, inspect.isclass))
    return [cls for cls in found if issubclass(cls, base) and cls.__module__ == module.__name__]


def source_file(cls: type[Any]) -> Path | None:
    """Return the file of a class that was loaded as `file.py:Class`, and else None."""
    return Path(inspect.getfile(cls)) if cls.__module__.startswith(_USER_MODULE) else None


def located(error: BaseException) -> str:
    """Return an error in one line, with the file and line of the user's code that raised it."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({Path(error.filename).name}:{error.lineno})"
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module, file = frame.f_globals.get("__name__", ""), frame.f_code.co_filename
        ours = module.startswith("ulna") and not module.startswith(_USER_MODULE)
        if not (ours or file.startswith(_LIBRARIES)):
            place = f" ({Path(file).name}:{line})"
    return f"{one_line(error)}{place}"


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


def _load(source: str) -> ModuleType:
    try:
        return _run(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    except UlnaError:
        raise
    except (Exception, SystemExit) as error:
        raise ConfigError(f"cannot load {source}: {located(error)}") from None


def _run(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    spec = importlib.util.spec_from_file_location(f"{_USER_MODULE}{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise ConfigError(f"cannot load {path}: there is no such file")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # the file may import its neighbours
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Not by the loader, whose cache would miss a second edit within one second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module
