"""The `emulator` node: emulated hardware on a pty, for `emulate:=true`."""

import time

from ulna_core.ros.node import UlnaNode, run_node
from ulna_core.ros.sim_topics import SceneTopic
from ulna_hardware.emulation.parameters import build_emulator
from ulna_hardware.emulation.pty_server import PtyServer

SPIN_PERIOD = 0.2


class EmulatorNode(UlnaNode):
    """Serves an emulator, and publishes its scene."""

    def __init__(self) -> None:
        super().__init__("emulator")
        robot, emulator, link, self._note = build_emulator(self)
        self._server = PtyServer(emulator, link)
        self._scene = SceneTopic(self, robot.base, emulator.scene)

    def run(self) -> None:
        """Serve until the node ends and the host has left the port."""
        with self._server as server:
            self.announce_ready(self._note)
            spun_at = 0.0
            while self.running:
                server.serve_once()
                self._scene.publish(self.stamp)
                if time.monotonic() - spun_at > SPIN_PERIOD:
                    self.spin_once(0.0)
                    spun_at = time.monotonic()
            server.linger()


def main() -> None:
    """Run the node."""
    run_node(EmulatorNode)


if __name__ == "__main__":
    main()
