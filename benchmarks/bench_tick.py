"""The cost of a whole tick (controller, limiter, plant) as a multiple of a bare `mj_step`.

The arm is kept moving between targets, and the two are timed in turns, in CPU time.
"""

import statistics
import time

import mujoco
import numpy as np

from ulna_control.stepped import SteppedRobot
from ulna_sim.world import World

ROUNDS, TICKS = 40, 500
CASES = (
    ("joint_pd_compensated", "joints", 10),
    ("joint_pd_raw", "joints", 10),
    ("task_pd_compensated", "point", 25),
    ("task_pd_raw", "point", 25),
    ("task_pd_compensated", "pose", 25),
)


def microseconds(step, *arguments):
    started = time.thread_time()
    for _ in range(TICKS):
        step(*arguments)
    return (time.thread_time() - started) / TICKS * 1e6


def measure(mode, target):
    arm, rng = SteppedRobot.simulated(mode=mode), np.random.default_rng(0)
    bare, steps, ticks = World(arm.robot), [], []
    for _ in range(ROUNDS):
        q = arm.robot.home + rng.uniform(-0.4, 0.4, arm.robot.dof)
        pose = arm.manager.model.pose(q)
        if target == "joints":
            arm.commands.forward_positions(q)
        else:
            arm.commands.target_pose(pose.position, pose.quaternion if target == "pose" else None)
        ticks.append(microseconds(arm.runtime.tick))
        bare.reset(q)
        steps.append(microseconds(mujoco.mj_step, bare.model, bare.data))
    return statistics.median(ticks), statistics.median(steps)


if __name__ == "__main__":
    for mode, target, limit in CASES:
        tick, step = measure(mode, target)
        print(
            f"{mode:21} {target:7} {tick:5.1f} us / {step:.1f} us = {tick / step:4.1f} x"
            f"   (target: {limit} x)"
        )
