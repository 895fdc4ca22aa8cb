"""The base of every Ulna node: parameters, services, start-up and shutdown."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Collection
from typing import Any, NoReturn

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ulna_client import Answer, Command
from ulna_core.answers import answer
from ulna_core.cameras import Intrinsics
from ulna_core.component import Component, Host, Stream, T, like
from ulna_core.errors import CommandRefused, ConfigError, UlnaError, one_line, unknown
from ulna_core.process import ENDINGS, EXIT_REFUSED, LAUNCHER_PID, claim, end_with_parent
from ulna_core.ros import qos
from ulna_core.ros.names import TRIGGERS
from ulna_core.ros.outputs import CameraTopics, TopicOutput
from ulna_core.ros.port import TopicPort

LEAVE_WITHIN = 5
"""Seconds that a closed node is given to leave DDS and exit."""
_signalled = False


class UlnaNode(Node, Host):
    """A node that `run_node` builds, runs until a signal comes, and closes."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        """For timers that must run on while simulated time is paused."""
        self.exit_code = 0
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self._settings: dict[str, tuple[Any, Callable[[Any], object] | None]] = {}
        self._ready = self.create_publisher(String, "~/ready", qos.LATCHED)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    @property
    def running(self) -> bool:
        """False once SIGINT, SIGTERM or SIGHUP has come."""
        return not _signalled

    @property
    def namespace(self) -> str:
        """Without slashes at the ends."""
        return str(self.get_namespace()).strip("/")

    @property
    def launch_id(self) -> str:
        """The launcher's process ID."""
        return os.environ.get(LAUNCHER_PID, "0")

    def setting(
        self,
        name: str,
        default: T,
        description: str,
        on_change: Callable[[T], object] | None = None,
    ) -> T:
        """Declare a ROS parameter of the default's type, and return its value."""
        descriptor = ParameterDescriptor(
            description=description, read_only=on_change is None, dynamic_typing=True
        )
        value = self.declare_parameter(name, default, descriptor).value
        self._settings[name] = (default, on_change)
        return like(default, name, value)

    def options(self, prefix: str) -> dict[str, Any]:
        """Declare the parameters that were given as `prefix.key`, and return them by key."""
        return {
            name.removeprefix(f"{prefix}."): self.setting(name, given.value, f"{prefix} option")
            for name, given in self._parameter_overrides.items()
            if name.startswith(f"{prefix}.")
        }

    def change_setting(self, name: str, value: Any) -> None:
        """Set one of this node's parameters. Raises `CommandRefused`."""
        result = self.set_parameters([Parameter(name, value=value)])[0]
        if not result.successful:
            raise CommandRefused(result.reason)

    def trigger(self, name: str, action: Callable[[], Answer]) -> None:
        """Serve a Trigger with the answer of `action`."""

        def serve(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            outcome = action()
            response.success, response.message = outcome.carried_out, outcome.reason
            return response

        self.create_service(Trigger, name, serve)

    def serve(self, op: str, handler: Callable[[Command], str]) -> None:
        """Serve the Trigger that stands for `op`."""
        self.trigger(TRIGGERS[op], lambda: answer(Command(op), handler))

    def port(
        self, namespace: str, ops: Collection[str] = (), streams: Collection[Stream] = ()
    ) -> TopicPort:
        """Open a port to a robot, on only the topics and services that are asked for."""
        return TopicPort(self, namespace, ops, streams)

    def output(self, topic: str, message_type: str, *, latched: bool = False) -> TopicOutput:
        """Advertise a topic."""
        return TopicOutput(self, topic, message_type, latched)

    def camera(self, name: str, intrinsics: Intrinsics) -> CameraTopics:
        """Advertise a camera's two topics."""
        return CameraTopics(self, name, intrinsics)

    def stamp(self) -> int:
        """Return the node's ROS time in ns."""
        return int(self.get_clock().now().nanoseconds)

    def claim_role(self, role: str) -> socket.socket | None:
        """Be this machine's only `role` in this domain and namespace. None if there is another."""
        return claim(f"{os.environ.get('ROS_DOMAIN_ID') or 0} {self.get_namespace()} {role}")

    def announce_ready(self, note: str = "") -> None:
        """Tell the launcher that this node is at work. It shows `note`, such as a link."""
        self._ready.publish(String(data=f"{self.launch_id} {note}"))

    def spin_once(self, timeout: float) -> None:
        """Run the callbacks that are ready, waiting up to `timeout` (s) for one."""
        self._spinner.spin_once(timeout)

    def spin_until(self, deadline: float) -> None:
        """Run callbacks until a time on the monotonic clock; at least one, if any is waiting."""
        self.spin_once(max(deadline - time.monotonic(), 0.0))
        while (remaining := deadline - time.monotonic()) > 1e-4:
            self.spin_once(remaining)

    def run(self) -> None:
        """Spin until the node is told to end."""
        while self.running:
            self.spin_once(0.1)

    def close(self) -> None:
        """Stop threads and release devices. Publishing still works here."""

    def refuse_unknown_parameters(self) -> None:
        """Raise ConfigError for a parameter that was given but never declared."""
        known = [*self._settings, "use_sim_time"]
        for name in self._parameter_overrides:
            if not self.has_parameter(name):
                raise ConfigError(unknown("parameter", name, known))

    def _on_set_parameters(self, parameters: list[Any]) -> SetParametersResult:
        applied = []
        try:
            for parameter in parameters:
                if parameter.name == "use_sim_time":
                    if parameter.value != self.get_parameter(parameter.name).value:
                        raise CommandRefused("use_sim_time is fixed at start-up")
                else:
                    self._apply(parameter)
                    applied.append(parameter.name)
        except UlnaError as error:
            for name in reversed(applied):  # an atomic set changes all or nothing
                self._apply(self.get_parameter(name))
            return SetParametersResult(successful=False, reason=one_line(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameter: Any) -> None:
        default, on_change = self._settings.get(parameter.name, (None, None))
        if on_change is not None:
            on_change(like(default, parameter.name, parameter.value))


class ComponentNode(UlnaNode):
    """A node that is one component."""

    def __init__(self, name: str, make: Callable[[Any], Component]) -> None:
        super().__init__(name)
        self._component = make(self)

    def run(self) -> None:
        """Run the component until a signal comes."""
        self._component.run()

    def close(self) -> None:
        """Close the component."""
        self._component.close()


def run_component(name: str, make: Callable[[Any], Component]) -> NoReturn:
    """Be the process of the node `name`, whose component `make` builds from the node."""
    run_node(lambda: ComponentNode(name, make))


def _note_signal(*_: object) -> None:
    global _signalled
    _signalled = True


def run_node(make: Callable[[], UlnaNode]) -> NoReturn:
    """The `main` of a node's process."""
    # rclpy's own handlers shut the context down first, and then an arm could not be parked.
    for number in ENDINGS:
        signal.signal(number, _note_signal)
    if LAUNCHER_PID in os.environ:
        end_with_parent(int(os.environ[LAUNCHER_PID]))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    code, node = 0, None
    try:
        node = make()
        try:
            node.refuse_unknown_parameters()
            node.run()
        finally:
            node.close()
        code = node.exit_code
    except UlnaError as error:
        print(f"error: {one_line(error)}", file=sys.stderr, flush=True)
        code = EXIT_REFUSED
    finally:
        _leave(node)
    sys.exit(code)


def _leave(node: UlnaNode | None) -> None:
    # Python drops its handlers as it exits, and a signal would then pass for a crash.
    for number in ENDINGS:
        signal.signal(number, signal.SIG_IGN)
    # Fast DDS 3.2 can spin for ever in here if a peer leaves at the same moment. No Python runs
    # then, so it is the kernel that must end the process.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(LEAVE_WITHIN)
    if node is not None:
        node.destroy_node()
    rclpy.try_shutdown()
