"""`--teleop.type=ulna`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from lerobot.teleoperators import Teleoperator, TeleoperatorConfig

import ulna
from ulna_core import load_robot
from ulna_learn.conventions import robot_units


@TeleoperatorConfig.register_subclass("ulna")
@dataclass(kw_only=True)
class UlnaHeadsetConfig(TeleoperatorConfig):
    """`url` is the gateway of a launch with `teleop:=true`; by default this machine's."""

    url: str | None = None
    robot: str = "so101"


class UlnaHeadset(Teleoperator):
    """Its action is the reference of the arm that the headset drives, simulated or real."""

    config_class = UlnaHeadsetConfig
    name = "ulna"

    def __init__(self, config: UlnaHeadsetConfig) -> None:
        super().__init__(config)
        self.config, self._names = config, load_robot(config.robot).names
        self._robot: ulna.Robot | None = None

    @property
    def action_features(self) -> dict[str, type]:
        """A position for each joint."""
        return {f"{name}.pos": float for name in self._names}

    @property
    def feedback_features(self) -> dict[str, type]:
        """None: the headset has the launch's own state."""
        return {}

    @property
    def is_connected(self) -> bool:
        """Whether `connect` has been called, and `disconnect` not since."""
        return self._robot is not None

    @property
    def is_calibrated(self) -> bool:
        """Always."""
        return True

    def calibrate(self) -> None:
        """Do nothing."""

    def configure(self) -> None:
        """Do nothing."""

    def connect(self, calibrate: bool = True) -> None:
        """Connect to the launch."""
        robot = ulna.connect(self.config.url, local=True)
        if list((described := robot.description()).joint_names) != self._names:
            robot.close()
            raise ulna.ConfigError(f"the robot is a {described.name}: set --teleop.robot")
        self._robot, self._units = robot, robot_units(described, robot.status())

    def get_action(self) -> dict[str, float]:
        """Return the joints in degrees, and the gripper from 0 to 100."""
        if self._robot is None:
            raise ulna.Disconnected("the teleoperator is not connected")
        state = self._robot.state()
        values = self._units.to_lerobot(np.array(state.reference or state.q))
        return dict(zip(self.action_features, values.tolist(), strict=True))

    def send_feedback(self, feedback: dict[str, Any]) -> None:
        """Do nothing."""

    def disconnect(self) -> None:
        """Disconnect, which leaves the launch running."""
        if self._robot:
            self._robot.close()
        self._robot = None
