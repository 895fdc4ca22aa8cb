"""The joint law for hardware that takes torque."""

from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import clip, fits, scale_into, scale_on_top
from ulna_core import HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_core.model import Model

FRICTION_WIDTH = 0.003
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
        self._robot, self._model = robot, model
        self._damping, self._friction = robot.per_joint("damping"), robot.per_joint("friction")
        self._least_friction = -self._friction
        self._friction_slope = self._friction / FRICTION_WIDTH
        self._kd, self._rate = gains.kd, gains.kp / gains.kd
        self.stiffness = gains.kp * model.mass_matrix(robot.home).diagonal()
        """N m/rad of each joint, near enough."""

    def __call__(
        self, state: HardwareState, reference: Array, velocity: Array | None, compensated: bool
    ) -> Array:
        """Return the torques (N m, one per joint) that take `state` towards `reference` (rad)."""
        robot, q, v = self._robot, state.position, state.velocity
        wanted = self._rate * (reference - q)
        if velocity is not None:
            wanted += velocity
        wanted = scale_into(wanted, robot.max_speed, robot.gripper_index)
        acceleration = self._kd * (wanted - v)
        if not compensated:
            torque = self._model.mass_matrix(q) @ acceleration
            return scale_into(torque, robot.max_torque, robot.gripper_index)
        drag = self._damping * v
        friction = clip(self._friction_slope * wanted, self._least_friction, self._friction)
        torque = self._model.inverse_dynamics(q, v, acceleration) + drag + friction
        if fits(torque, robot.max_torque):
            return torque
        carried = self._model.bias(q, v) + drag
        return scale_on_top(carried, torque - carried, robot.max_torque, robot.gripper_index)
