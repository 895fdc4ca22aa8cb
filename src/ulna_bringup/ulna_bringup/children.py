"""Running a plan's nodes as child processes, where there is no `ros2 launch`."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from typing import IO

import yaml

from ulna_bringup import environment
from ulna_bringup.description import (
    MAX_RESTARTS,
    NOT_PARKED,
    RESTART_WINDOW,
    SHUTDOWN_GRACE,
    NodeSpec,
)
from ulna_bringup.plan import Plan
from ulna_core import UlnaError
from ulna_core.process import (
    ENDINGS,
    EXIT_NOT_PARKED,
    EXIT_REFUSED,
    HEARTBEAT_FILE,
    LAUNCHER_PID,
    end_with_parent,
)


class Child:
    """One node's process. It reads its parameters from `file`, and touches it while it parks.

    The file has no name, so that not even a launcher that is killed leaves it behind.
    """

    def __init__(self, spec: NodeSpec, discovery: str, file: IO[bytes]) -> None:
        self.spec, self._file, path = spec, file, f"/dev/fd/{file.fileno()}"
        document = {"/**": {"ros__parameters": dict(spec.parameters)}}
        file.write(_dump(document).encode())
        file.flush()
        self._command = [*_program(spec), *spec.arguments, "--ros-args"]
        for source, target in (("__ns", f"/{spec.namespace}"), *spec.remappings):
            self._command += ["-r", f"{source}:={target}"]
        if spec.name:
            self._command += ["-r", f"__node:={spec.name}"]
        if spec.parameters:
            self._command += ["--params-file", path]
        clean = environment.for_our_nodes if spec.ours else environment.for_other_nodes
        self._environ = clean(os.environ) | environment.discovery_variables(discovery)
        self._environ[LAUNCHER_PID] = str(os.getpid())
        self._environ[HEARTBEAT_FILE] = path
        self._starts: list[float] = []
        self.start()

    def start(self) -> None:
        """Start the process in a session of its own. It ends if the launcher dies."""
        self._file.seek(0)  # on macOS, /dev/fd shares the offset
        # In a session of its own it does not hear the terminal's Ctrl-C, so the order of
        # stopping is the launcher's.
        self.process = subprocess.Popen(
            self._command,
            env=self._environ,
            stdin=subprocess.DEVNULL,
            pass_fds=[self._file.fileno()],
            start_new_session=True,
            preexec_fn=partial(end_with_parent, os.getpid()),
        )
        self._starts.append(time.monotonic())

    def wait(self, deadline: float) -> bool:
        """Return whether it ends by a Unix time, which it puts off while it is parking."""
        while self.process.poll() is None:
            beat = os.fstat(self._file.fileno()).st_mtime
            if time.time() > max(deadline, beat + SHUTDOWN_GRACE):
                return False
            time.sleep(0.02)
        return True

    @property
    def keeps_crashing(self) -> bool:
        """Whether it was started more than MAX_RESTARTS times in RESTART_WINDOW seconds."""
        recent = [t for t in self._starts if time.monotonic() - t < RESTART_WINDOW]
        return len(recent) > MAX_RESTARTS


def run(plan: Plan) -> None:
    """Run until a signal comes. Raises `UlnaError` if a node that is needed ends first."""
    signals: list[int] = []
    for number in ENDINGS:
        signal.signal(number, lambda number, _: signals.append(number))
    children: list[Child] = []
    with ExitStack() as files:
        try:
            for spec in plan.nodes:
                file = files.enter_context(tempfile.TemporaryFile())
                children.append(Child(spec, plan.discovery, file))
            while not signals:
                children = [child for child in children if _tend(child)]
                time.sleep(0.05)
        finally:
            _stop([child for child in children if child.spec.stops_first])
            _stop(children)
    for child in children:
        if child.spec.stops_first and child.process.returncode in (
            EXIT_NOT_PARKED,
            -signal.SIGKILL,
        ):
            raise UlnaError(f"{child.spec.full_name} {NOT_PARKED}")


def _tend(child: Child) -> bool:
    """Deal with a child's exit. Returns whether it is still to be watched."""
    code, spec = child.process.poll(), child.spec
    if code is None:
        return True
    if code == EXIT_REFUSED:
        raise UlnaError(f"{spec.full_name} cannot run, for the reason above")
    how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
    if spec.on_exit == "end":
        raise UlnaError(f"{spec.full_name} {how}")
    if spec.on_exit == "ignore":
        return False
    again = not child.keeps_crashing
    outcome = "restarting it" if again else "it keeps failing, so the rest go on without it"
    print(f"ulna: {spec.full_name} {how}; {outcome}", file=sys.stderr, flush=True)
    if again:
        child.start()
    return again


def _stop(children: list[Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.time() + SHUTDOWN_GRACE
    for child in children:
        if not child.wait(deadline):
            print(f"ulna: {child.spec.full_name} did not stop; killing it", file=sys.stderr)
            child.process.kill()
            child.process.wait()


def _program(spec: NodeSpec) -> list[str]:
    if spec.ours:
        return [sys.executable, "-P", "-m", f"{spec.package}.{spec.executable}_node"]
    path = environment.find_executable(spec.package, spec.executable)
    if path is None:
        raise UlnaError(f"{spec.executable} is not installed: source a ROS 2 with {spec.package}")
    return [str(path)]


class _Dumper(yaml.SafeDumper):
    """Quotes all text, because ROS would read `1e3` as a number and `y` as a truth value."""

    def quoted(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.quoted)


def _dump(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True)
