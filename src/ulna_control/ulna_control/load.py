"""What the joints' errors say: how much the arm carries, and whether something holds it back."""

import numpy as np

from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

STUCK_AFTER = 0.15
"""s without a move of `LEAST_MOVE` rad, while the reference has gone `STUCK_LEAD` rad."""
LEAST_MOVE, STUCK_LEAD = 0.005, 0.04


class LoadEstimate:
    """A mass at the TCP that the model does not know, from the torque that the errors make.

    A load and an obstacle both leave the arm short of its reference. Only a load does so in the
    pattern of a weight at the TCP, and that is the part which a hold must keep.
    """

    def __init__(self, robot: RobotConfig, model: Model) -> None:
        self._robot, self._model, self.mass = robot, model, 0.0
        self._up = -np.array(model.pinocchio.gravity.linear)
        self._noise = 2 * robot.per_joint("friction") + 0.05

    def torque(self, q: Array) -> Array:
        """Return the N m that carry the load at `q`."""
        return self.mass * self._per_kg(q)

    def learn(self, q: Array, torque: Array) -> bool:
        """Return whether a still arm's spare `torque` is a load's, and if so take its mass."""
        per_kg, arm = self._per_kg(q), self._robot.arm
        mass = max(float(per_kg[arm] @ torque[arm] / (per_kg[arm] @ per_kg[arm] + 1e-6)), 0.0)
        fits = np.abs(torque - mass * per_kg) < self._noise + 0.15 * np.abs(mass * per_kg)
        fits &= np.abs(torque) < self._robot.max_torque / 2
        if self._robot.gripper_index is not None:
            fits[self._robot.gripper_index] = True
        if fits.all():
            self.mass = mass
        return bool(fits.all())

    def _per_kg(self, q: Array) -> Array:
        if self._robot.tcp is None:
            return np.zeros_like(q)
        torque: Array = self._up @ self._model.jacobian(q)[:3]
        return torque


class StuckJoints:
    """Finds a joint that stands while its reference goes on."""

    def __init__(self, robot: RobotConfig) -> None:
        self._names = {i: name for i, name in enumerate(robot.names) if name != robot.gripper}
        self.restart()

    def restart(self) -> None:
        """Forget where the joints were."""
        self._last_moves: dict[int, tuple[float, float, float]] = {}
        self.name = ""
        """A joint that is stuck, if any."""

    def update(self, state: HardwareState, reference: Array) -> None:
        """Look at one more sample."""
        positions, references, self.name = state.position.tolist(), reference.tolist(), ""
        for joint, name in self._names.items():
            position, lead = positions[joint], abs(references[joint] - positions[joint])
            last = self._last_moves.get(joint)
            if last is None or abs(position - last[1]) > LEAST_MOVE:
                self._last_moves[joint] = state.time, position, lead
            elif state.time - last[0] > STUCK_AFTER and lead - last[2] > STUCK_LEAD:
                self.name = name
