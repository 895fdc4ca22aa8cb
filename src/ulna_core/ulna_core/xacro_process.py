"""Expanding xacro in a process of its own.

A xacro file is a program: it can loop, or fill the memory. The library also keeps its state in
globals, and finds packages only through a sourced ROS, which is replaced here.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from ulna_core.errors import ConfigError
from ulna_core.packages import package_folders

MAX_CPU_SECONDS = 5
MAX_MEMORY_BYTES = 2**30
_MAX_WALL_SECONDS = 60
_ABSENT = "/no-such-package/"
"""Where an absent package is said to lie. Many files name one only in their Gazebo tags."""


def expand_xacro(text: str, path: Path, arguments: Mapping[str, str]) -> str:
    """Return the URDF that `text`, read from `path`, expands to. Raises `ConfigError`."""
    request = json.dumps([text, str(path.absolute()), dict(arguments)])
    try:
        done = subprocess.run(
            (sys.executable, "-P", "-X", "utf8", "-m", __name__),
            input=request,
            capture_output=True,
            encoding="utf-8",
            timeout=_MAX_WALL_SECONDS,
            # `ros2 launch` has added to its path the libraries that Ulna needs.
            env=os.environ
            | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    except subprocess.TimeoutExpired:
        raise ConfigError(f"{path}: xacro did not end in {_MAX_WALL_SECONDS} s") from None
    if done.returncode < 0:
        raise ConfigError(f"{path}: xacro did not end in {MAX_CPU_SECONDS} s of computing")
    if done.returncode:
        raise ConfigError(f"{path}: xacro failed: {done.stderr.strip().splitlines()[-1]}")
    return done.stdout.replace(f"file://{_ABSENT}", _ABSENT).replace(_ABSENT, "package://")


def _explain(error: Exception) -> str:
    text = " ".join(str(error).split())
    if absent := re.search(f"{_ABSENT}([\\w-]+)", text):
        return f"cannot find the package {absent[1]!r}; put it beside this one, or source it"
    if isinstance(error, RecursionError) or "maximum recursion" in text:
        return "a macro or an include leads back to itself"
    if isinstance(getattr(error, "exc", error), MemoryError):
        return f"it needs more than {MAX_MEMORY_BYTES >> 20} MB of memory"
    hint = "; give it in the robot file's `xacro_args`" if "substitution argument" in text else ""
    return text + hint


def _limit_resources() -> None:
    if sys.platform == "linux":
        import resource

        seconds = int(resource.getrusage(resource.RUSAGE_SELF).ru_utime) + MAX_CPU_SECONDS
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _main() -> None:
    import xacro
    from xacro import substitution_args

    text, path, arguments = json.load(sys.stdin)

    def find(name: str) -> str:
        return str(next(package_folders(name, Path(path).parent), _ABSENT + name))

    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    _limit_resources()
    result, sys.stdout = sys.stdout, sys.stderr  # a file may print
    try:
        xacro.init_stacks(path)
        document = xacro.parse(text.lstrip())
        xacro.process_doc(document, mappings=arguments)
        result.write(document.toxml())
    except Exception as error:  # xacro lets the errors of evaluated expressions through
        sys.exit(_explain(error))


if __name__ == "__main__":
    _main()
