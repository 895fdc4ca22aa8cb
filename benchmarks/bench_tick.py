"""The cost of a whole tick (controller, limiter, plant) as a multiple of a bare `mj_step`.

A new target every 0.2 s keeps the arm moving, and the two are timed in turns, in CPU time. So is an
arm without the guard.
"""

import statistics
import time

import mujoco
import numpy as np

from ulna_control.stepped import SteppedRobot
from ulna_sim.world import World

ROUNDS, TICKS = 100, 200
CASES = (
    ("joint_pd_compensated", "joints", 4),
    ("joint_pd_raw", "joints", 4),
    ("task_pd_compensated", "point", 8),
    ("task_pd_raw", "point", 8),
    ("task_pd_compensated", "pose", 8),
)


def microseconds(step, *arguments):
    started = time.thread_time()
    for _ in range(TICKS):
        step(*arguments)
    return (time.thread_time() - started) / TICKS * 1e6


def measure(mode, target):
    """Return the median microseconds of a tick, of one without the guard, and of `mj_step`."""
    arm, unguarded = (SteppedRobot.simulated(mode=mode) for _ in range(2))
    unguarded.manager.drive.limiter.limits.remove(unguarded.manager.guard)
    bare, rng, rounds = World(arm.robot), np.random.default_rng(0), []
    for _ in range(ROUNDS):
        q = arm.robot.home + rng.uniform(-0.4, 0.4, arm.robot.dof)
        pose = arm.manager.model.pose(q)
        for each in (arm, unguarded):
            if target == "joints":
                each.commands.forward_positions(q)
            else:
                each.commands.target_pose(
                    pose.position, pose.quaternion if target == "pose" else None
                )
        bare.reset(q)
        ticks = [microseconds(each.runtime.tick) for each in (arm, unguarded)]
        rounds.append((*ticks, microseconds(mujoco.mj_step, bare.model, bare.data)))
    return map(statistics.median, zip(*rounds, strict=True))


if __name__ == "__main__":
    for mode, target, limit in CASES:
        tick, unguarded, step = measure(mode, target)
        print(
            f"{mode:21} {target:7} {tick:5.1f} us / {step:.1f} us = {tick / step:4.1f} x "
            f"(target: {limit}); the guard adds {tick / unguarded - 1:.0%} (33%)"
        )
