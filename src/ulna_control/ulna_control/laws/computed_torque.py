"""The joint law for hardware that takes torque."""

from typing import Final

import numpy as np

from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import Floats, clamp, fits, scale_into, scale_on_top
from ulna_core import HardwareState, RobotConfig
from ulna_core.model import Model

FRICTION_WIDTH: Final = 0.003
"""The wanted speed, rad/s, at which all of the friction is fed forward."""


class ComputedTorque:
    """Inertia-weighted PD, written as a velocity loop so that speed can be capped:

        v_d = v_ref + (kp / kd) (q_ref - q),   scaled into the speed limits
        raw           torque = s M kd (v_d - v)
        compensated   torque = C v + g + b v + s (M kd (v_d - v) + f sat(v_d))

    b and f are viscous and dry friction. s <= 1 is the largest share of the feedback that the
    torque limits leave once the arm's weight is carried, so saturation neither bends the path
    nor lets the arm sink.
    """

    def __init__(self, robot: RobotConfig, model: Model, gains: Gains) -> None:
        self._model = model
        self._gripper: int | None = robot.gripper_index
        self._damping: Floats = robot.per_joint("damping").tolist()
        self._friction: Floats = robot.per_joint("friction").tolist()
        self._max_speed: Floats = robot.max_speed.tolist()
        self._max_torque: Floats = robot.max_torque.tolist()
        self._kd, self._rate = float(gains.kd), float(gains.kp / gains.kd)
        self.stiffness = gains.kp * model.mass_matrix(robot.home).diagonal()
        """N m/rad of each joint, near enough."""

    def torque(
        self, state: HardwareState, reference: Floats, velocity: Floats | None, compensated: bool
    ) -> Floats:
        """Return the torques (N m, one per joint) that take `state` towards `reference` (rad)."""
        q: Floats = state.position.tolist()
        v: Floats = state.velocity.tolist()
        dof, model, gripper = len(q), self._model, self._gripper
        wanted = [self._rate * (reference[i] - q[i]) for i in range(dof)]
        if velocity is not None:
            wanted = [wanted[i] + velocity[i] for i in range(dof)]
        wanted = scale_into(wanted, self._max_speed, gripper)
        acceleration = np.array([self._kd * (wanted[i] - v[i]) for i in range(dof)])
        if not compensated:
            inertial = model.mass_matrix(state.position).dot(acceleration).tolist()
            return scale_into(inertial, self._max_torque, gripper)
        torque: Floats = model.inverse_dynamics(
            state.position, state.velocity, acceleration
        ).tolist()
        for i in range(dof):
            dry = self._friction[i] * clamp(wanted[i] / FRICTION_WIDTH, -1.0, 1.0)
            torque[i] += self._damping[i] * v[i] + dry
        if fits(torque, self._max_torque):
            return torque
        bias: Floats = model.bias(state.position, state.velocity).tolist()
        carried = [bias[i] + self._damping[i] * v[i] for i in range(dof)]
        return scale_on_top(carried, torque, self._max_torque, gripper)
