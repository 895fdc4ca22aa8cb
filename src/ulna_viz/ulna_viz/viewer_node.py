"""The `viewer` node. It is a node only to belong to a launch: its data comes from the gateway."""

import logging
import time

from ulna_client import Robot
from ulna_core.ros.node import UlnaNode, run_node


class ViewerNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        self._url = self.setting("url", "ws://127.0.0.1:8710", "the gateway")
        self._port = self.setting("port", 8080, "the page's port, on loopback")

    def run(self) -> None:
        from ulna_viz.viewer.viewer import RATE, Viewer  # here, a missing viser is told in one line

        logging.getLogger("ulna_client").setLevel(logging.ERROR)  # the page tells of outages
        with Robot(self._url, RATE, local=True, wait=None) as client:
            viewer = Viewer(client, self._port, "viewer_port:=")
            try:
                self.announce_ready(f"viewer: {viewer.server.url}")
                while self.running:
                    deadline = time.monotonic() + 1 / RATE
                    viewer.update()
                    self.spin_until(deadline)
            finally:
                viewer.close()


def main() -> None:
    run_node(ViewerNode)


if __name__ == "__main__":
    main()
