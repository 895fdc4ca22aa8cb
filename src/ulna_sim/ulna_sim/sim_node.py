"""The simulation as a node of its own, joined to the controller manager by two topics."""

import math
import time

from sensor_msgs.msg import JointState

from ulna_client import Answer, Command
from ulna_core import CommandRefused, Simulator, load_robot
from ulna_core.answers import answer
from ulna_core.loading import build, load_class
from ulna_core.ros import messages, plant_topics, qos
from ulna_core.ros.commands import CommandInbox
from ulna_core.ros.inbox import Inbox
from ulna_core.ros.node import UlnaNode, run_node
from ulna_core.ros.sensor_topics import SensorTopics
from ulna_core.ros.sim_topics import SimTopics
from ulna_core.simulation import Simulation

FRAME = 0.004
COMMAND_LIFE = 0.03
"""Simulated seconds for which an effort acts. After that the plant holds by itself."""


class SimNode(UlnaNode):
    """Steps a simulator, with the commands of `plant_topics`."""

    def __init__(self) -> None:
        super().__init__("sim")
        self._robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        spec = self.setting("hardware_class", self._robot.simulator, "module:Class")
        self._sim: Simulator = build(
            load_class(spec, Simulator), self._robot, self.options("hardware")
        )
        self._sim.configure()
        self._sim.activate()
        self._effort_life, self._released = 0, False
        self._states = self.create_publisher(JointState, plant_topics.STATES, qos.STREAM)
        self._sensors, self._sensed_at = SensorTopics(self), -math.inf
        self._simulation = Simulation([self._sim], self._step, self.clock)
        self._inbox, self._commands = Inbox(self), CommandInbox(self, self._execute)
        self._inbox.subscribe(JointState, plant_topics.COMMANDS, self._take, qos.NEWEST)
        self._topics = SimTopics(self, self._commands, self._simulation, self._execute)

    def run(self) -> None:
        """Simulate until the node is ended."""
        self.announce_ready()
        while self.running:
            deadline = time.monotonic() + FRAME
            self._inbox.deliver()
            self._commands.deliver()
            self._simulation.advance()
            self._topics.publish()
            self._publish()
            self.spin_until(deadline)

    def _execute(self, command: Command) -> Answer:
        return answer(command, self._simulation.carry_out)

    def _step(self, steps: int) -> None:
        for _ in range(steps):
            self._sim.step()
            self._effort_life -= 1
            if self._effort_life == 0:
                self._sim.activate()

    def _take(self, message: JointState) -> None:
        """A message without joints releases the plant, and the next command powers it again."""
        if not message.name:
            self._effort_life, self._released = 0, True
            self._sim.deactivate()
            return
        interface = self._sim.command_interface
        try:
            values = self._robot.match_all(message.name, getattr(message, interface))
        except CommandRefused as refusal:
            self.get_logger().warning(f"{interface} refused: {refusal}", throttle_duration_sec=1)
            return
        if self._released:
            self._released = False
            self._sim.activate()
        self._sim.write(values)
        if interface == "effort":
            self._effort_life = round(COMMAND_LIFE / self._sim.period)

    def _publish(self) -> None:
        state = self._sim.read()
        message = messages.joint_state(
            messages.stamp(self._topics.stamp()),
            self._robot.names,
            position=state.position,
            velocity=state.velocity,
            effort=state.effort,
        )
        tag = plant_topics.SimTag(state.time, state.resets, self._sim.command_interface)
        message.header.frame_id = str(tag)
        self._states.publish(message)
        if state.time > self._sensed_at:
            self._sensed_at = state.time
            self._sensors.publish(message.header.stamp, state.sensors)


def main() -> None:
    """Run the node."""
    run_node(SimNode)


if __name__ == "__main__":
    main()
