"""A user's controller: its parameters, and its file being saved while it runs."""

import pytest

from processes import wait_for
from ulna_client import Command
from ulna_control import user_code
from ulna_control.manager import Manager
from ulna_control.runtime import Runtime
from ulna_core import Controller, load_robot
from ulna_core.loading import load_class
from ulna_sim.simulator import MujocoSimulator

SOURCE = """from ulna_core import Controller, JointCommand, Parameter
class Lean(Controller):
    angle = Parameter(0.1, -1, 1, "rad")
    def update(self, state, reference, dt):
        goal = self.robot.home.copy()
        goal[0] = +self.angle
        return JointCommand(effort=30 * (goal - state.position) - state.velocity)
"""


class Classroom:
    """A runtime on wall time, as only that watches the file, ticked as fast as the test can."""

    def __init__(self, file):
        self.file, self.said = file, []
        file.write_text(SOURCE)
        hardware, lean = (
            MujocoSimulator(load_robot("so101")),
            load_class(f"{file}:Lean", Controller),
        )
        self.manager = Manager(hardware, lean, controller_budget=10)
        self.manager.user_code.say = self.said.append
        self.manager.enable()
        self.runtime = Runtime([self.manager])

    def settled(self):
        for _ in range(600):
            self.runtime.tick()
        return pytest.approx(self.manager.state.position[0], abs=0.01)

    def save(self, text):
        self.said.clear()
        self.file.write_text(text)
        wait_for(lambda: self.runtime.tick() or self.said, "the file to be noticed")

    def set(self, name, value):
        return self.runtime.execute(Command("parameter", name=name, value=value))


@pytest.fixture
def room(tmp_path, monkeypatch):
    monkeypatch.setattr(user_code, "WATCH_PERIOD", 0)
    return Classroom(tmp_path / "lean.py")


def test_a_parameter_acts_at_once_and_gains_that_would_do_nothing_are_refused(room):
    assert room.settled() == 0.1
    assert room.set("angle", 0.3).result == "accepted" and room.settled() == 0.3
    assert "from -1 to 1" in room.set("angle", 2).reason
    assert "angle" in room.set("angel", 0).reason
    assert room.runtime.status().parameters == (("angle", 0.3, 0.1, -1, 1, "rad"),)
    gains = room.runtime.execute(Command("gains", natural_frequency=20))
    assert gains.result == "refused" and "(angle)" in gains.reason


def test_saving_reloads_it_and_each_mistake_is_told_with_its_line(room):
    room.set("angle", 0.3)
    room.save(SOURCE.replace("+self", "-self"))
    assert room.settled() == -0.3

    room.save(SOURCE.replace("+self.angle", "= 1"))
    assert "SyntaxError" in room.said[0] and "(lean.py:6)" in room.said[0]
    assert room.runtime.status().controller_error == room.said[0] and room.settled() == -0.3

    room.save(SOURCE.replace("home", "hmoe"))
    assert room.settled() == -0.3 and room.manager.motion.source == "hold"
    assert "(lean.py:5)" in room.said[-1] == room.runtime.status().controller_error

    room.save(SOURCE.replace("0.1", "0.2"))
    assert room.settled() == 0.2 and room.runtime.status().controller_error == ""


@pytest.mark.parametrize("op", ["stop", "hold"])
def test_saving_does_not_move_an_arm_that_was_told_to_stay(room, op):
    room.settled()
    room.runtime.execute(Command(op))
    room.save(SOURCE.replace("+self", "-self"))
    assert room.settled() == 0.1
    room.runtime.execute(Command("enable"))
    assert room.settled() == -0.1
