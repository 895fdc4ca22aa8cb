"""What the robot and the teleoperator have in common."""

from collections.abc import Sequence

import numpy as np

import ulna
from ulna_learn.conventions import robot_units


class UlnaDevice:
    """A connection to an Ulna robot, with its joints in degrees and its gripper from 0 to 100."""

    _names: list[str]
    _robot: ulna.Robot | None = None

    @property
    def action_features(self) -> dict[str, type]:
        """A position for each joint."""
        return {f"{name}.pos": float for name in self._names}

    @property
    def is_connected(self) -> bool:
        """Whether `connect` has been called, and `disconnect` not since."""
        return self._robot is not None

    @property
    def is_calibrated(self) -> bool:
        """Always: Ulna does not start an arm that lacks a calibration."""
        return True

    def calibrate(self) -> None:
        """Do nothing: that is `ulna calibrate`'s work."""

    def configure(self) -> None:
        """Do nothing: the back end sets its servos up."""

    def disconnect(self) -> None:
        """Close the connection. That parks a real arm of this process, and ends no launch."""
        robot, self._robot = self._robot, None
        if robot:
            robot.close()

    def _adopt(self, robot: ulna.Robot, option: str) -> None:
        """Keep an open robot, if it is the one that `option` names."""
        if list((described := robot.description()).joint_names) != self._names:
            robot.close()
            raise ulna.ConfigError(f"the robot is a {described.name}: set {option}")
        self._robot, self._units = robot, robot_units(described, robot.status())

    def _connected(self) -> ulna.Robot:
        if self._robot is None:
            raise ulna.Disconnected(f"{self} is not connected")
        return self._robot

    def _as_features(self, positions: Sequence[float]) -> dict[str, float]:
        values = self._units.to_lerobot(np.array(positions)).tolist()
        return dict(zip(self.action_features, values, strict=True))
