"""The browser viewer of a launch."""

import logging
from collections.abc import Callable
from contextlib import ExitStack

from ulna_client import Robot
from ulna_core.component import Component, Host


class ViewerComponent(Component):
    """It is a client like any other: of the gateway at `url`, unless `connect` gives another."""

    def __init__(self, host: Host, connect: Callable[[], Robot] | None = None) -> None:
        super().__init__(host)
        self._url = host.setting("url", "ws://127.0.0.1:8710", "the gateway")
        self._port = host.setting("port", 8080, "the page's port, on loopback")
        self._connect, self._opened = connect, ExitStack()

    def start(self) -> str:
        """Serve the page, and return its link."""
        from ulna_viz.viewer.viewer import RATE, Viewer  # here, a missing viser is told in one line

        if self._connect:
            client = self._connect()
        else:
            logging.getLogger("ulna_client").setLevel(logging.ERROR)  # the page tells of outages
            client = Robot(self._url, RATE, local=True, wait=None)
        self._viewer = Viewer(self._opened.enter_context(client), self._port, "viewer_port:=")
        self._opened.callback(self._viewer.close)
        self.period = 1 / RATE
        return f"viewer: {self._viewer.server.url}"

    def update(self) -> None:
        """Show the newest state."""
        self._viewer.update()

    def close(self) -> None:
        """Stop the page's server, and disconnect."""
        self._opened.close()
