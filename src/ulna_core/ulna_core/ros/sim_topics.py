"""`/clock` and the `sim/*` interface, in whichever node holds a simulator."""

import time
from collections.abc import Callable, Sequence

from geometry_msgs.msg import WrenchStamped
from rosgraph_msgs.msg import Clock as ClockMessage
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from ulna_client import Answer, Command
from ulna_client.clock import Clock
from ulna_core.answers import require
from ulna_core.errors import CommandRefused
from ulna_core.ros import messages, qos
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.node import UlnaNode
from ulna_core.scene import SceneBox
from ulna_core.simulation import SCENE_PERIOD, Simulation, as_boxes


class SceneTopic:
    """Publishes `sim/scene_state`. An empty scene goes out once."""

    def __init__(self, node: UlnaNode, base: str, scene: Callable[[], Sequence[SceneBox]]) -> None:
        self._publisher = node.create_publisher(MarkerArray, "sim/scene_state", qos.LATCHED)
        self._frame, self._scene = node.frame_prefix + base, scene
        self._sent_at, self._empty = -SCENE_PERIOD, False

    def publish(self, stamp: Callable[[], int]) -> None:
        """Publish the scene, if it is due. `stamp` gives the present in ns."""
        now = time.monotonic()
        if not self._empty and now - self._sent_at >= SCENE_PERIOD - 1e-3:
            boxes = as_boxes(self._scene())
            self._publisher.publish(messages.markers(messages.stamp(stamp()), self._frame, boxes))
            self._sent_at, self._empty = now, not boxes


class _FollowedClock(Clock):
    def __init__(self, node: UlnaNode) -> None:
        self._node = node

    def now(self) -> float:
        return self._node.stamp() / 1e9


class SimTopics:
    """Turns the services and `sim/wrench` into commands for `execute`."""

    def __init__(
        self,
        node: UlnaNode,
        inbox: CommandInbox,
        simulation: Simulation,
        execute: Callable[[Command], Answer],
    ) -> None:
        self._node, self._simulation, self._execute = node, simulation, execute
        (simulator,) = simulation.simulators
        sim_time = bool(node.get_parameter("use_sim_time").value)
        owns_clock = node.setting("owns_clock", True, "with use_sim_time, publish /clock")
        self._clock = None
        if sim_time and owns_clock:
            self._clock = node.create_publisher(ClockMessage, "/clock", qos.STREAM)
        elif sim_time:
            simulation.clock = _FollowedClock(node)
        self._set_speed(node.setting("speed", 1.0, "simulated seconds per second", self._set_speed))
        seed = node.setting("seed", -1, "draws the scene's start at each reset", self._set_seed)
        if seed >= 0:
            require(execute(Command("reset", seed=seed)))

        self._scene = SceneTopic(node, simulator.robot.base, simulator.scene)
        for op in ("reset", "step"):
            inbox.trigger(f"sim/{op}", Command(op))
        node.create_service(SetBool, "sim/pause", self._pause)
        inbox.subscribe(WrenchStamped, "sim/wrench", self._push)

    def publish(self) -> None:
        """Publish the clock and the scene, after the simulation has advanced."""
        if self._clock is not None:
            self._clock.publish(ClockMessage(clock=messages.stamp(self.stamp())))
        self._scene.publish(self.stamp)

    def stamp(self) -> int:
        """Return the time of the present state, in ns."""
        simulation = self._simulation
        if self._clock is not None:  # its owner does not wait to hear its own message
            return simulation.elapsed
        # The lesser of two, since the process may be preempted between the two clocks.
        offset = min(-round(simulation.clock.now() * 1e9) + self._node.stamp() for _ in range(2))
        return round(simulation.advanced_to * 1e9) + offset

    def _set_speed(self, speed: float) -> None:
        if speed != 1.0 and self._clock is None:
            raise CommandRefused(
                "another speed needs use_sim_time:=true, on the robot that owns /clock"
            )
        self._simulation.pacer.set_speed(speed)

    def _set_seed(self, seed: int) -> None:
        if seed < 0:
            raise CommandRefused(f"seed must be a whole number from 0, not {seed}")
        self._simulation.simulators[0].seed(seed)

    def _pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        answer = self._execute(Command("pause", paused=request.data))
        response.success, response.message = answer.carried_out, answer.reason
        return response

    def _push(self, message: WrenchStamped) -> Command:
        force, torque = map(messages.numbers, (message.wrench.force, message.wrench.torque))
        link = message.header.frame_id.removeprefix(self._node.frame_prefix)
        return Command("push", link=link, force=force, torque=torque)
