"""Real processes for whole-system tests and benchmarks, and waiting on conditions."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from ulna_core.process import end_with_parent

ROOT = Path(__file__).resolve().parents[1]
ULNA = (sys.executable, "-m", "ulna_bringup")
TIMEOUT = 60.0
"""Only a failing test waits this long, so it is generous enough for a busy machine."""
_given_ports = set()


def wait_for(condition, what="the condition", timeout=TIMEOUT):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


def free_port():
    """Never the same one twice, since the last may not have been bound yet."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


class Process:
    """A child whose output, both streams together, collects in `output`."""

    def __init__(self, command, environ=None):
        self.output = ""
        self.popen = subprocess.Popen(
            [str(word) for word in command],
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            preexec_fn=partial(end_with_parent, os.getpid()),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.popen.stdout as lines:
            for line in lines:
                self.output += line

    def wait_for_output(self, text):
        wait_for(lambda: text in self.output or not self._reader.is_alive(), repr(text))
        assert text in self.output, f"it ended without printing {text!r}:\n{self.output}"

    def wait(self):
        """The exit code, once all output has been read."""
        code = self.popen.wait(TIMEOUT)
        self._reader.join(TIMEOUT)
        return code

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def child(self, name):
        """The descendant whose command line has `name`, such as `controller_manager`."""
        for child in self.children():
            with suppress(psutil.NoSuchProcess):
                if any(name in word for word in child.cmdline()):
                    return child
        return None

    def stop(self, number=signal.SIGINT):
        self.popen.send_signal(number)
        try:
            return self.wait()
        finally:
            self.popen.kill()
