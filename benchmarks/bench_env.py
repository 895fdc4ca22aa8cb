"""Simulated seconds a CPU second: `ulna/Arm-v0` beside so101-nexus's pick and place.

Both are stepped at 50 Hz, from state, with the same swing of every joint about its start.
"""

import statistics
import sys
import time
from contextlib import ExitStack

import gymnasium
import numpy as np

from rivals import start_rival

FPS, STEPS, ROUNDS = 50, 300, 9


def speed(env, start):
    env.reset(seed=0)
    swing = 0.2 * np.sin(np.arange(STEPS)[:, None] / 20 + np.arange(6))
    actions = np.clip(start + swing, env.action_space.low, env.action_space.high).astype("f")
    began = time.process_time()
    for action in actions:
        env.step(action)
    return STEPS / FPS / (time.process_time() - began)


def nexus():
    import so101_nexus.mujoco  # noqa: F401  it registers the environment

    env = gymnasium.make("MuJoCoPickAndPlace-v2")
    env.reset(seed=0)
    assert env.unwrapped.control_dt == 1 / FPS
    start = env.unwrapped.data.ctrl[:6].copy()
    for _ in sys.stdin:
        print("result", speed(env, start), flush=True)


def main():
    import ulna  # noqa: F401  it registers the environment

    env = gymnasium.make("ulna/Arm-v0", scene="cube", plant="servo", fps=FPS)
    start = env.reset(seed=0)[0]["agent_pos"]
    with env, ExitStack() as stack:
        rival = start_rival(stack, "so101_nexus", "bench_env.py", "nexus") or (lambda: np.nan)
        rounds = [(speed(env, start), rival()) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"Ulna {ours:.1f}, so101-nexus {theirs:.1f}: {ours / theirs:.2f} of it (target: 2)")


if __name__ == "__main__":
    nexus() if sys.argv[1:] == ["nexus"] else main()
