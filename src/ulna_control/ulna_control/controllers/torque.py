"""The controllers that have no goal: a weightless arm, and efforts passed on."""

from ulna_core import Controller, HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model


class GravityCompensation(Controller):
    """Carries the arm's weight and nothing else, so that it stays wherever it is put.

    A position servo does so when its reference is where it already is.
    """

    def __init__(self, robot: RobotConfig, model: Model, takes_effort: bool) -> None:
        super().__init__(robot)
        self._model, self._takes_effort = model, takes_effort

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return this tick's efforts (N m), or on position servos the measured position."""
        if self._takes_effort:
            return JointCommand(effort=self._model.gravity(state.position))
        return JointCommand(state.position)


class ForwardEffort(Controller):
    """Applies the given efforts (N m, or N) as they are."""

    def __init__(self, robot: RobotConfig, effort: Array) -> None:
        super().__init__(robot)
        self._effort = effort

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Return this tick's efforts (N m), or on position servos the measured position."""
        return JointCommand(effort=self._effort)
