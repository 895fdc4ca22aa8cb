"""An SO-101 behind its dongle: the `ouro_arm` core as the master of the emulated servo bus."""

import random

from ulna_core import RobotConfig
from ulna_core.scene import SceneBox
from ulna_core.servo_model import AUTO
from ulna_hardware.emulation.emulator import Fault, Truth
from ulna_hardware.feetech.emulator import BusEmulator
from ulna_hardware.ouro.emulation.cores import Core
from ulna_hardware.ouro.emulation.link import LinkEmulator
from ulna_hardware.ouro.settings import LinkSettings


class OuroArmEmulator(LinkEmulator):
    """The dongle, the radio, the board and the servos."""

    loop_period = 0.002

    def __init__(
        self,
        robot: RobotConfig,
        calibration: str = "",
        scene: str = "empty",
        seed: int | None = None,
        servo: str = AUTO,
        imperfect: bool = False,
    ) -> None:
        super().__init__(LinkSettings.of(robot))
        self.bus = BusEmulator(robot, calibration, seed, scene, servo, imperfect)

    def truth(self) -> Truth:
        """Return the links' angles, and which motors are driven."""
        return self.bus.truth()

    def scene(self) -> list[SceneBox]:
        """Return the objects around the arm."""
        return self.bus.scene()

    def faults(self) -> dict[str, Fault]:
        """Return the bus's faults and the link's."""
        return self.bus.faults() | super().faults()

    def _boot(self, settings: LinkSettings) -> Core:
        return Core.arm(settings, random.getrandbits(32), self.bus.receive, self._state_out)

    def _run_world(self) -> None:
        replies = self.bus.advance(self.time)
        if replies and self._board is not None:
            self._board.on_wire(replies, self._uptime_us)

    def _world_due(self) -> float:
        return self.bus.next_due()
