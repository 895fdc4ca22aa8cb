"""Building a policy from `file.py:Class` or `module:Class`, and calling it."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ulna_client.policy.base import Policy, PolicyError


def load_policy(spec: str, arguments: Mapping[str, Any]) -> Policy:
    """Return the class that `spec` names, built with `arguments`. Raises `PolicyError`."""
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        raise PolicyError(f"{spec!r} must be file.py:Class or module:Class")
    with blamed(f"cannot load {source}"):
        module = _run(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    classes: list[tuple[str, Any]] = inspect.getmembers(module, inspect.isclass)
    policies = {key: cls for key, cls in classes if hasattr(cls, "act") and cls is not Policy}
    if name not in policies:
        found = ", ".join(policies) or "none"
        raise PolicyError(f"{source} has no class {name} with a method act (found: {found})")
    with blamed(f"cannot build {name}"):
        policy: Policy = policies[name](**arguments)
    return policy


@contextmanager
def blamed(what: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line, which says where it was raised."""
    try:
        yield
    except PolicyError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        text = " ".join(f"{type(error).__name__}: {error}".split())
        ours = frame.filename.startswith(("<frozen", str(Path(__file__).parent)))
        where = "" if ours else f" ({Path(frame.filename).name}, line {frame.lineno})"
        raise PolicyError(f"{what}: {text}{where}") from error


def _run(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"ulna_policy_{path.stem}", path.expanduser())
    if not path.expanduser().is_file() or spec is None or spec.loader is None:
        raise PolicyError(f"cannot load {path}: there is no such file")
    sys.path.append(str(path.expanduser().resolve().parent))  # it may import its neighbours
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]
