"""`ulna show`: a bag in the browser viewer."""

import argparse
import sys
import time
import webbrowser
from contextlib import closing
from pathlib import Path
from typing import Any

from ulna_client import Robot
from ulna_client.options import sigterm_as_interrupt
from ulna_client.policy.cli import within
from ulna_core import UlnaError, load_robot

_REST = 1.0
"""Seconds for which the last moment stays, before it plays again."""


class _PlayerControls:
    """A slider for the time and a box to pause, on the viewer's panel."""

    def __init__(self, gui: Any, duration: float, speed: float) -> None:
        self._duration, self._speed, self._seconds = duration, speed, 0.0
        with gui.add_folder("Recording", order=-1):
            self._slider = gui.add_slider("Time, s", 0.0, max(round(duration, 2), 0.01), 0.01, 0.0)
            self._playing = gui.add_checkbox("Play", True)
        self._slider.on_update(self._dragged)

    def advance(self, elapsed: float) -> float:
        """Return the moment to show, `elapsed` seconds after the last."""
        if self._playing.value:
            self._seconds = (self._seconds + elapsed * self._speed) % (self._duration + _REST)
            self._slider.value = round(min(self._seconds, self._duration), 2)
        return min(self._seconds, self._duration)

    async def _dragged(self, event: Any) -> None:
        """viser awaits this at once. A plain function waits for a thread, and `advance` may not."""
        if event.client is not None:  # and not by `advance`
            was_playing, self._playing.value = self._playing.value, False
            self._seconds = event.target.value
            if was_playing:  # a time that was on its way to the page has moved the slider since
                self._slider.value = -1.0  # viser sends only what differs
                self._slider.value = self._seconds


def show(argv: list[str]) -> int:
    """Run `ulna show`, until Ctrl-C."""
    parser = argparse.ArgumentParser(
        prog="ulna show", description="Play a bag in this machine's browser, until Ctrl-C."
    )
    add = parser.add_argument
    add("bag", type=Path, metavar="DIR", help="a bag's folder, or an .mcap or .db3 file")
    add("--episode", type=int, help="one episode, by its number")
    add("--speed", type=within(0.05, 20), default=1.0, help="0.05 to 20 (default: 1)")
    add("--robot", help="a robot's name or file, if the bag does not describe its own")
    add("--namespace", help="which robot, if the bag holds several")
    add("--salvage", action="store_true", help="read a truncated bag as far as it goes")
    add("--port", type=int, default=8080, help="the page's; 0 takes a free one")
    add("--open", action="store_true", help="open the page in the browser")
    given = parser.parse_args(argv)
    if not 0 <= given.port <= 65535:
        raise UlnaError(f"--port must be from 0 to 65535, not {given.port}")

    from ulna_data.bag.storage import ALWAYS
    from ulna_data.playback import BagTransport
    from ulna_data.run import Run
    from ulna_viz.viewer.viewer import RATE, Viewer

    run = Run(given.bag, given.namespace, salvage=given.salvage)
    for note in run.notes:
        print(f"warning: {given.bag}: {note}", file=sys.stderr)
    window = ALWAYS if given.episode is None else run.episode(given.episode).window
    bag = BagTransport(run, window, load_robot(given.robot) if given.robot else None)
    with closing(Viewer(Robot.over(bag), given.port, "--port")) as viewer, sigterm_as_interrupt():
        viewer.update()  # which builds the panel
        controls = _PlayerControls(viewer.server.gui, bag.duration, given.speed)
        print(f"viewer: {viewer.server.url}", flush=True)
        if given.open:
            webbrowser.open(viewer.server.url)
        before = time.monotonic()
        while True:
            now = time.monotonic()
            bag.show(controls.advance(now - before))
            viewer.update()
            before = now
            time.sleep(max(now + 1 / RATE - time.monotonic(), 0))
