"""The `controller_manager` node: one thread that runs a `Runtime` and all of its topics."""

import math
import time
from functools import partial

from ulna_client import Answer, Command
from ulna_control.parameters import build_manager, declare_controls
from ulna_control.ros.command_topics import subscribe_targets
from ulna_control.ros.ecosystem import serve_ecosystem
from ulna_control.ros.state_topics import StateTopics, StatusTopics
from ulna_control.runtime import Runtime
from ulna_core import ConfigError
from ulna_core.answers import require
from ulna_core.process import EXIT_NOT_PARKED, still_at_work
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.node import UlnaNode, run_node
from ulna_core.ros.sim_topics import SimTopics

TIMER_PERIOD = 0.25
"""Seconds between looks at the node's timers."""


class ControllerManagerNode(UlnaNode):
    """Turns messages into commands for the runtime, and its state into messages."""

    def __init__(self) -> None:
        super().__init__("controller_manager")
        self._claim = self.claim_role("manager")
        if self._claim is None:
            raise ConfigError(
                f"a robot is already running in the namespace {self.get_namespace()}; "
                "stop it, or give this one another namespace:= or ROS_DOMAIN_ID"
            )
        manager = build_manager(self, self.clock, node=self)
        self._runtime = runtime = Runtime([manager])
        self._status_topics = StatusTopics(self)
        declare_controls(self, manager, self._serve)
        self._enable = self.setting("enable", False, "power the robot at start")

        self._inbox = CommandInbox(self, runtime.execute, partial(setattr, manager, "last_refusal"))
        self._inbox.before_response = lambda: self._status_topics.publish(runtime.status())
        subscribe_targets(self._inbox, self, manager)
        for op in ("home", "hold", "stop", "enable", "disable"):
            self._inbox.trigger(op, Command(op))
        self._after_state = serve_ecosystem(self, runtime, self._serve)
        simulation = runtime.simulation
        self._sim = simulation and SimTopics(self, self._inbox, simulation, self._serve)
        self._state_topics = StateTopics(self, manager)
        self._spun_at = -math.inf

    def run(self) -> None:
        """Run the control loop until a signal comes."""
        if self._enable:
            require(self._runtime.execute(Command("enable")))
        self.announce_ready()
        while self.running:
            self._cycle()

    def close(self) -> None:
        """Park a real arm before releasing it. If it cannot be parked, leave it holding."""
        try:
            self._runtime.shut_down()
            while self._runtime.parking:
                still_at_work()
                self._cycle()
            self._status_topics.publish(self._runtime.status())
        finally:
            if warning := self._runtime.close():
                self.get_logger().warning(warning)
            if self._runtime.failed_to_park:
                self.exit_code = EXIT_NOT_PARKED

    def _cycle(self) -> None:
        runtime = self._runtime
        if runtime.cycle(make_up=True):
            if self._sim:
                self._sim.publish()
            state = runtime.state((self._sim or self).stamp())
            self._status_topics.publish(state.status if state else runtime.status())
            if state:
                self._state_topics.publish(state)
            for callback in self._after_state:
                callback(state)
        # A turn of rclpy's executor costs more than a whole cycle, so only actions get one in each.
        if self._after_state or time.monotonic() > self._spun_at + TIMER_PERIOD:
            self._spun_at = time.monotonic()
            self.spin_once(0.0)
        self._inbox.serve_until(runtime.deadline, runtime.catch_up)

    def _serve(self, command: Command) -> Answer:
        """Carry out a parameter change, after the commands that came before it."""
        self._inbox.deliver()
        answer = self._runtime.execute(command)
        self._status_topics.publish(self._runtime.status())
        return answer


def main() -> None:
    """Run the node."""
    run_node(ControllerManagerNode)


if __name__ == "__main__":
    main()
