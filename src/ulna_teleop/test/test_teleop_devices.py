"""The whole job on each device, in a real browser. The simulation is stepped between inputs."""

import re

import numpy as np
import pytest

import ulna
from browser import open_page, require_chromium
from operators import GAMEPAD, Finger, MouseAndKeys, Thumbs
from processes import wait_for
from ulna_core.geometry import rotation_from_quaternion

PATIENCE = 240


class Job:
    """Steers by what it sees, and tries again, so a starved machine only makes it slower."""

    def __init__(self, robot, operator):
        self.robot, self.operator = robot, operator

    @property
    def cube(self):
        return np.array(next(box.position for box in self.robot.scene() if box.name == "cube"))

    def until(self, done, act, what):
        def attempt():
            if done():
                return True
            act()
            self.robot.sleep(0.19)
            return False

        wait_for(attempt, what, PATIENCE)

    def repeat(self, action, done):
        self.until(done, lambda: self.operator.do(action), action)

    def steer(self, tcp, within):
        def error():
            return np.subtract(tcp, self.robot.state().tcp)

        def shift():
            forward, left, up = np.clip(error(), -0.02, 0.02)
            self.operator.shift(-left, up, forward)

        self.until(lambda: np.linalg.norm(error()) < within, shift, f"the TCP at {tcp}")

    def point_down(self):
        def lift():
            return np.arcsin(rotation_from_quaternion(self.robot.state().tcp_quaternion)[0, 2])

        def tilt():
            self.operator.tilt(np.clip(-lift(), -0.3, 0.3))

        self.until(lambda: abs(lift()) < 0.06, tilt, "the fingers to point down")

    def pick(self):
        robot, (x, y, _) = self.robot, self.cube
        self.repeat("open", lambda: robot.state().q[-1] > 0.65)
        self.point_down()
        self.steer((x - 0.017, y, 0.05), 0.003)
        self.steer((x - 0.017, y, 0.01), 0.003)
        self.repeat("close", lambda: robot.state().reference[-1] < 0)
        self.steer((x - 0.017, y, 0.06), 0.005)


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("device", "size"), [(MouseAndKeys, (800, 600)), (Finger, (390, 740)), (Thumbs, (390, 740))]
)
def test_it_picks_the_cube_keeps_an_episode_stops_and_enables(device, size, tmp_path, capsys):
    require_chromium()
    with (
        ulna.simulate(scene="cube", teleop=True, teleop_port=0, record=tmp_path / "bag") as robot,
        open_page(*size, has_touch=device is Finger) as page,
    ):
        page.add_init_script(GAMEPAD)
        page.goto(re.search(r"http://\S+", capsys.readouterr().out)[0])
        page.fill("#task", "Lift the cube")
        page.keyboard.press("Enter")
        job = Job(robot, operator := device(page))
        start = job.cube

        job.repeat("episode", lambda: robot.episode().recording)
        job.pick()
        assert job.cube[2] > start[2] + 0.03
        page.get_by_text(operator.hint).first.wait_for(state="attached")
        page.screenshot(path=tmp_path / "recording.png")
        job.repeat("episode", lambda: robot.episode().kept == 1)
        assert robot.episode().task == "Lift the cube"
        page.get_by_text("1 kept").wait_for()

        job.repeat("stop", lambda: robot.status().phase == "stopped")
        stopped_at = robot.state().tcp
        operator.shift(0, 0.02, 0)
        operator.do("reset")
        page.get_by_text(re.compile("enable it first|Keep or discard")).wait_for()
        robot.sleep(0.3)
        assert robot.state().tcp == pytest.approx(stopped_at, abs=0.002)
        job.repeat("enable", lambda: robot.status().phase == "active")
        home = robot.description().home
        job.repeat("home", lambda: abs(robot.state().q[3] - home[3]) < 0.05)
        assert page.errors == []
