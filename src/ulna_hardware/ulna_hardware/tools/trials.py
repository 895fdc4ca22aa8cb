"""The motions of `ulna check`. Each runs on the emulator first, and then on the robot."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ulna_core import HardwareError, HardwareState, RobotConfig
from ulna_core.geometry import Array
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.tools.base import Finding, Rig

SPEED = 0.8
"""rad/s."""
SMALL_MOVE = 0.15
MOVE_TOLERANCE = math.radians(2.5)
TASK_REACH = 0.2
REST_TOLERANCE = 0.5
STALE_TRAVEL = 0.05, 0.35
"""Seconds' worth of travel at full speed that one unrepeated override must give, and may."""

Watch = Callable[[int, float], Callable[[], str]]
"""Told of a joint's index and its step before a move. Its result gives the verdict after it."""


@dataclass
class Trace:
    """What one robot did: degrees moved in each small move, and its states in each task leg."""

    moves: dict[str, float] = field(default_factory=dict)
    legs: list[list[HardwareState]] = field(default_factory=list)


def resting(robot: RobotConfig, position: Array) -> Iterator[Finding]:
    """A folded arm shows its signs and IDs without moving, at the joints that rest off zero."""
    rest = robot.rest
    if rest is None:
        return
    # The wrist is left out, since owners lay it down in every way.
    telling = [index for index in robot.arm[:3] if abs(rest[index]) > REST_TOLERANCE]
    for index in telling:
        here, due = position[index], rest[index]
        text = f"reads {math.degrees(here):.0f}°, and rests at {math.degrees(due):.0f}°"
        ok = bool(abs(here - due) < REST_TOLERANCE)
        if not ok:
            traded = [
                robot.names[other]
                for other in robot.arm
                if max(abs(here - rest[other]), abs(position[other] - due)) < REST_TOLERANCE
            ]
            causes = [f"its ID is swapped with {name}'s" for name in traded]
            causes += ["it is reversed"] if abs(here + due) < REST_TOLERANCE else []
            text += f": {' or '.join([*causes, 'the arm is not folded into its rest pose'])}"
        yield Finding(robot.names[index], ok, text)


def small_moves(rig: Rig, trace: Trace, watch: Watch) -> Iterator[Finding]:
    """Each joint goes towards its home and back.

    A folded arm's tip lies on the table, and some joints would press it in or drag it along. So
    the joint that raises the tip most goes first, and comes back last.
    """
    robot = rig.robot
    start = np.clip(rig.state.position, robot.lower, robot.upper)
    upwards = (start < robot.home) | (start - SMALL_MOVE < robot.lower)
    steps = np.diag(np.where(upwards, SMALL_MOVE, -SMALL_MOVE))
    order = [(index, out) for index in range(robot.dof) for out in (True, False)]
    if robot.tcp:
        lifter = int(np.argmax([rig.tcp(start + step)[2] for step in steps]))
        order = [(lifter, True), *(move for move in order if move[0] != lifter), (lifter, False)]
    goal, overhang = start, np.abs(rig.state.position - start)
    rig.move(goal, SPEED)
    overhang = np.maximum(overhang, np.abs(rig.state.position - start))
    for index, out in order:
        goal = goal + steps[index] if out else goal - steps[index]
        before, step = rig.state.position, float(goal[index] - rig.reference[index])
        verdict = watch(index, step) if out else None
        rig.move(goal, SPEED)
        subject = f"{robot.names[index]} {'+' if step > 0 else '-'}"
        moved = rig.state.position - before
        trace.moves[subject] = math.degrees(moved[index])
        problem = (verdict() if verdict else "") or _misfit(robot, index, step, moved, overhang)
        text = f"moved {trace.moves[subject]:.2f}° of {math.degrees(step):.2f}°"
        yield Finding(subject, not problem, problem or text)


def task(rig: Rig, trace: Trace) -> None:
    """From home, a closed path on which every joint moves both ways."""
    robot = rig.robot
    rig.move(robot.home, SPEED)
    signs = (-1.0) ** np.arange(robot.dof)
    for offset in (TASK_REACH * signs, -TASK_REACH * signs, 0.0):
        trace.legs.append(rig.move(np.clip(robot.home + offset, robot.lower, robot.upper), SPEED))


def deviation(rig: Rig, first: Trace, second: Trace) -> tuple[float, float]:
    """The furthest that two runs of the task were apart at equal times: rad, and m at the TCP."""
    worst_joint = worst_tcp = 0.0
    for ours, theirs in zip(first.legs, second.legs, strict=True):
        times, other_times = ([s.time - s.age - leg[0].time for s in leg] for leg in (ours, theirs))
        columns = np.array([state.position for state in theirs]).T
        others = np.array([np.interp(times, other_times, column) for column in columns]).T
        for state, other in zip(ours, others, strict=True):
            worst_joint = max(worst_joint, float(np.abs(state.position - other).max()))
            if rig.robot.tcp:
                apart = rig.tcp(state.position) - rig.tcp(other)
                worst_tcp = max(worst_tcp, float(np.linalg.norm(apart)))
    return worst_joint, worst_tcp


def mishaps(rig: Rig, emulator: Emulator) -> Iterator[Finding]:
    """From home: a target out of range, a command that goes stale, a pulled cable, recovery."""
    robot = rig.robot
    index = robot.gripper_index or int((robot.upper - robot.home).argmin())
    name, home, beyond = robot.names[index], robot.home, robot.home.copy()
    beyond[index] = robot.upper[index] + 0.2
    journey = robot.upper[index] - home[index]
    seconds = journey / robot.max_speed[index] + 0.3

    def progress() -> float:
        return float((emulator.truth().position[name] - home[index]) / journey)

    rig.target(beyond)
    rig.run(seconds)
    inside = rig.reference[index] <= robot.upper[index] + 1e-9 and 0.9 < progress() < 1.05
    yield Finding("boundary", bool(inside), f"{name} went {progress():.0%} of the way to its limit")
    rig.move(home, SPEED)

    yield stale_command(rig, emulator, index)
    rig.enable()

    rig.target(beyond)
    emulator.inject("unplug")
    try:
        rig.run(rig.hardware.stale_after + 0.1)
    except HardwareError as error:
        yield Finding("disconnect", True, f"fault: {error}")
    else:
        yield Finding("disconnect", False, "no fault was raised")
    emulator.inject("plug")

    rig.enable()
    rig.move(home, SPEED)
    yield Finding("recovery", abs(progress()) < 0.05, "enabled again, and sent home")


def stale_command(rig: Rig, emulator: Emulator, index: int) -> Finding:
    """From home, an operator sends one far goal and falls silent: it must start, and then hold."""
    robot, (least, most) = rig.robot, STALE_TRAVEL
    name, goal = robot.names[index], robot.home.copy()
    goal[index] = max(robot.lower[index], robot.upper[index], key=lambda q: abs(q - goal[index]))
    start = emulator.truth().position[name]
    rig.take_over(goal)
    rig.run(3 * most)
    travel = abs(emulator.truth().position[name] - start)
    seconds = travel / robot.max_speed[index]
    short = abs(goal[index] - start) - travel > MOVE_TOLERANCE
    text = f"{name} went on for {seconds:.2f} s, and should for {least:g} to {most:g} s"
    return Finding("stale command", bool(short and least < seconds < most), text)


def _misfit(robot: RobotConfig, index: int, step: float, moved: Array, overhang: Array) -> str:
    """A joint that the table held off its goal comes in by its `overhang` when lifted."""
    own = np.arange(robot.dof) == index
    errors = np.abs(moved - step * own) - overhang * ~own
    if errors.max() <= MOVE_TOLERANCE:
        return ""
    worst = int(errors.argmax())
    due = math.degrees(step) if worst == index else 0.0
    return f"{robot.names[worst]} moved {math.degrees(moved[worst]):.1f}°, not {due:.1f}°"
