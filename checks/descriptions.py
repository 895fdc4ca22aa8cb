"""Does each robot start in simulation, and reach a target?

    python checks/descriptions.py my_arm.yaml other_arm.urdf ...

Each is sent to a pose near its home, by its joints and, if it has a `tcp`, by that too.
"""

import argparse
import sys
from collections.abc import Callable

import numpy as np

from ulna_control.stepped import SteppedRobot
from ulna_core import UlnaError

STEP = 0.2
"""rad from home, or a quarter of the range if that is less."""
JOINT_TOLERANCE, TCP_TOLERANCE = 0.01, 0.002
PATIENCE = 5.0
"""Simulated seconds."""


def errors(name: str) -> tuple[float, float, str]:
    """Return the worst joint's error in rad, the TCP's in m, and what the status blames."""
    arm = SteppedRobot.simulated(name, mode="joint_pd_compensated")
    robot = arm.robot
    step = np.minimum(STEP, (robot.upper - robot.lower) / 4)
    target = robot.home + np.where(robot.home + step <= robot.upper, step, -step)
    arm.commands.target_joints(robot.names, target)
    joints = _settle(arm, lambda: np.abs(arm.state.position - target).max(), JOINT_TOLERANCE)
    cause = _cause(arm)
    if robot.tcp is None:
        return joints, 0.0, cause
    point = arm.manager.model.pose((robot.home + target) / 2).position
    arm.manager.set_mode("task_pd_compensated")
    arm.commands.target_pose(point)
    tcp = _settle(arm, lambda: np.linalg.norm(arm.tcp.position - point), TCP_TOLERANCE)
    return joints, tcp, cause or _cause(arm)


def _cause(arm: SteppedRobot) -> str:
    status = arm.runtime.status()
    return status.fault or status.blocked


def _settle(arm: SteppedRobot, error: Callable[[], float], tolerance: float) -> float:
    """The error once it is small at two looks running, or after `PATIENCE`."""
    seen = [np.inf, np.inf]
    while max(seen[-2:]) > tolerance and len(seen) < 2 + PATIENCE / 0.2:
        arm.run(0.2)
        seen.append(float(error()))
    return max(seen[-2:])


def main() -> None:
    """Print a line for each robot, and exit non-zero unless all arrived."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("robots", nargs="+", help="robot files, URDFs or xacro files")
    names, arrived = parser.parse_args().robots, 0
    for name in names:
        try:
            joints, tcp, cause = errors(name)
        except UlnaError as error:
            print(f"refused {name}: {error}", flush=True)
            continue
        there = joints <= JOINT_TOLERANCE and tcp <= TCP_TOLERANCE
        arrived += there
        verdict, why = ("arrived", "") if there else ("missed", f"; {cause or 'no cause given'}")
        print(f"{verdict} {name}: {joints * 1e3:.2f} mrad, {tcp * 1e3:.2f} mm{why}", flush=True)
    print(f"{arrived} of {len(names)} arrived")
    sys.exit(arrived < len(names))


if __name__ == "__main__":
    main()
