"""The one road from a controller's command to the hardware: limiter, joint law, limiter."""

import numpy as np

from ulna_control.laws.computed_torque import ComputedTorque
from ulna_control.laws.gains import Gains
from ulna_control.laws.scaling import clip
from ulna_control.laws.servo_offset import MAX_OFFSET, ServoOffset
from ulna_control.limiter import BadCommand, Limiter
from ulna_core import CommandRefused, Hardware, HardwareState, JointCommand
from ulna_core.geometry import Array
from ulna_core.model import Model

STILL_SPEED = 0.2
"""rad/s. One step of a servo's speed reading is 0.08."""


class Drive:
    def __init__(self, hardware: Hardware, model: Model, start: Array) -> None:
        self._hardware, self._robot, self._model = hardware, hardware.robot, model
        robot = self._robot
        self.limiter = Limiter(robot, model, start)
        self.takes_effort = hardware.command_interface == "effort"
        self._offset = None
        if robot.has_dynamics and hardware.stiffness is not None:
            self._offset = ServoOffset(model, hardware.stiffness)
        self.can_compensate = self.takes_effort or self._offset is not None
        gains = Gains(robot.natural_frequency, robot.damping_ratio)
        self.set_gains(gains.softened_for(hardware.delay) if self.takes_effort else gains)
        self.tracking = False
        """Whether the last command was a position, so that the reference means something."""
        self.effort: Array | None = None
        """The torque last sent, on hardware that takes torque."""
        self._compensated = True

    def set_gains(self, gains: Gains) -> None:
        highest = gains.highest_frequency(self._hardware.delay)
        if self.takes_effort and gains.natural_frequency > highest:
            raise CommandRefused(
                f"with {self._hardware.delay * 1e3:g} ms of loop delay and damping_ratio "
                f"{gains.damping_ratio:g}, natural_frequency must stay under {highest:.0f}"
            )
        self.gains = gains
        self._law = ComputedTorque(self._robot, self._model, gains)

    def restart(self, position: Array) -> None:
        """Forget the past: the robot was off, out of sight or put somewhere else."""
        self.limiter.restart(position)
        self.tracking, self.effort = False, None
        if self._offset is not None:
            self._offset.restart()

    def send(
        self, state: HardwareState, command: JointCommand, compensated: bool, dt: float
    ) -> None:
        """Raises `BadCommand` before anything is written."""
        limiter = self.limiter
        if command.position is not None:
            moved = limiter.advance(command.position, dt)
            if self.takes_effort:
                # Feed forward only the part of the velocity that the limiter let through.
                velocity = command.velocity
                if velocity is not None:
                    velocity = clip(velocity, np.minimum(moved, 0.0), np.maximum(moved, 0.0))
                output = limiter.torque(self._law(state, limiter.reference, velocity, compensated))
            elif self._offset is not None:
                offset = self._offset(limiter.reference, compensated, dt)
                output = limiter.into_range(limiter.reference + offset)
            else:
                output = limiter.reference
        elif command.effort is not None and self.takes_effort:
            output = limiter.torque(limiter.guard(state, command.effort, self.gains))
            limiter.restart(state.position)
        else:
            raise BadCommand("position servos take no effort; return a position")
        self.tracking, self._compensated = command.position is not None, compensated
        self.effort = output if self.takes_effort else None
        self._hardware.write(output)

    def hold_goal(self, state: HardwareState, compensated: bool) -> Array:
        """The goal that keeps the robot where it is, and its grasp as it is.

        A still arm keeps its reference, because the error that remains is what carries an
        unmodelled load: starting again from the measured position would make it sag anew. An
        arm that is moving, pushing hard or changing its law starts from where it is measured.
        """
        robot, reference = self._robot, self.limiter.reference
        stiffness = self._law.stiffness if self.takes_effort else self._hardware.stiffness
        error = np.abs(reference - state.position)
        if stiffness is None or np.isinf(stiffness).any():
            light = error < 0.05
        else:
            light = error * stiffness < robot.max_torque / 2
        settled = light & (np.abs(state.velocity) < STILL_SPEED)
        gripper = robot.gripper_index
        if gripper is not None:
            settled[gripper] = True
        same_law = compensated == self._compensated or not self.can_compensate
        keep = settled.all() and same_law and not state.stalled
        goal = (reference if keep else state.position).copy()
        if not (keep or compensated):
            goal += self._sag(state.position)
        if gripper is not None:
            goal[gripper] = reference[gripper]
            if not self.tracking and self.effort is not None:
                goal[gripper] += self.effort[gripper] / self._law.stiffness[gripper]
        return self.limiter.into_range(goal)

    def _sag(self, position: Array) -> Array | float:
        """How far above the arm a raw law's reference must be to carry it."""
        if not self.can_compensate:
            return 0.0
        weight, servos = self._model.gravity(position), self._hardware.stiffness
        if self.takes_effort or servos is None:
            sag = np.linalg.solve(self.gains.kp * self._model.mass_matrix(position), weight)
        else:
            sag = weight / servos
        return clip(np.asarray(sag, dtype=float), -MAX_OFFSET, MAX_OFFSET)
