"""A bag in place of a running robot, for anything that is built on the client's `Robot`."""

import math
import tempfile
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np

from ulna_client import Answer, Command, Description, State, Status
from ulna_client.port import RobotView
from ulna_client.transport import Transport, settle
from ulna_core import RobotConfig, load_robot
from ulna_core.geometry import Array
from ulna_data.bag.storage import ALWAYS, BagError, Window
from ulna_data.run import Run
from ulna_data.track import Track

_READ_AHEAD = 2.0
"""s. A longer leap forward starts the reading anew, rather than going through all between."""
_FRESH = 500_000_000
"""ns. An older command or target is no longer in force."""


class BagTransport(Transport):
    """Gives the state at whichever moment `show` was last told of. Every command is refused."""

    def __init__(self, run: Run, window: Window = ALWAYS, robot: RobotConfig | None = None) -> None:
        super().__init__()
        robot = robot or run.robot or _described(run)
        if missing := [name for name in robot.names if name not in run.names]:
            raise BagError(f"{run.path} is not of {robot.name}: it has no joint {missing[0]}")
        self._run, self._order = run, [run.names.index(name) for name in robot.names]
        self._start = max(window.start, run.bag.contents.start)
        self._end = min(window.end, run.bag.contents.end)
        self.duration = max(self._end - self._start, 0) / 1e9
        """Seconds."""
        self._shown, self._sequence = math.inf, 0
        # As no simulation, so that a viewer offers no controls.
        status = Status(simulated=False, command_interface="recording")
        namespace = run.prefix.strip("/")
        description = Description.of(robot.summary(), robot.description(), status, namespace)
        self.url, self.namespaces, self.robots = (
            str(run.path),
            [namespace],
            [RobotView(description)],
        )
        self.show(0.0)

    def show(self, seconds: float) -> None:
        """Go to a moment, in seconds from the start."""
        arrival, view = self._start + round(seconds * 1e9), self.robots[0]
        if not 0 <= seconds - self._shown < _READ_AHEAD:
            self._read_from(arrival)
        self._shown, now = seconds, self._run.time_at(arrival)
        if (state := self._states.nearest(now)) is None:
            view.state, view.problem = None, "nothing was recorded here"
            return
        status, command = self._statuses.nearest(now), self._commands.latest(now)
        view.status = status.value if status else Status("recorded")
        self._sequence += 1
        q, effort = map(self._numbers, state.value)
        found = State(seconds, time.monotonic(), self._sequence, view.status, q or (), None, effort)
        if command and now - command.stamp < _FRESH:
            reference, effort = map(self._numbers, command.value)
            found = replace(found, reference=reference, commanded_effort=effort)
        if tcp := self._tcp.nearest(now):
            found = replace(found, tcp=tuple(tcp.value[:3]), tcp_quaternion=tuple(tcp.value[3:]))
        if (goal := self._target.latest(now)) and now - goal.stamp < _FRESH:
            position, quaternion = tuple(goal.value[:3]), tuple(goal.value[3:])
            found = replace(found, target=position, target_quaternion=quaternion)
        scene = self._scenes.nearest(now)
        view.scene = scene.value if scene else ()
        view.state, view.problem = (found, "") if q else (None, "a joint was not recorded here")

    def send(self, command: Command) -> Future[Answer]:
        """Refuse."""
        future: Future[Answer] = Future()
        settle(future, Answer("refused", "this is a recording, which takes no commands"))
        return future

    def close(self) -> None:
        """Wake whoever waits."""
        self.closed.set()

    def _read_from(self, arrival: int) -> None:
        run, window = self._run, Window(Window(arrival, arrival).widened().start, self._end)
        self._states = Track(run.joints("joint_states", window))
        self._commands = Track(run.joints("joint_commands", window))
        self._tcp, self._target = (
            Track(run.poses(t, window)) for t in ("tcp_pose", "active_target")
        )
        self._statuses, self._scenes = Track(run.statuses(window)), Track(run.scenes(window))

    def _numbers(self, values: Array) -> tuple[float, ...] | None:
        own = values[self._order]
        return tuple(own.tolist()) if np.isfinite(own).all() else None


def _described(run: Run) -> RobotConfig:
    if (urdf := run.urdf()) is None:
        raise BagError(f"{run.path} has no robot.yaml and no robot_description; give a --robot")
    with tempfile.TemporaryDirectory(prefix="ulna-robot-") as folder:
        Path(folder, "robot.urdf").write_text(urdf, encoding="utf-8")
        Path(folder, "robot.yaml").write_text("urdf: robot.urdf")
        return load_robot(Path(folder, "robot.yaml"))
