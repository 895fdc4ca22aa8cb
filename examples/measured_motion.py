"""Go home, turn one joint a little, measure how close it came, and go home again.

    python examples/measured_motion.py [--url ws://127.0.0.1:8710]

It takes everything from the robot's description, so it runs unchanged on a simulated arm and a
real one. A real one must be enabled first.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from contextlib import suppress

from ulna_client import ClientError, Description, Robot, Unanswered
from ulna_client.options import add_options, connect

STEP = 0.1
MARGIN = 0.02
"""rad to keep from a limit."""
SETTLE = 0.5
"""Seconds of the robot's time between arriving and measuring."""


def small_step(arm: Description) -> tuple[int, float]:
    """The first turning joint with room for a step from home, and where that step ends."""
    for index, (low, high) in enumerate(arm.joint_limits):
        for goal in (arm.home[index] + STEP, arm.home[index] - STEP):
            if not arm.sliding[index] and low + MARGIN <= goal <= high - MARGIN:
                return index, goal
    raise ClientError(f"no joint of {arm.name} has room for a step of {STEP} rad")


def arrive(robot: Robot, arm: Description, pose: Sequence[float], tolerance: float) -> None:
    if not robot.wait_until_reached(pose, tol=tolerance, timeout=20.0, robot=arm.index):
        errors = [abs(a - b) for a, b in zip(pose, robot.state(arm.index).q, strict=True)]
        worst = arm.joint_names[errors.index(max(errors))]
        raise ClientError(f"{worst} stayed {max(errors):.3f} rad from its target")
    arrived_at = robot.state(arm.index).time
    robot.wait_until(lambda state: state.time >= arrived_at + SETTLE, robot=arm.index)


def measure(robot: Robot, arm: Description, tolerance: float) -> None:
    index, goal = small_step(arm)
    target = [*arm.home[:index], goal, *arm.home[index + 1 :]]
    print(f"robot: {arm.name}, {'simulated' if arm.simulated else 'hardware'}")
    print(f"step: {arm.joint_names[index]} by {math.degrees(goal - arm.home[index]):+.2f} deg")

    mode = "joint_pd_compensated" if "joint_pd_compensated" in arm.modes else "position"
    robot.set_mode(mode, arm.index)
    robot.home(arm.index)
    arrive(robot, arm, arm.home, tolerance)
    try:
        with suppress(Unanswered):  # a busy robot answers late; `arrive` sees whether it obeyed
            robot.move_to(target, arm.index)
        arrive(robot, arm, target, tolerance)
        state = robot.state(arm.index)
        estimated = "position" in state.status.estimated
        kind = (
            "estimated error (these servos report no position)" if estimated else "measured error"
        )
        print(f"{kind}: {math.degrees(goal - state.q[index]):+.3f} deg")
        if state.tcp:
            print("TCP: {:.4f} {:.4f} {:.4f} m".format(*state.tcp))
    except (ClientError, KeyboardInterrupt):
        with suppress(ClientError):  # which would hide the cause
            robot.hold(arm.index)  # after a surprise, moving on is the wrong thing to do
        raise
    robot.home(arm.index)
    arrive(robot, arm, arm.home, tolerance)
    print("home again")


def main() -> None:
    parser = argparse.ArgumentParser(description="Turn one joint a little and measure the error.")
    add_options(parser)
    parser.add_argument("--tolerance", type=float, default=0.02, help="rad (default: 0.02)")
    options = parser.parse_args()
    try:
        with connect(options) as robot:
            measure(robot, robot.description(options.robot), options.tolerance)
    except ClientError as error:
        sys.exit(f"measured_motion: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
