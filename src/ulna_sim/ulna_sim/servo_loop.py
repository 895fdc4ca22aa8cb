"""The position loop inside a servo, in plain floats, since it runs at every physics step."""

import math
from typing import TypeAlias

Floats: TypeAlias = list[float]


class ServoLoops:
    """A proportional position loop around a DC motor for each joint, as in the STS3215.

        torque = clip(clip(stiffness (target - encoder), max_drive) - back_emf v, stall_torque)

    The target follows the goal at a limited speed and acceleration, and the encoder has steps of
    `resolution` rad. With backlash, the shaft takes up the play before it moves the link.
    """

    def __init__(self, target: Floats, resolution: float, timestep: float) -> None:
        self.target, self._speed = target, [0.0] * len(target)
        self._resolution, self._timestep = resolution, timestep

    def encoders(
        self, links: Floats, powered: list[bool], backlash: float, noise: Floats
    ) -> Floats:
        """Return what each encoder reads, in rad, given the links' angles and noise in rad."""
        return [
            self._encoder(i, links[i], backlash if powered[i] else 0.0, noise[i])
            for i in range(len(links))
        ]

    def step(
        self,
        goals: Floats,
        links: Floats,
        velocities: Floats,
        powered: list[bool],
        backlash: float,
        parameters: list[Floats],
    ) -> Floats:
        """Advance by one time step, and return the torques in N m.

        `parameters` are the stiffness, max_drive, back_emf, stall_torque, slew and acceleration.
        """
        stiffness, max_drive, back_emf, stall_torque, slew, acceleration = parameters
        torques = [0.0] * len(goals)
        for i in range(len(goals)):
            if not powered[i]:
                self.target[i], self._speed[i] = self._encoder(i, links[i], 0.0, 0.0), 0.0
                continue
            shaft = self._encoder(i, links[i], backlash, 0.0)
            self._ramp(i, goals[i], slew[i], acceleration[i])
            drive = _clip(stiffness[i] * (self.target[i] - shaft), max_drive[i])
            torques[i] = _clip(drive - back_emf[i] * velocities[i], stall_torque[i])
        return torques

    def _ramp(self, i: int, goal: float, slew: float, acceleration: float) -> None:
        """Move the target at the highest speed from which it can still stop at the goal."""
        dt, gap = self._timestep, goal - self.target[i]
        change = acceleration * dt
        stoppable = math.sqrt(2 * acceleration * abs(gap) + change * change / 4) - change / 2
        wanted = _clip(_clip(gap / dt, stoppable), slew)
        speed = self._speed[i] = self._speed[i] + _clip(wanted - self._speed[i], change)
        self.target[i] += speed * dt

    def _encoder(self, i: int, link: float, backlash: float, noise: float) -> float:
        shaft = link + _clip(self.target[i] - link, backlash / 2) + noise
        return (shaft / self._resolution + 0.5) // 1.0 * self._resolution  # `round` refuses NaN


def _clip(value: float, bound: float) -> float:
    return bound if value > bound else -bound if value < -bound else value
