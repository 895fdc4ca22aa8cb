"""The controllers that have no goal: a weightless arm, and efforts passed on."""

from ulna_core import Command, Controller, Robot, State
from ulna_core.geometry import Array
from ulna_core.model import Model


class Weightless(Controller):
    """Carries the arm's weight and nothing else, so that it stays wherever it is put.

    A position servo does so when its reference is where it already is.
    """

    def __init__(self, robot: Robot, model: Model, takes_effort: bool) -> None:
        super().__init__(robot)
        self._model, self._takes_effort = model, takes_effort

    def update(self, state: State, reference: Array, dt: float) -> Command:
        if self._takes_effort:
            return Command(effort=self._model.gravity(state.position))
        return Command(state.position)


class ForwardEffort(Controller):
    def __init__(self, robot: Robot, effort: Array) -> None:
        super().__init__(robot)
        self._effort = effort

    def update(self, state: State, reference: Array, dt: float) -> Command:
        return Command(effort=self._effort)
