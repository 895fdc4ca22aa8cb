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
        table = job.cube[2]

        def says(pattern):
            return re.search(pattern, page.inner_text("#status"))

        job.repeat("episode", lambda: robot.episode().recording)
        job.until(lambda: job.cube[2] > table + 0.03, job.pick, "the cube to be lifted")
        page.screenshot(path=tmp_path / "recording.png")
        job.repeat("episode", lambda: robot.episode().kept and not robot.episode().recording)
        assert robot.episode().task == "Lift the cube"
        job.until(lambda: says(r"[1-9] kept"), lambda: None, "the count")

        job.repeat("stop", lambda: robot.status().phase == "stopped")
        job.until(lambda: says(operator.hint), lambda: None, "advice in the device's words")
        robot.sleep(0.5)
        stopped_at = robot.state().tcp
        operator.shift(0, 0.02, 0)
        job.repeat("reset", lambda: says("enable it first|Keep or discard"))
        assert robot.state().tcp == pytest.approx(stopped_at, abs=0.002)
        job.repeat("enable", lambda: robot.status().phase == "active")
        home = robot.description().home
        job.repeat("home", lambda: abs(robot.state().q[3] - home[3]) < 0.05)
        assert page.errors == []
