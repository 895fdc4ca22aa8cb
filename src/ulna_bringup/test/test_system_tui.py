"""The terminal UI, driven by key presses against `ulna sim`."""

import asyncio
import time

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("textual")

from textual.events import Key

from processes import TIMEOUT
from ulna_client import Robot
from ulna_client.tui.app import Console

NAMES = {"+": "plus", "-": "minus", " ": "space"}


def screen(app):
    strips = app.screen._compositor.render_strips()
    return "\n".join(strip.text for strip in strips)


async def drive(robot, launch):
    app = Console(robot)

    async def until(condition):
        try:
            async with asyncio.timeout(TIMEOUT):
                while not condition():
                    await asyncio.sleep(0.02)
        except TimeoutError:
            pytest.fail(f"it never happened; the screen is:\n{screen(app)}")

    async def press(*keys):
        """Not the pilot's own, which waits for the process to be idle: the client never is."""
        for key in keys:
            app.post_message(Key(NAMES.get(key, key), key if len(key) == 1 else None))
            await pilot.pause(0)

    async def shown(*texts):
        await until(lambda: all(text in screen(app) for text in texts))

    async def jog(key, again_after="not jogging"):
        """A key that is pressed while the manager stalls is turned down, or goes unanswered."""
        async with asyncio.timeout(TIMEOUT):
            while True:
                pressed_at = time.monotonic()
                await press(key)
                await until(lambda since=pressed_at: app._reply[0] >= since)
                if not app._reply[1].plain.startswith(again_after):
                    return

    async with app.run_test(size=(80, 24)) as pilot:
        await shown("STREAMING", "t = ", "shoulder_pan", "gripper", "TCP error", "jog", "quit")
        await jog("+", again_after=("not jogging", "no answer"))
        await shown("does not take joint targets")

        start = robot.state()
        await press("2", "j", "j")
        await jog("+")
        await until(lambda: robot.state().tcp[2] == pytest.approx(start.tcp[2] + 0.002, abs=2e-4))
        await shown("▸ z")

        await press("4", "k", "k")
        await until(lambda: robot.state().mode == "joint_pd_compensated")
        await jog("-")
        await until(lambda: robot.state().q[4] == pytest.approx(start.q[4] - 0.01, abs=1e-3))
        await shown("▸ wrist_roll", "largest joint error")
        for key, mode in (("1", "gravity_comp"), ("3", "task_pd_raw"), ("5", "joint_pd_raw")):
            await press(key)
            await until(lambda mode=mode: robot.state().mode == mode)

        await press("space")
        await shown("STOPPED", "press e")
        await press("e", "r", "tab", "tab")
        await shown("ACTIVE", "natural frequency")
        await until(lambda: robot.status().values["resets"] == "1")

        await shown("record")
        await press("t")
        await shown("set the task")  # a key goes to whatever has the focus when it is pressed
        await press(*"hq 1", "enter")
        await shown("the next episode's task: hq 1")
        await press("s")
        await shown("recording episode 1", "task: hq 1")
        await press("c")
        await shown("not recording, 1 kept")
        await press("s")
        await shown("recording episode 2")
        await press("x")
        await shown("not recording, 1 kept")
        assert robot.state().mode == "joint_pd_raw"

        await asyncio.to_thread(launch.stop)
        await press("tab", "+")
        await shown("DISCONNECTED", "no fresh state", "not jogging")
        assert "shoulder_pan" not in screen(app)
        await press("q")
    assert app.return_code == 0


def test_the_keys(ros, tmp_path):
    launch = ros.launch("sim", record=tmp_path / "bags")
    with Robot(f"ws://127.0.0.1:{launch.given['port']}", timeout=TIMEOUT) as robot:
        asyncio.run(drive(robot, launch))
