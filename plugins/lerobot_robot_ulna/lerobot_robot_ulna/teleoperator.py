"""`--teleop.type=ulna`."""

from dataclasses import dataclass
from typing import Any

from lerobot.teleoperators import Teleoperator, TeleoperatorConfig

import ulna
from lerobot_robot_ulna.device import UlnaDevice
from ulna_core import load_robot


@TeleoperatorConfig.register_subclass("ulna")
@dataclass(kw_only=True)
class UlnaHeadsetConfig(TeleoperatorConfig):
    """`url` is the gateway of a launch with `teleop:=true`; by default this machine's."""

    url: str | None = None
    robot: str = "so101"


class UlnaHeadset(UlnaDevice, Teleoperator):
    """Its action is the reference of the arm that the headset drives, simulated or real."""

    config_class = UlnaHeadsetConfig
    name = "ulna"

    def __init__(self, config: UlnaHeadsetConfig) -> None:
        super().__init__(config)
        self.config, self._names = config, load_robot(config.robot).names

    @property
    def feedback_features(self) -> dict[str, type]:
        """None: the headset has the launch's own state."""
        return {}

    def connect(self, calibrate: bool = True) -> None:
        """Connect to the launch."""
        self._adopt(ulna.connect(self.config.url, local=True), "--teleop.robot")

    def get_action(self) -> dict[str, float]:
        """Return the joints in degrees, and the gripper from 0 to 100."""
        state = self._connected().state()
        return self._as_features(state.reference or state.q)

    def send_feedback(self, feedback: dict[str, Any]) -> None:
        """Do nothing."""
