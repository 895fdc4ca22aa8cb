"""The one road from a controller's command to the hardware: limiter, joint law, limiter."""

import math
from collections.abc import Sequence

import numpy as np

from ulna_control.laws.computed_torque import ComputedTorque
from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import largest
from ulna_control.laws.servo_offset import MAX_OFFSET, ServoOffset
from ulna_control.limiter import BadCommand, Limiter
from ulna_control.limits import Limit
from ulna_control.limits.lead import LeadLimit
from ulna_control.load import LoadEstimate, StuckJoints
from ulna_core import CommandRefused, Hardware, HardwareState, JointCommand
from ulna_core.geometry import Array
from ulna_core.model import Model

STILL_SPEED = 0.2
"""rad/s. One step of a servo's speed reading is 0.08."""
ON_TRACK = 0.03
"""rad from where its reference and load would put it, within which a joint has followed."""
AT_REST = 0.008
"""rad by which friction and a misjudged load keep a joint from its reference."""
LEAST_GRIP = 0.1
"""N m. A jaw that is short of its reference with less than this was halted, and holds nothing."""
SHORT_LAG = 0.1
"""rad that a moving joint is left to catch up in a stop, so that the reference makes no step."""
SERVO_LEAD, SERVO_LAG = 0.4, 0.1
"""rad and s. A servo must be let push hard enough for its stall to be noticed."""
WATCH_PERIOD, WEIGH_AFTER = 0.02, 0.3
"""s between looks at the joints' errors, and of stillness before the load is weighed."""


class Drive:
    """Sends commands through the limiter and the joint law that suits the hardware."""

    def __init__(
        self, hardware: Hardware, model: Model, start: Array, limits: Sequence[Limit] = ()
    ) -> None:
        self._hardware, self._robot, self._model = hardware, hardware.robot, model
        robot = self._robot
        self.takes_effort = hardware.command_interface == "effort"
        self._offset = None
        if robot.has_dynamics and hardware.stiffness is not None:
            self._offset = ServoOffset(model, hardware.stiffness)
        self.can_compensate = self.takes_effort or self._offset is not None
        servos = hardware.stiffness
        self._yields = self.takes_effort or (
            robot.has_dynamics and servos is not None and bool(np.isfinite(servos).all())
        )
        """Whether a joint's error tells of the torque on it."""
        self._lead = LeadLimit(
            robot, np.maximum(SERVO_LEAD, SERVO_LAG * robot.max_speed), SERVO_LAG
        )
        leads = self._yields and "velocity" in hardware.state_interfaces
        self.limiter = Limiter(robot, model, start, [*limits, *[self._lead] * leads])
        self._load, self.stuck = LoadEstimate(robot, model), StuckJoints(robot)
        gains = Gains(robot.natural_frequency, robot.damping_ratio)
        self.set_gains(gains.softened_for(hardware.delay) if self.takes_effort else gains)
        self.tracking = False
        """Whether the last command was a position, so that the reference means something."""
        self.effort: Array | None = None
        """The torque last sent, on hardware that takes torque."""
        self._compensated, self._watched_at, self._moved_at = True, -math.inf, math.inf
        self._led_at = np.zeros(robot.dof)
        """rad/s of the reference in the stops since the arm was last still."""

    def set_gains(self, gains: Gains) -> None:
        """Change the torque loop's gains. Raises `CommandRefused` if its delay forbids them."""
        highest = gains.highest_frequency(self._hardware.delay)
        if self.takes_effort and gains.natural_frequency > highest:
            raise CommandRefused(
                f"with {self._hardware.delay * 1e3:g} ms of loop delay and damping_ratio "
                f"{gains.damping_ratio:g}, natural_frequency must stay under {highest:.0f}"
            )
        self.gains = gains
        self._law = ComputedTorque(self._robot, self._model, gains)
        if self.takes_effort:  # any more lead than saturates the motor only stores a leap
            self._lead.at_rest = np.maximum(self._robot.max_torque / self._law.stiffness, 0.06)
            self._lead.lag = 2 * gains.kd / gains.kp

    def restart(self, position: Array) -> None:
        """Forget the past: the robot was off, out of sight or put somewhere else."""
        self.limiter.restart(position)
        self.stuck.restart()
        self.tracking, self.effort, self._load.mass, self._compensated = False, None, 0.0, True
        if self._offset is not None:
            self._offset.restart()

    def take_up(self, state: HardwareState) -> None:
        """Go on from where an arm is that has stayed powered, still carrying its load."""
        error, grasp = self.limiter.reference - self.carrying(state), self._robot.gripper_index
        if grasp is not None and self._squeezes(state, grasp):
            error[grasp] = 0.0
        if np.abs(error).max() > ON_TRACK or not self.tracking:
            self.restart(state.position)
        else:  # the last goals may never have reached the servos
            self.limiter.restart(self.limiter.reference - error + error.clip(-AT_REST, AT_REST))

    def send(
        self, state: HardwareState, command: JointCommand, compensated: bool, dt: float
    ) -> None:
        """Write a command for the next `dt` seconds, or raise `BadCommand` and write nothing."""
        limiter = self.limiter
        if command.position is not None:
            limiter.advance(command.position, dt, state, command.velocity)
            if self.takes_effort:
                # Feed forward only the part of the velocity that the limiter let through.
                ramp, asked = limiter.ramp, command.velocity
                velocity = None if asked is None else ramp.allowed_part(asked.tolist())
                output = limiter.torque(
                    self._law.torque(state, ramp.position, velocity, compensated)
                )
            elif self._offset is not None:
                goal = self._offset.goal(limiter.reference, compensated, dt)
                output = np.array(limiter.ramp.into_range(goal))
            else:
                output = limiter.reference
        elif command.effort is not None and self.takes_effort:
            output = limiter.guard(state, command.effort, self.gains, dt)
        else:
            raise BadCommand("position servos take no effort; return a position")
        self.tracking, self._compensated = command.position is not None, compensated
        self.effort = output if self.takes_effort else None
        if self._yields and state.time - self._watched_at > WATCH_PERIOD - 1e-6:
            self._watch(state)
        self._hardware.write(output)

    def brake(self, state: HardwareState, compensated: bool) -> Array:
        """Begin to stop, under the law `compensated`. Returns where the reference will rest.

        A joint that has followed keeps its reference, because the error that remains is what
        carries an unmodelled load: starting again from the measured position would make it sag
        anew. One that lags, or pushes on something, starts from where it is and how it moves.
        """
        limiter, q, gripper = self.limiter, state.position, self._robot.gripper_index
        reference, velocity = limiter.reference, limiter.velocity
        carrying = self.carrying(state)
        moving = np.where(np.abs(state.velocity) > STILL_SPEED, state.velocity, 0.0)
        if not self.tracking or state.stalled:
            afresh = np.ones(len(q), bool)
        elif not self._yields:
            afresh = np.abs(reference - q) > 0.05
        elif self._has_settled(state):
            afresh = np.full(len(q), not self._weigh(state))
        else:
            # A joint that is only setting off goes the way that it is led.
            heading = np.where(moving, moving, velocity)
            catching_up = (reference - carrying) * heading > 0
            afresh = np.abs(reference - carrying) > np.where(catching_up, SHORT_LAG, ON_TRACK)
        grasp = self.grasp()
        if gripper is not None:
            afresh[gripper] = False
        if self._yields and self.tracking and not self.takes_effort:
            carrying, moving = carrying + self._coast(moving, reference - carrying), 0 * moving
        reference = np.where(afresh, carrying, reference)
        if compensated != self._compensated and self.can_compensate:
            reference = self._for_other_law(reference, q, compensated)
        if gripper is not None:
            reference[gripper] = grasp[gripper]
        self._compensated = compensated
        if (reference != limiter.reference).any() or afresh.any():
            start = reference.clip(np.minimum(limiter.lower, q), np.maximum(limiter.upper, q))
            limiter.restart(start, np.where(afresh, moving, velocity))
            self.stuck.restart()
        return limiter.stopping_point()

    def grasp(self) -> Array:
        """Return the reference, with the gripper's set so that it squeezes as it does now."""
        goal, gripper = self.limiter.reference.copy(), self._robot.gripper_index
        if gripper is not None and not self.tracking and self.effort is not None:
            goal[gripper] += self.effort[gripper] / self._law.stiffness[gripper]
        return self.limiter.into_range(goal)

    def carrying(self, state: HardwareState) -> Array:
        """Return the reference that would hold the arm, and its load, where it is measured."""
        return state.position + self._give(state.position, self._compensated)

    def _coast(self, moving: Array, lead: Array) -> Array:
        """The part of their lead that servos need to brake. A nearer goal would make them ring.

        One that is still gathering speed will reach that at which it was last led.
        """
        self._led_at = np.maximum(self._led_at, np.abs(self.limiter.velocity))
        speed = np.maximum(np.abs(moving), self._led_at)
        way = np.sign(moving) * speed * (SERVO_LAG + speed / (2 * self._robot.max_acceleration))
        return np.asarray(way.clip(np.minimum(lead, 0.0), np.maximum(lead, 0.0)))

    def _squeezes(self, state: HardwareState, gripper: int) -> bool:
        return state.effort is None or abs(state.effort[gripper]) > LEAST_GRIP

    def _watch(self, state: HardwareState) -> None:
        self._watched_at = state.time
        self.stuck.update(state, self.limiter.reference)
        if not (self.tracking and self._has_settled(state)) or self._moved_at > state.time:
            self._moved_at = state.time
        elif state.time - self._moved_at > WEIGH_AFTER:
            self._weigh(state)
            self._moved_at, self._led_at[:] = state.time, 0.0

    def _has_settled(self, state: HardwareState) -> bool:
        if state.fault:  # its goals may not arrive, and its errors then tell nothing of a load
            return False
        gripper, led = self._robot.gripper_index, self.limiter.ramp.velocity
        return (
            largest(led, gripper) < 0.01 and largest(state.velocity.tolist(), gripper) < STILL_SPEED
        )

    def _weigh(self, state: HardwareState) -> bool:
        q = state.position
        torque = self._stiffness(q) @ self._without_grasp(self.limiter.reference - q)
        if not self._compensated:
            torque -= self._model.gravity(q)
        return self._load.learn(q, torque)

    def _without_grasp(self, error: Array) -> Array:
        if self._robot.gripper_index is not None:
            error[self._robot.gripper_index] = 0.0
        return error

    def _stiffness(self, q: Array) -> Array:
        """(dof, dof), N m/rad."""
        if self.takes_effort or self._hardware.stiffness is None:
            return self.gains.kp * self._model.mass_matrix(q)
        return np.diag(self._hardware.stiffness)

    def _give(self, q: Array, compensated: bool) -> Array:
        """How far the reference must be from the arm to carry what the law does not."""
        if not self._yields:
            return np.zeros_like(q)
        torque = self._load.torque(q) + (0.0 if compensated else self._model.gravity(q))
        give = np.linalg.solve(self._stiffness(q), torque)
        return np.asarray(give, dtype=float).clip(-2 * MAX_OFFSET, 2 * MAX_OFFSET)

    def _for_other_law(self, reference: Array, q: Array, compensated: bool) -> Array:
        """The reference at which the other law gives the same output, so that nothing moves."""
        if self._offset is not None and not self.takes_effort:
            return self._offset.switch(reference, compensated)
        return reference + self._give(q, compensated) - self._give(q, not compensated)
