"""A simulator's clock and its `sim/*` interface, in whichever node holds the simulator."""

import time
from collections.abc import Callable

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import WrenchStamped
from rosgraph_msgs.msg import Clock
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from ulna_core.errors import CommandRefused
from ulna_core.hardware import Simulator
from ulna_core.pacer import Pacer
from ulna_core.ros import messages, qos
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.node import UlnaNode

PUSH_DURATION = 0.2
"""Simulated seconds for which one `sim/wrench` message acts."""
MAX_PUSH = 1000.0
"""N or N m. Far more would make the integration diverge."""
SCENE_PERIOD = 1 / 30
MAX_BATCH = 0.05
"""Seconds of computing after which a batch is cut short, so that the node stays responsive."""


class SimRunner:
    """Calls `tick`, which must step the simulator once, as often as the clock asks.

    `on_reset` is called after a reset, which may come while no tick is due.
    """

    def __init__(
        self,
        node: UlnaNode,
        commands: CommandInbox,
        simulator: Simulator,
        tick: Callable[[], None],
        on_reset: Callable[[], None] | None = None,
    ) -> None:
        self._node, self._simulator, self._tick = node, simulator, tick
        self._commands, self._on_reset = commands, on_reset
        self._sim_time = bool(node.get_parameter("use_sim_time").value)
        owns_clock = node.setting("owns_clock", True, "with use_sim_time, publish /clock")
        self._clock = None
        if self._sim_time and owns_clock:
            self._clock = node.create_publisher(Clock, "/clock", qos.STREAM)
        self.pacer = Pacer(simulator.period)
        speed = node.setting("speed", 1.0, "simulated seconds per second", self._set_speed)
        self._set_speed(speed)
        self._steps = 0
        self._scene = node.create_publisher(MarkerArray, "sim/scene_state", qos.LATCHED)
        self._scene_sent = -SCENE_PERIOD
        self._has_scene = True
        node.trigger("sim/reset", self._reset)
        node.trigger("sim/step", self._step)
        node.create_service(SetBool, "sim/pause", self._pause)
        commands.subscribe(WrenchStamped, "sim/wrench", self._push)

    def advance(self) -> None:
        started = time.monotonic()
        follows_clock = self._sim_time and self._clock is None
        now = self._node.get_clock().now().nanoseconds / 1e9 if follows_clock else started
        for _ in range(self.pacer.due(now)):
            self._tick()
            self._steps += 1
            if time.monotonic() - started > MAX_BATCH:
                break
        if self._clock is not None:
            self._clock.publish(Clock(clock=self.stamp()))
        if self._has_scene and started - self._scene_sent >= SCENE_PERIOD - 1e-3:
            self._scene_sent = started
            boxes = self._simulator.scene()
            frame = self._node.frame_prefix + self._simulator.robot.base
            self._scene.publish(messages.scene_markers(self.stamp(), frame, boxes))
            self._has_scene = bool(boxes)

    def stamp(self) -> Time:
        """Now. The owner of /clock does not wait to hear its own message."""
        if self._clock is None:
            return self._node.get_clock().now().to_msg()
        return messages.stamp(self._steps * round(self._simulator.period * 1e9))

    def _set_speed(self, speed: float) -> None:
        if speed != 1.0 and self._clock is None:
            raise CommandRefused(
                "another speed needs use_sim_time:=true, on the robot that owns /clock"
            )
        self.pacer.set_speed(speed)

    def _reset(self) -> str:
        self._commands.deliver()  # a target that was sent before the reset must not outlive it
        self._simulator.reset()
        if self._on_reset:
            self._on_reset()
        return "reset"

    def _step(self) -> str:
        self.pacer.step_once()
        self.advance()
        return f"advanced {self._simulator.period * 1e3:g} ms"

    def _pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.pacer.paused = request.data
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _push(self, message: WrenchStamped) -> None:
        force, torque = messages.xyz(message.wrench.force), messages.xyz(message.wrench.torque)
        link = message.header.frame_id.removeprefix(self._node.frame_prefix)
        if not (np.abs((force, torque)) <= MAX_PUSH).all():
            raise CommandRefused(f"a push must be finite and at most {MAX_PUSH:g} N or N m")
        self._simulator.push(link, force, torque, PUSH_DURATION)
