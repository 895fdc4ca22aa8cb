"""Rivals that run in a Python of their own, and take their turns with Ulna."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

_ROS_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONPATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")


def start_rival(stack, module, script, *arguments):
    """Return a function that runs one round of `script`, or None if `module` is not installed.

    It is looked for in the Python that ULNA_<MODULE>_PYTHON or ULNA_RIVALS_PYTHON names, or else in
    this one. For each line that it reads, the script prints `result` and some JSON.
    """
    python = os.environ.get(f"ULNA_{module.upper()}_PYTHON") or os.environ.get("ULNA_RIVALS_PYTHON")
    environ = dict(os.environ)
    if python:
        environ = {key: value for key, value in environ.items() if key not in _ROS_VARIABLES}
    elif importlib.util.find_spec(module) is None:
        print(f"  {module}: not measured. `make bench` installs it")
        return None
    command = [python or sys.executable, Path(__file__).with_name(script), *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = stack.enter_context(subprocess.Popen(command, env=environ, text=True, **pipes))

    def run():
        print(file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith("result "):
                return json.loads(line.removeprefix("result "))
        sys.exit(f"{module} failed; its error is above")

    return run
