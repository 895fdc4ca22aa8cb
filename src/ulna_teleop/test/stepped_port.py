"""A port straight into a `SteppedRobot`'s runtime, whose state a test can age."""

import time
from dataclasses import replace

from ulna_client import Answer, Command
from ulna_client.port import CameraFrames, RobotPort, RobotView, answered
from ulna_core.answers import require


class SteppedPort(RobotPort):
    def __init__(self, sim, namespace):
        self.sim, self.namespace = sim, namespace
        self.view, self.cameras = RobotView(), CameraFrames()
        self.view.description = sim.runtime.description(0, namespace, meshes=False)
        self.calls, self.age = [], 0.0
        self.poll()

    def poll(self, *, everything=False):
        state = self.sim.runtime.state(0)
        if self.age:
            state = replace(state, sampled_at=time.monotonic() - self.age)
        self.view.state, self.view.status = state, state.status
        return [state]

    def override(self, owner, names, positions, *, logged=True):
        command = Command("override", owner=owner, names=names, positions=positions)
        require(self.sim.runtime.execute(command))  # the guard may clamp it

    def send(self, command):
        self.calls.append(command.op)
        return answered(Answer("refused", "nobody serves it"))
