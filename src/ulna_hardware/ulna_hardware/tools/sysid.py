"""The parameters with which the simulated servo best follows the real one.

The plant itself is fitted, because a joint starts too gently for its first movement to date the
delay: that comes 20 ms late.
"""

import math
import statistics
from dataclasses import dataclass, replace

import numpy as np

from ulna_core import ConfigError, HardwareError, RobotConfig, Simulator, plugins
from ulna_core.geometry import Array
from ulna_core.loading import build, load_class
from ulna_core.servo import ServoMeasurement
from ulna_core.servo_model import with_servo
from ulna_hardware.arm.servo_arm import ServoArm
from ulna_hardware.tools import sag
from ulna_hardware.tools.base import Identified, MakeRig, Rig, driven
from ulna_hardware.tools.device import Device
from ulna_hardware.tools.prompter import Prompter

STEP, STEPS = 0.8, 4
"""rad, back and forth."""
WINDOW = 0.6
"""Seconds of each step that are fitted."""
LEAD_IN = 0.08
"""Seconds before a step in which the plant is given the old goal, that friction kept it from."""
TIMESTEP = 0.001
DELAYS = np.arange(0.0, 0.3, 0.0005)
ITERATIONS = 6
MAX_RAMP = 200.0
"""rad/s². Beyond this, a ramp cannot be told from none."""
MAX_RESIDUAL = math.radians(3)
UNLIMITED = 1000.0


@dataclass(frozen=True, eq=False)
class Response:
    """Seconds since the goal was sent, the radians covered towards it, and those asked for."""

    times: Array
    covered: Array
    asked: Array


def identify(device: Device, make_rig: MakeRig, prompter: Prompter) -> Identified:
    """Measure sag, then step the last joint, which swings the least mass and meets no gravity."""
    robot = device.robot
    if robot.servo is None:
        raise ConfigError(f"there is no `servo` section in {robot.path} to find values for")
    index = (robot.arm or [robot.dof - 1])[-1]
    name = robot.names[index]
    prompter.consent(
        f"The arm will sway in three poses, and {name} will turn {math.degrees(STEP):.0f}° "
        "back and forth at full speed. Clear the space around it."
    )
    speeds = np.where(np.arange(robot.dof) == index, UNLIMITED, robot.max_speed)
    joints = list(device.with_max_speed(speeds).robot.joints)
    joints[index] = replace(joints[index], max_acceleration=math.inf)  # else it hides the ramp
    unleashed = replace(device, robot=replace(robot, joints=tuple(joints)))
    with driven(unleashed, make_rig, prompter) as rig:
        arm = rig.hardware
        assert isinstance(arm, ServoArm)
        prompter.say("measuring stiffness and friction")
        rig.move(rig.robot.home, 1.0)
        stiffness, friction = sag.measure(rig, arm)
        prompter.say("measuring delay, slew and ramp")
        start, end = _ends(rig.robot, index)
        rig.move(start, 1.0)
        responses = [_step(rig, arm, index, (end, start)[n % 2]) for n in range(STEPS)]
    model = statistics.mode(each.name for each in arm.motors.models)
    # The servos share one P gain in the file, so each stiffness is restated at it.
    p_gain = float(np.median(arm.motors.p_gains))
    restated = (stiffness * p_gain / arm.motors.p_gains).round(2).tolist()
    by_joint = dict(zip(robot.names, restated, strict=True))
    measured = ServoMeasurement(volts=arm.motors.volts, p_gain=p_gain, stiffness=by_joint)
    fitted = with_servo(robot, model)
    assert fitted.servo is not None
    joints = [replace(j, friction=f) for j, f in zip(fitted.joints, friction, strict=True)]
    servo = fitted.servo.model_copy(update={"measured": measured, "delay": 0.0, "noise": 0.0})
    fit = _fit(replace(fitted, joints=tuple(joints), servo=servo), index, start, responses)
    residual, delay, slew, ramp, backlash = fit
    note = f"fitted to {STEPS} steps of {name}, within {math.degrees(residual):.2f}° RMS"
    if residual > MAX_RESIDUAL:
        raise HardwareError(f"the servo plant cannot be {note}: is something in the way?")
    found = {"delay": delay, "slew": slew, "acceleration": ramp, "stiffness": np.median(restated)}
    found |= {"backlash": backlash, "back_emf": servo.back_emf, "stall_torque": servo.stall_torque}
    rounded = {key: round(float(value), 4) for key, value in found.items()}
    others = {
        "all_joints": {"armature": joints[0].armature, "damping": round(joints[0].damping, 4)},
        "joints": {j.name: {"friction": round(float(j.friction), 3)} for j in joints},
    }
    return Identified({"model": model, **rounded, "measured": measured.model_dump()}, note, others)


def _ends(robot: RobotConfig, index: int) -> tuple[Array, Array]:
    joint, start, end = robot.joints[index], robot.home.copy(), robot.home.copy()
    start[index] = max(min(joint.home - STEP / 2, joint.upper - STEP), joint.lower)
    end[index] = min(start[index] + STEP, joint.upper)
    return start, end


def _step(rig: Rig, arm: ServoArm, index: int, goal: Array) -> Response:
    goals = [arm.goal]
    rig.target(goal)
    states = rig.run(0.0)
    goals.append(arm.goal)
    sent_at, origin = states[0].time, states[0].position[index]
    while states[-1].time < sent_at + WINDOW:
        states += rig.run(0.0)
        goals.append(arm.goal)
    for _ in range(10):
        if abs(rig.state.position[index] - goal[index]) < 0.05 * STEP:
            break
        rig.run(0.3)
    else:
        raise HardwareError(f"{rig.robot.names[index]} did not follow: is something in the way?")
    rig.run(0.2)
    times = np.array([state.time - state.age - sent_at for state in states])
    angles = np.array([state.position[index] for state in states])
    sent = np.array([state.time - sent_at for state in states])
    grid = np.searchsorted(sent, np.arange(-LEAD_IN, WINDOW, TIMESTEP), side="right")
    asked, sign = np.array(goals)[grid, index], np.sign(goal[index] - origin)
    return Response(times, (angles - origin) * sign, (asked - origin) * sign)


def _fit(
    robot: RobotConfig, index: int, start: Array, responses: list[Response]
) -> tuple[float, ...]:
    """The RMS error, the delay, the slew, the ramp and the backlash.

    The plant is sent the servo's own goals. A delay only shifts its response, so it is cheap.
    """
    times = np.concatenate([response.times for response in responses])
    covered = np.concatenate([response.covered for response in responses])
    goals = np.tile(start, (len(responses[0].asked), 1))
    goals[:, index] += np.mean([response.asked for response in responses], axis=0)
    mujoco = load_class(plugins.find(plugins.SIMULATORS, "mujoco"), Simulator)
    simulator = build(mujoco, robot, {"plant": "servo"})
    simulator.activate()

    def response(pace: float, ramp_time: float, backlash: float) -> tuple[Array, Array]:
        simulator.reset(start)
        simulator.plant.slew[:], simulator.plant.acceleration[:] = 1 / pace, 1 / ramp_time
        simulator.plant.backlash, angles = backlash, []
        for goal in goals:
            angles.append(simulator.read().position[index])
            simulator.write(goal)
            for _ in range(round(TIMESTEP / simulator.period)):
                simulator.step()
        origin = angles[round(LEAD_IN / TIMESTEP)]
        return np.arange(len(angles)) * TIMESTEP - LEAD_IN, np.array(angles) - origin

    # Gauss-Newton, in the reciprocals of slew and ramp, to which a move's duration is near linear.
    guess, fits = np.array([1 / 4, 1 / 30, 0.004]), []
    for _ in range(ITERATIONS):
        model = response(*guess)
        errors = covered - np.interp(times - DELAYS[:, None], *model)
        residuals = np.sqrt((errors**2).mean(axis=1))
        best = residuals.argmin()
        fits.append((residuals[best], DELAYS[best], *(1 / guess[:2]), guess[2]))
        since, nudges = times - DELAYS[best], np.diag([0.03 * guess[0], 0.15 * guess[1], 0.004])
        nudged = [np.interp(since, *response(*(guess + nudge))) for nudge in nudges]
        nudged.append(np.interp(since - 0.002, *model))
        slopes = (np.array(nudged) - np.interp(since, *model)).T
        step = np.linalg.lstsq(slopes, errors[best])[0][:3] @ nudges
        guess = np.clip(guess + step, (guess[0] / 2, 1 / MAX_RAMP, 0), (1, 1, 0.1))
    return min(fits)
