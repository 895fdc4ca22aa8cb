"""A launch in which time passes only while its script waits."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from ulna_bringup.local.host import LocalHost
from ulna_bringup.local.launch import LocalLaunch
from ulna_bringup.local.runners import LockstepRunner, MakeComponent
from ulna_bringup.local.transport import DirectTransport
from ulna_client import Answer, Box, Command
from ulna_client.clock import SteppedClock
from ulna_client.port import answered
from ulna_control.direct_loop import SteppedLoop
from ulna_control.runtime import Runtime
from ulna_core import ConfigError, Simulator
from ulna_core.direct import SharedRobot

T = TypeVar("T")


class SteppedLaunch(LocalLaunch):
    """Cameras and the recorder keep step with the simulation. Pages and gateways run freely."""

    loop: SteppedLoop

    def _start_robots(self) -> None:
        self._simulated_time, clock = True, SteppedClock()
        self._cameras: dict[str, LockstepRunner] = {}
        self._lockstep: list[LockstepRunner] = []
        hosts = self._hosts_of("controller_manager")
        managers = [self._manager(host, clock) for host in hosts]
        if not all(isinstance(manager.hardware, Simulator) for manager in managers):
            raise ConfigError("only a simulator can be stepped; use ulna.open_hardware")
        self.loop = SteppedLoop(Runtime(managers))
        for host in hosts:
            self._add_robot(host, self.loop)
        self.loop.publish()

    def _start_component(self, host: LocalHost, make: MakeComponent) -> None:
        if host.spec.executable not in ("sim_cameras", "recorder"):
            return super()._start_component(host, make)
        host.clock, robot = self.loop.runtime.clock, self.robots[host.namespace]
        on_demand = host.setting("on_demand", False, "render only for `camera`, and record nothing")
        runner = LockstepRunner(host, make)
        self._components.callback(runner.close)
        if host.spec.executable == "sim_cameras":
            self._cameras[host.namespace] = runner
        else:
            for op in [op for op in robot.handlers if op.endswith("_episode")]:
                robot.handlers[op] = partial(self._mark_episode, runner, robot.handlers[op])
        if on_demand:  # OpenGL takes a second to open, which most scripts can do without
            self._hosts.remove(host)
            for name in runner.component.cameras:
                robot.add_camera(name)
        else:
            runner.start()
            self._lockstep.append(runner)
        return None

    def _after_ready(self) -> None:
        for namespace, runner in self._cameras.items():
            robot = self.robots[namespace]
            robot.handlers["camera"] = partial(self._capture, runner, robot)
        self.loop.after_state = [runner.update for runner in self._lockstep]
        self.loop.refresh()

    def _capture(
        self, runner: LockstepRunner, robot: SharedRobot, command: Command
    ) -> Future[Answer]:
        with self.loop.lock:
            if command.name in runner.component.cameras:
                runner.start()
                if runner.host.note:
                    return answered(Answer("refused", runner.host.note))
                self.loop.publish_scene()
                runner.call(runner.component.capture, command.name)
            return robot.cameras.request(command)

    def _mark_episode(
        self, runner: LockstepRunner, send: Callable[[Command], Future[Answer]], command: Command
    ) -> Future[Answer]:
        """Each end of an episode has a state and images of its own, whatever is reset beside it."""
        with self.loop.lock:
            if command.op == "keep_episode":
                self._snapshot()
            future = runner.serve(send, command)
            if command.op == "start_episode":
                self._snapshot()
            return future

    def _snapshot(self) -> None:
        self.loop.refresh()
        for runner in self._cameras.values():
            if runner in self._lockstep:
                runner.call(runner.component.capture)


class SteppedTransport(DirectTransport):
    """Waiting is what advances the simulation."""

    def __init__(self, launch: SteppedLaunch) -> None:
        super().__init__(launch, owner=True)
        self._loop = launch.loop
        self.clock = _WaitingClock(self._loop)

    def wait_for(self, found: Callable[[], T | None], timeout: float | None) -> T | None:
        """Simulate until `found` gives a true value, or for `timeout` simulated seconds."""
        deadline = self.clock.now() + (math.inf if timeout is None else timeout)
        while not (value := found()):
            remaining = deadline - self.clock.now()
            if remaining < 1e-9 or self.failure:
                return None
            self._loop.advance(min(remaining, self._loop.runtime.period))
        return value

    def sleep(self, seconds: float) -> None:
        """Simulate `seconds`."""
        if self.failure:
            raise self.failure
        self._loop.advance(seconds)

    def scene(self, index: int) -> tuple[Box, ...]:
        """Return the objects around a robot, as they are now."""
        with self._loop.lock:
            return self._loop.runtime.scene(index)

    def local_time(self, remote: float) -> float:
        """Return infinity: nothing ages between two steps."""
        return math.inf


class _WaitingClock(SteppedClock):
    def __init__(self, loop: SteppedLoop) -> None:
        self._loop = loop

    def now(self) -> float:
        return self._loop.runtime.clock.now()

    def sleep(self, seconds: float) -> None:
        self._loop.advance(max(seconds, 0.0))
