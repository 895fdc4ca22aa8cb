"""The `emulator` node: emulated hardware on a pty, for `emulate:=true`."""

import time
from pathlib import Path

from ulna_core import load_robot
from ulna_core.ros.node import UlnaNode, run_node
from ulna_hardware.backends import DEFAULT, find_backend
from ulna_hardware.emulation.pty_server import PtyServer
from ulna_hardware.tools.device import Device

SPIN_PERIOD = 0.2


class EmulatorNode(UlnaNode):
    def __init__(self) -> None:
        super().__init__("emulator")
        self._type = self.setting("hardware_type", DEFAULT, "what to emulate")
        robot = load_robot(self.setting("robot", "so101", "a robot's name or YAML file"))
        calibration = self.setting("calibration", "", "a file whose figures the robot has")
        link = Path(self.setting("link", "emulator", "where to link the port"))
        emulator = Device(find_backend(self._type), robot, calibration=calibration).make_emulator()
        self._server = PtyServer(emulator, link)

    def run(self) -> None:
        with self._server as server:
            self.announce_ready(
                f"emulating {self._type}; for faults: ulna emulate inject --link {server.link} help"
            )
            spun_at = 0.0
            while self.running:
                server.serve_once()
                if time.monotonic() - spun_at > SPIN_PERIOD:
                    self.spin_once(0.0)
                    spun_at = time.monotonic()
            server.linger()


def main() -> None:
    run_node(EmulatorNode)


if __name__ == "__main__":
    main()
