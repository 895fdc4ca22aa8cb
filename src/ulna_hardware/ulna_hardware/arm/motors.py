"""What the servos' position loops do with an error, from their models, P gains and supply."""

from collections.abc import Sequence

import numpy as np

from ulna_core import RobotConfig
from ulna_core.geometry import Array
from ulna_core.servo_model import ServoModel
from ulna_hardware import sts
from ulna_hardware.arm.settings import ArmSettings
from ulna_hardware.arm.transport import Feedback, ServoInfo

OVERLOAD_MARGIN = 0.85
"""How near a grip may come to the load that trips the servo's own protection."""
_RAMP = sts.FASTEST_RAMP * sts.RAMP_UNIT


class Motors:
    """Arrays are (dof,), in SI units."""

    def __init__(self, robot: RobotConfig, settings: ArmSettings) -> None:
        self._robot, self._gripper, self._settings = robot, robot.gripper_index, settings
        self._measured = robot.servo.measured if robot.servo else None
        self.stiffness: Array = np.zeros(robot.dof)
        """One array for life, because the manager's gravity compensation keeps it."""
        self.restart()

    def restart(self) -> None:
        """Forget which way the joints were last sent."""
        self._last_goal: Array | None = None
        self._push: Array = np.zeros(self._robot.dof)

    def tune(
        self, models: Sequence[ServoModel], servos: Sequence[ServoInfo], samples: Sequence[Feedback]
    ) -> None:
        """Take the servos' settings and their supply as they are now."""
        settings, volts = self._settings, float(np.median([s.voltage for s in samples])) / 10
        self.models = models
        self.volts = min(max(volts, settings.min_voltage), settings.max_voltage)
        self.p_gains = np.array([servo.p_gain for servo in servos])
        self._duty_per_rad = np.array([model.duty_per_rad for model in models]) * self.p_gains
        self._kt = np.array([model.kt for model in models])
        self._torque_per_volt = np.array([model.torque_per_volt for model in models])
        if self._measured and (fitted := self._robot.servo):
            stiffness = np.array([fitted.stiffness_of(name) for name in self._robot.names])
            per_volt = stiffness / self._measured.volts * self.p_gains / self._measured.p_gain
            self._torque_per_volt = per_volt / self._duty_per_rad
        full = self._torque_per_volt * self.volts
        self.stiffness[:] = settings.stiffness or full * self._duty_per_rad
        self._friction_lag = np.zeros(len(models))
        if self._measured:
            lags = self._robot.per_joint("friction") / self.stiffness
            self._friction_lag[self._robot.arm] = lags[self._robot.arm]
        if (jaw := self._gripper) is not None:
            trips_at = OVERLOAD_MARGIN * servos[jaw].overload / 100
            self._grip = min(settings.grip_torque / full[jaw], settings.grip_load, trips_at)

    def drive(self, error: Array) -> Array:
        """Return the share of full drive that an error asks for."""
        drive: Array = np.abs(error * self._duty_per_rad)
        return drive

    def torque(self, duty: Array, velocity: Array) -> Array:
        """Estimate N m. A motor that is not driven gives none, however it is turned."""
        volts = self.volts * duty - self._kt * velocity
        torque: Array = self._torque_per_volt * volts * (duty != 0)
        return torque

    def against_friction(self, goal: Array) -> Array:
        """Lead a goal, the way it last moved, by the lag that measured friction causes."""
        if self._measured is None:
            return goal
        moved = 0.0 if self._last_goal is None else goal - self._last_goal
        push = self._push + moved
        self._last_goal, self._push = goal, np.clip(push, -self._friction_lag, self._friction_lag)
        return goal + self._push

    def with_grip_capped(self, goal: Array, position: Array, velocity: Array) -> Array:
        """Keep the gripper's goal so near that its torque stays under the cap.

        What back-EMF and the servo's ramp take is allowed on top, so a free gripper is not slowed.
        """
        index = self._gripper
        if index is None:
            return goal
        speed, duty_per_rad = velocity[index], self._duty_per_rad[index]
        moving = speed * (self._kt[index] / self.volts / duty_per_rad + abs(speed) / (2 * _RAMP))
        behind = min(moving, 0.0) - self._grip / duty_per_rad
        ahead = max(moving, 0.0) + self._grip / duty_per_rad
        capped = goal.copy()
        capped[index] = min(max(goal[index], position[index] + behind), position[index] + ahead)
        return capped
