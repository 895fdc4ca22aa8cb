"""What the servos' position loops do with an error, from their P gains and their supply.

duty = 0.166 P error        torque = (kt / R) (volts duty - kt speed)
"""

from collections.abc import Sequence

import numpy as np

from ulna_core.geometry import Array
from ulna_hardware import sts3215 as sts
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Feedback, ServoInfo

OVERLOAD_MARGIN = 0.85
"""How near a grip may come to the load that trips the servo's own protection."""


class Motors:
    """Arrays are (dof,), in SI units."""

    def __init__(self, dof: int, gripper: int | None, settings: ArmSettings) -> None:
        self._gripper, self._settings = gripper, settings
        self.stiffness: Array = np.zeros(dof)
        """One array for life, because the manager's gravity compensation keeps it."""

    def tune(self, servos: Sequence[ServoInfo], samples: Sequence[Feedback]) -> None:
        """Take the servos' settings and their supply as they are now."""
        settings, volts = self._settings, float(np.median([s.voltage for s in samples])) / 10
        self._volts = min(max(volts, settings.min_voltage), settings.max_voltage)
        self._duty_per_rad = sts.DUTY_PER_RAD * np.array([servo.p_gain for servo in servos])
        worked_out = sts.TORQUE_PER_VOLT * self._volts * self._duty_per_rad
        self.stiffness[:] = settings.stiffness or worked_out
        if self._gripper is not None:
            trips_at = servos[self._gripper].overload / 100
            self._grip = min(settings.grip_load, OVERLOAD_MARGIN * trips_at)

    def drive(self, error: Array) -> Array:
        """The share of full drive that an error asks for."""
        drive: Array = np.abs(error * self._duty_per_rad)
        return drive

    def torque(self, duty: Array, velocity: Array) -> Array:
        """An estimate. A motor that is not driven gives none, however it is turned."""
        volts = self._volts * duty - sts.VOLTS_PER_SPEED * velocity
        torque: Array = sts.TORQUE_PER_VOLT * volts * (duty != 0)
        return torque

    def with_grip_capped(self, goal: Array, position: Array, velocity: Array) -> Array:
        """Keep the gripper's goal so near that its torque stays under the cap.

        The drive that back-EMF takes is allowed on top, so a free gripper is not slowed.
        """
        index = self._gripper
        if index is None:
            return goal
        moving = sts.VOLTS_PER_SPEED * velocity[index] / self._volts
        behind = (min(moving, 0.0) - self._grip) / self._duty_per_rad[index]
        ahead = (max(moving, 0.0) + self._grip) / self._duty_per_rad[index]
        capped = goal.copy()
        capped[index] = min(max(goal[index], position[index] + behind), position[index] + ahead)
        return capped
