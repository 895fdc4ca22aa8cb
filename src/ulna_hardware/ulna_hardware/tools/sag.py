"""Stiffness and friction, from how far each joint lags its goal in slow moves both ways.

    goal - angle = (gravity + damping speed + friction sign(speed)) / stiffness + what delay adds

Gravity keeps its sign when the joint turns round, and friction does not. That tells them apart.
"""

import math

import numpy as np

from ulna_core import HardwareError
from ulna_core.geometry import Array
from ulna_core.model import Model
from ulna_hardware import sts
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.tools.base import Rig

SWAY, PERIOD = 0.15, 3.0
"""rad and seconds, of each pose's sway."""
MOVING = 0.16
"""rad/s. Slower than this, a joint may be stuck, or taking up its backlash."""
LOADED = 0.2
"""N m of gravity that a joint needs for its sag to be many steps of the encoder."""


def measure(rig: Rig, arm: ServoArm) -> tuple[Array, Array]:
    """Return each joint's stiffness in N m/rad and friction in N m.

    A joint that carries little is taken to differ from its model as the loaded ones do.
    """
    robot, model = rig.robot, Model(rig.robot)
    swaying = np.isin(np.arange(robot.dof), robot.arm).astype(float)
    poses = (np.where(swaying, share * robot.home, robot.home) for share in (-1, 0, 1))
    runs = [_sway(rig, arm, pose, swaying) for pose in poses]
    angle, speed, lag, pace, swing = (np.concatenate(parts) for parts in zip(*runs, strict=True))
    gravity = np.array([model.gravity(pose).copy() for pose in angle])
    lag -= pace * np.abs(pace) / (2 * sts.FASTEST_RAMP * sts.RAMP_UNIT)
    expected, ratios, data = arm.motors.stiffness, {}, {}
    for index in robot.arm:
        used = np.abs(speed[:, index]) > MOVING
        if used.mean() < 0.2:
            raise HardwareError(f"{robot.names[index]} did not follow: is something in the way?")
        weight, turning = gravity[used, index], speed[used, index]
        motor = arm.motors.models[index]
        load = weight + (motor.back_emf + motor.viscous) * turning
        terms = np.column_stack((load, np.sign(turning), pace[used, index], swing[used, index]))
        data[index] = terms, lag[used, index]
        if np.abs(weight).max() > LOADED:
            ratios[index] = 1 / (np.linalg.lstsq(*data[index])[0][0] * expected[index])
    if not all(0.3 < ratio < 3 for ratio in ratios.values()):
        raise HardwareError("the sag does not fit the arm's weight: is it holding something?")
    usual = float(np.mean(list(ratios.values()) or [1.0]))
    stiffness = expected * [ratios.get(index, usual) for index in range(robot.dof)]
    # The delay is the same for all joints, so they are fitted together.
    rows = [
        np.column_stack((np.outer(t[:, 1], np.eye(robot.dof)[i]), t[:, 2:]))
        for i, (t, _) in data.items()
    ]
    unexplained = [lags - terms[:, 0] / stiffness[i] for i, (terms, lags) in data.items()]
    friction_lag = np.linalg.lstsq(np.vstack(rows), np.concatenate(unexplained))[0][: robot.dof]
    friction = np.maximum(friction_lag, 0.0) * stiffness
    return stiffness, np.where(swaying, friction, np.median(friction[robot.arm]))


def _sway(rig: Rig, arm: ServoArm, pose: Array, swaying: Array) -> tuple[Array, ...]:
    """One sway's angles, speeds and lags; and its goal's speed and swing, on which delay acts."""
    centre = np.clip(pose, rig.robot.lower + 2 * SWAY, rig.robot.upper - 2 * SWAY)
    rig.move(centre - SWAY * swaying, 1.0)
    began, times, angles, goals = rig.state.time, [], [], []
    while (elapsed := rig.state.time - began) < PERIOD:
        rig.target(centre - SWAY * swaying * math.cos(math.tau * elapsed / PERIOD))
        state = rig.run(0.0)[-1]
        times.append(state.time - state.age)
        angles.append(state.position)
        goals.append(arm.goal)
    time, angle, half = np.array(times), np.array(angles), max(round(0.06 / arm.period), 1)
    speed = (angle[2 * half :] - angle[: -2 * half]) / (time[2 * half :] - time[: -2 * half])[
        :, None
    ]
    phase = math.tau * (time[half:-half, None] - began) / PERIOD
    pace, swing = SWAY * math.tau / PERIOD * np.sin(phase) * swaying, np.cos(phase) * swaying
    return angle[half:-half], speed, (np.array(goals) - angle)[half:-half], pace, swing
