"""Teleoperation joined straight to a `SteppedRobot`'s manager."""

from ulna_control.status import status_values
from ulna_teleop.port import OWNER, RobotView


class SteppedPort:
    def __init__(self, sim, name):
        self.sim, self.name = sim, name
        self.calls, self.episode, self.age = [], {}, 0.0

    def read(self):
        manager, state = self.sim.manager, self.sim.state
        arrays = (state.position, state.velocity, state.effort, manager.drive.limiter.reference)
        lists = [[] if array is None else array.tolist() for array in arrays]
        base = manager.robot.summary()["base_quaternion"]
        return RobotView(*lists, self.age, status_values(manager), self.episode, base)

    def override(self, names, positions):
        assert self.sim.commands.override(OWNER, names, positions) == ""

    def call(self, service, on_answer):
        self.calls.append(service)
        on_answer(False, "nobody serves it")
