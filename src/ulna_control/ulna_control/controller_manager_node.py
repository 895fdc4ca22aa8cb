"""The `controller_manager` node: one thread that runs the control loop and all of its topics."""

import importlib.util
import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ulna_control.commands import Commands
from ulna_control.manager import Manager
from ulna_control.ros.command_topics import subscribe_commands
from ulna_control.ros.state_topics import StateTopics
from ulna_control.ros.status_topics import StatusTopics
from ulna_core import ConfigError, Controller, Hardware, Simulator, UlnaError, load_robot
from ulna_core.loading import build, load_class
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.node import UlnaNode, run_node
from ulna_core.ros.sim_runner import SimRunner

STATE_RATE = 120.0
"""Hz. A simulator's ticks are run in batches at this rate; hardware gets the nearest it can."""


class ControllerManagerNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("controller_manager")
        self._claim = self.claim_role("manager")
        if self._claim is None:
            raise ConfigError(
                f"a robot is already running in the namespace {self.get_namespace()}; "
                "stop it, or give this one another namespace:= or ROS_DOMAIN_ID"
            )
        self._manager = manager = self._make_manager()
        self._declare_controls()
        self._enable = self.setting("enable", False, "power the robot at start")
        self._inbox = CommandInbox(self, self._note_refusal)
        commands = Commands(manager)
        subscribe_commands(self._inbox, commands, self.frame_prefix)
        for name in ("home", "hold", "stop", "enable", "disable"):
            self.trigger(name, partial(self._serve, name, getattr(manager, name)))
        self._each_frame: list[Callable[[], None]] = []
        if importlib.util.find_spec("control_msgs"):
            from ulna_control.ros.trajectory_action import TrajectoryAction

            self._each_frame.append(TrajectoryAction(self, manager, commands).next_frame)

        hardware, self._sim = manager.hardware, None
        if isinstance(hardware, Simulator):
            self._sim = SimRunner(self, self._inbox, hardware, manager.tick, manager.sense)
            self._period, self._cycles_a_frame = 1 / STATE_RATE, 1
        else:
            self._period = hardware.period
            self._cycles_a_frame = max(round(1 / (STATE_RATE * hardware.period)), 1)
        self._state_topics = StateTopics(self, manager)
        self._status = StatusTopics(self, manager, 1 / (self._period * self._cycles_a_frame))
        self._cycles, self._deadline = 0, -math.inf

    def run(self) -> None:
        if self._enable:
            self._manager.enable()
        self.announce_ready()
        while self.running:
            self._cycle()

    def close(self) -> None:
        """Park a real arm before releasing it. If it cannot be parked, leave it holding."""
        manager = self._manager
        try:
            if not manager.hardware.simulated:
                manager.shut_down()
                while manager.parking:
                    self._cycle()
                if manager.powered:
                    self.get_logger().warning(
                        "the arm was not parked, and is still powered: "
                        "support it, then switch it off"
                    )
                self._status.publish()
        finally:
            manager.hardware.cleanup()

    def _cycle(self) -> None:
        # After a stall the beat starts afresh: catching up would crowd the bus.
        self._deadline = max(self._deadline, time.monotonic() - self._period / 2) + self._period
        self._inbox.deliver()
        if self._sim:
            self._sim.advance()
        else:
            self._manager.tick()
        self._cycles += 1
        if self._cycles % self._cycles_a_frame == 0:
            self._status.publish()
            now = self._sim.stamp() if self._sim else self.get_clock().now().to_msg()
            self._state_topics.publish(now)
            for callback in self._each_frame:
                callback()
        self.spin_until(self._deadline)

    def _make_manager(self) -> Manager:
        robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        spec = self.setting("hardware_class", robot.simulator, "module:Class")
        custom = self.setting("controller", "", "file.py:Class, run as the mode `custom`")
        budget = self.setting("controller_budget", 0.0, "seconds an update may take; 0: a period")
        floats = self.setting("allow_gravity_comp", False, "offer gravity_comp on real hardware")
        controller = load_class(custom, Controller) if custom else None
        hardware = build(load_class(spec, Hardware), robot, self.options("hardware"), node=self)
        hardware.configure()
        return Manager(hardware, controller, controller_budget=budget, allow_gravity_comp=floats)

    def _declare_controls(self) -> None:
        manager, drive = self._manager, self._manager.drive

        def set_mode(name: str) -> None:
            self._serve("mode", partial(manager.set_mode, name))

        def set_gain(key: str, value: float) -> None:
            self._serve(key, lambda: drive.set_gains(replace(drive.gains, **{key: value})))

        manager.set_mode(self.setting("mode", manager.mode.name, "the control mode", set_mode))
        gains = {
            key: self.setting(key, getattr(drive.gains, key), text, partial(set_gain, key))
            for key, text in (("natural_frequency", "wn, rad/s"), ("damping_ratio", "zeta"))
        }
        drive.set_gains(replace(drive.gains, **gains))

    def _serve(self, name: str, action: Callable[[], str | None]) -> str | None:
        """Carry out a service or a parameter change, after the targets that came before it."""
        self._inbox.deliver()
        try:
            return action()
        except UlnaError as error:
            self._note_refusal(f"{name}: {error}")
            raise
        finally:
            self._status.publish()

    def _note_refusal(self, text: str) -> None:
        self._manager.last_refusal = text


def main() -> None:
    run_node(ControllerManagerNode)


if __name__ == "__main__":
    main()
