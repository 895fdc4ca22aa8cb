"""The base of every Ulna node: parameters, services, start-up and shutdown."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ulna_core.errors import CommandRefused, ConfigError, UlnaError, one_line, unknown
from ulna_core.fields import to_number
from ulna_core.process import ENDINGS, EXIT_REFUSED, LAUNCHER_PID, claim, end_with_parent
from ulna_core.ros import qos

T = TypeVar("T", bool, int, float, str)
_KINDS = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}
LEAVE_WITHIN = 5
"""Seconds that a closed node is given to leave DDS and exit."""
_signalled = False


class UlnaNode(Node):
    """A node that `run_node` builds, runs until a signal comes, and closes."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        """For timers that must run on while simulated time is paused."""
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
    def frame_prefix(self) -> str:
        """What goes before each link's name in TF: `left/` in the namespace `left`."""
        return f"{self.get_namespace().strip('/')}/".lstrip("/")

    def setting(
        self,
        name: str,
        default: T,
        description: str,
        on_change: Callable[[T], object] | None = None,
    ) -> T:
        """Declare a parameter of the default's type, and return its value.

        With `on_change` it can be set while running, and `on_change` may raise `UlnaError` to
        refuse. A float parameter takes `50` as well as `50.0`.
        """
        descriptor = ParameterDescriptor(
            description=description, read_only=on_change is None, dynamic_typing=True
        )
        value = self.declare_parameter(name, default, descriptor).value
        self._settings[name] = (default, on_change)
        return _like(default, name, value)

    def options(self, prefix: str) -> dict[str, Any]:
        """Declare the parameters that were given as `prefix.key`, and return them by key."""
        return {
            name.removeprefix(f"{prefix}."): self.setting(name, given.value, f"{prefix} option")
            for name, given in self._parameter_overrides.items()
            if name.startswith(f"{prefix}.")
        }

    def trigger(self, name: str, action: Callable[[], str | None]) -> None:
        """Serve a Trigger. The answer carries what `action` returns, or the `UlnaError` raised."""

        def serve(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action() or "", True
            except UlnaError as error:
                response.message = one_line(error)
            return response

        self.create_service(Trigger, name, serve)

    def claim_role(self, role: str) -> socket.socket | None:
        """Be this machine's only `role` in this domain and namespace. None if there is another."""
        return claim(f"{os.environ.get('ROS_DOMAIN_ID') or 0} {self.get_namespace()} {role}")

    def announce_ready(self, note: str = "") -> None:
        """Tell the launcher that this node is at work. It shows `note`, such as a link."""
        self._ready.publish(String(data=f"{launch_id()} {note}"))

    def spin_once(self, timeout: float) -> None:
        self._spinner.spin_once(timeout)

    def spin_until(self, deadline: float) -> None:
        """Run callbacks until a time on the monotonic clock; at least one, if any is waiting."""
        self.spin_once(max(deadline - time.monotonic(), 0.0))
        while (remaining := deadline - time.monotonic()) > 1e-4:
            self.spin_once(remaining)

    def run(self) -> None:
        while self.running:
            self.spin_once(0.1)

    def close(self) -> None:
        """Stop threads and release devices. Publishing still works here."""

    def refuse_unknown_parameters(self) -> None:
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
            on_change(_like(default, parameter.name, parameter.value))


def launch_id() -> str:
    """What the nodes of one launch have in common."""
    return os.environ.get(LAUNCHER_PID, "0")


def _like(default: Any, name: str, value: Any) -> Any:
    kind, number = type(default), to_number(value)
    if kind in (int, float) and number is not None and kind(number) == number:
        return kind(number)
    if type(value) is kind and kind is not float:
        return value
    raise CommandRefused(f"{name} must be {_KINDS.get(kind, kind.__name__)}, not {value!r}")


def _note_signal(*_: object) -> None:
    global _signalled
    _signalled = True


def run_node(make: Callable[[], UlnaNode]) -> NoReturn:
    """The `main` of a node's process."""
    # rclpy's own handlers shut the context down first, and then an arm could not be parked.
    for number in ENDINGS:
        signal.signal(number, _note_signal)
    if LAUNCHER_PID in os.environ:
        end_with_parent(int(launch_id()))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    code, node = 0, None
    try:
        node = make()
        try:
            node.refuse_unknown_parameters()
            node.run()
        finally:
            node.close()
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
