"""A plan's robots and components, in this process."""

import pkgutil
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from ulna_bringup.description import NodeSpec
from ulna_bringup.local.host import LocalHost
from ulna_bringup.local.runners import MakeComponent, ThreadRunner
from ulna_bringup.local.transport import DirectTransport
from ulna_bringup.plan import Plan
from ulna_client import Command, Robot
from ulna_client.clock import Clock
from ulna_control.direct_loop import DirectLoop
from ulna_control.manager import Manager
from ulna_control.parameters import build_manager, declare_controls
from ulna_core import CommandRefused, ConfigError, Controller, Simulator
from ulna_core.answers import require
from ulna_core.component import Component
from ulna_core.direct import SharedRobot

COMPONENTS = {
    "gateway": "ulna_gateway.component:Gateway",
    "leader": "ulna_hardware.leader:LeaderComponent",
    "sim_cameras": "ulna_sim.cameras.component:SimCameras",
    "teleop": "ulna_teleop.component:Teleop",
    "usb_camera": "ulna_hardware.cameras.component:UsbCamera",
}
"""By executable, those that need only their host. Each is imported when a plan has it."""
ONLY_TOPICS = ("ready", "probes", "robot_state_publisher")
"""Nodes that a plan has unasked, and whose only work is to publish. They are left out."""
NEEDS_ROS = {"sim": "sim_node:=true", "markers": "RViz", "rviz2": "RViz"}
SWITCH_INTERVAL = 2e-4
"""s. Python's own 5 ms would let a busy thread hold up the control loop at each of its waits."""


class _ThreadSwitching:
    """The process has one switch interval, and may have several launches."""

    def __init__(self) -> None:
        self._users, self._before, self._lock = 0, 0.0, threading.Lock()

    @contextmanager
    def quickly(self) -> Iterator[None]:
        with self._lock:
            self._before = self._before if self._users else sys.getswitchinterval()
            self._users += 1
            sys.setswitchinterval(min(SWITCH_INTERVAL, self._before))
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    sys.setswitchinterval(self._before)


_SWITCHING = _ThreadSwitching()


class LocalLaunch(ExitStack, ABC):
    """Closing it parks a real robot, and then ends the components."""

    def __init__(self, plan: Plan, controller: type[Controller] | None = None) -> None:
        """`controller` takes the place of the parameter of that name."""
        super().__init__()
        self.robots: dict[str, SharedRobot] = {}
        self.changed = threading.Condition()
        self.failure: BaseException | None = None
        """What has ended a control loop, or keeps a component from running."""
        self._controller = controller
        self._hosts = [LocalHost(spec, self.robots) for spec in _runnable(plan)]
        self._simulated_time = False
        self._components = self.enter_context(ExitStack())
        self._hardware = self.enter_context(ExitStack())

    @property
    def notes(self) -> list[str]:
        """What the components have to tell the user, such as links."""
        return [host.note for host in self._hosts if host.note]

    def start(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Start everything, and return once it is ready. If that fails, everything is closed."""
        try:
            self._start_robots()
            for host in self._hosts_of(*COMPONENTS, "recorder", "viewer"):
                self._start_component(host, self._maker(host.spec))
            while not (interrupted() or all(host.note is not None for host in self._hosts)):
                self.check()
                time.sleep(0.01)
            if not interrupted():
                self._after_ready()
        except BaseException as error:
            self.close()
            if isinstance(error, CommandRefused):  # of a mode or a parameter that was asked for
                raise ConfigError(str(error)) from None
            raise

    def check(self) -> None:
        """Raise what has gone wrong, if the launch cannot go on."""
        if self.failure is not None:
            raise self.failure

    def fail(self, error: BaseException) -> None:
        """Note why the launch cannot go on."""
        self.failure = self.failure or error

    @abstractmethod
    def _start_robots(self) -> None: ...

    def _after_ready(self) -> None:
        """Called once all components are at work."""

    def _start_component(self, host: LocalHost, make: MakeComponent) -> None:
        self._share_the_interpreter()
        self._components.callback(ThreadRunner(host, make, self.fail).close)

    def _share_the_interpreter(self) -> None:
        self._components.enter_context(_SWITCHING.quickly())

    def _hosts_of(self, *executables: str) -> list[LocalHost]:
        return [host for host in self._hosts if host.spec.executable in executables]

    def _manager(self, host: LocalHost, clock: Clock, **options: object) -> Manager:
        manager = build_manager(host, clock, options, self._controller)
        self._hardware.callback(manager.hardware.cleanup)
        return manager

    def _add_robot(self, host: LocalHost, loop: DirectLoop) -> None:
        """Give the loop's next manager its settings, and share it with the other threads."""
        index, runtime = len(loop.robots), loop.runtime
        robot = SharedRobot(index, host.namespace, loop.submit, loop.stamp, self.changed)
        manager = runtime.managers[index]
        declare_controls(host, manager, runtime.execute)
        meshes = host.setting("meshes", True, "show the robot's meshes if they are installed")
        enable = host.setting("enable", False, "power the robot at start")
        if isinstance(manager.hardware, Simulator) and runtime.simulation:
            speed = host.setting("speed", 1.0, "simulated seconds per second")
            if host.setting("owns_clock", True, "whether its speed is the launch's"):
                runtime.simulation.pacer.set_speed(speed)
            if (seed := host.setting("seed", -1, "draws the scene's start")) >= 0:
                require(runtime.execute(Command("reset", index, seed=seed)))
            if enable:  # at once, or it would fall while the components start
                require(runtime.execute(Command("enable", index)))
        host.refuse_unknown_parameters()
        host.announce_ready()
        described = runtime.description(index, host.namespace, meshes=meshes)
        robot.view.description = replace(described, index=len(self.robots))
        self.robots[host.namespace] = robot
        loop.robots.append(robot)

    def _maker(self, spec: NodeSpec) -> MakeComponent:
        if spec.executable == "recorder":
            return self._recorder
        if spec.executable == "viewer":
            from ulna_viz.viewer.component import ViewerComponent

            return partial(ViewerComponent, connect=lambda: Robot.over(DirectTransport(self)))
        make: MakeComponent = pkgutil.resolve_name(COMPONENTS[spec.executable])
        return make

    def _recorder(self, host: LocalHost) -> Component:
        from ulna_data.component import RecorderComponent
        from ulna_data.journal import JournalMessages

        managers = self._hosts_of("controller_manager")
        settings = next(each.settings for each in managers if each.namespace == host.namespace)
        robot = self.robots[host.namespace]
        source = JournalMessages(robot, settings, simulated_time=self._simulated_time)
        return RecorderComponent(host, source)


def _runnable(plan: Plan) -> list[NodeSpec]:
    known = (*COMPONENTS, "controller_manager", "emulator", "recorder", "viewer")
    specs = [spec for spec in plan.nodes if spec.executable not in ONLY_TOPICS]
    wanted = [NEEDS_ROS.get(s.executable, s.full_name) for s in specs if s.executable not in known]
    if any(".ros." in spec.parameters.get("hardware_class", "") for spec in specs):
        wanted.append("hardware_type:=topic")
    if plan.discovery != "localhost":
        wanted.append(f"discovery:={plan.discovery}")
    if wanted:
        raise ConfigError(f"{wanted[0]} needs ROS 2, and this launch runs without it")
    return specs
