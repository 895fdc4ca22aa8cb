"""`ulna doctor`: what keeps a real robot from starting, and the cure."""

import importlib.util
from collections.abc import Iterator

from ulna_core.compiled import is_compiled
from ulna_hardware.tools.base import Finding, Tools, collect

_LIBRARIES = {
    "serial": "to open the port: run pip install pyserial",
    "pinocchio": "for the robot's model: run pip install pin",
    "mujoco": "for the emulators: run pip install mujoco-core",
}


def examine(tools: Tools) -> list[Finding]:
    """Return findings on the libraries, the settings and the robot."""
    findings = [*_libraries(), _speed(), *collect("settings", tools.review())]
    if importlib.util.find_spec("serial"):
        findings += collect("robot", tools.diagnose())
    return findings


def _libraries() -> Iterator[Finding]:
    missing = [name for name in _LIBRARIES if importlib.util.find_spec(name) is None]
    for name in missing:
        yield Finding("libraries", False, f"{name} is missing, and is needed {_LIBRARIES[name]}")
    if not missing:
        yield Finding("libraries", True, ", ".join(_LIBRARIES))


def _speed() -> Finding:
    if is_compiled("ulna_control.laws.ramp"):
        return Finding("speed", True, "the inner loops are compiled")
    cure = "with a C compiler, run `make compile` or install Ulna again"
    return Finding("speed", True, f"the inner loops run as plain Python; {cure}")
