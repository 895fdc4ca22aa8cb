"""Pick the cube up and put it in the tray.

    ulna sim scene:=cube
    python examples/pick_and_place.py [--url ws://127.0.0.1:8710]

The simulation says where the cube and the tray are. On a real table, a camera would.
"""

import argparse
import math
import sys
from contextlib import suppress
from itertools import islice

from ulna_client import Box, ClientError, Description, Robot, Unanswered
from ulna_client.options import add_options, connect

PAN_AXIS_X = 0.04
"""m from the base link to the axis about which the arm turns."""
FINGER_GAP = 0.016
"""m from the fixed finger, which is the TCP, to the middle of the cube."""
TRAVEL, GRASP, DROP = 0.06, 0.009, 0.02
"""Heights of the TCP, m."""
OPEN, AJAR, CLOSED = 0.7, 0.4, -0.15
STILL_SPEED, STILL_SAMPLES, MAX_SAMPLES = 0.1, 15, 1200
"""The arm is at rest once every joint has been slower than so many rad/s for so many samples."""


class Hand:
    def __init__(self, robot: Robot, arm: Description) -> None:
        if arm.tcp is None or arm.gripper is None:
            raise ClientError(f"{arm.name} has no gripper")
        self._robot, self._index, self._gripper = robot, arm.index, arm.gripper

    def find(self, name: str) -> Box:
        def boxes() -> list[Box]:
            return [box for box in self._robot.scene(self._index) if box.name == name]

        if not self._robot.wait_until(lambda _: boxes(), 3.0, self._index):
            raise ClientError(f"there is no {name}: start `ulna sim scene:=cube`")
        return boxes()[0]

    def go(self, over: Box, height: float) -> None:
        """With the fingers pointing down, and the fixed one on the near side of the box."""
        x, y, _ = over.position
        bearing = math.atan2(y, x - PAN_AXIS_X)
        point = (x - FINGER_GAP * math.cos(bearing), y - FINGER_GAP * math.sin(bearing), height)
        down = (-math.sin(bearing / 2), math.cos(bearing / 2), 0.0, 0.0)
        with suppress(Unanswered):  # a busy robot answers late; the wait sees whether it obeyed
            self._robot.move_tcp(point, down, self._index)
        if not self._robot.wait_for_tcp(point, tol=0.008, timeout=20.0, robot=self._index):
            raise ClientError(f"the arm did not reach the {over.name}")
        self._settle()

    def grip(self, angle: float) -> None:
        """A jaw that holds something never reaches its target, so it is only waited out."""
        with suppress(Unanswered):  # where the cube ends up shows whether it obeyed
            self._robot.move_to({self._gripper: angle}, self._index)
        self._settle()

    def _settle(self) -> None:
        """Counted in samples, because a simulation on a busy machine runs behind the clock."""
        still = 0
        for state in islice(self._robot.states(self._index, timeout=20.0), MAX_SAMPLES):
            still = still + 1 if max(map(abs, state.v or (0.0,))) < STILL_SPEED else 0
            if still == STILL_SAMPLES:
                return
        raise ClientError("the arm does not come to rest")


def pick_and_place(robot: Robot, arm: Description) -> None:
    hand = Hand(robot, arm)
    cube, tray = hand.find("cube"), hand.find("tray")
    robot.set_mode("task_pd_compensated", arm.index)
    hand.grip(OPEN)
    hand.go(cube, TRAVEL)
    hand.go(cube, GRASP)
    hand.grip(CLOSED)
    hand.go(cube, TRAVEL)
    if hand.find("cube").position[2] < cube.position[2] + TRAVEL / 2:
        raise ClientError("the cube slipped out of the gripper")
    hand.go(tray, TRAVEL)
    hand.go(tray, DROP)
    hand.grip(AJAR)
    hand.go(tray, TRAVEL)
    miss = math.dist(hand.find("cube").position[:2], tray.position[:2])
    robot.home(arm.index)
    if miss > tray.size[0] / 2:
        raise ClientError(f"the cube missed the tray's middle by {miss * 1e3:.0f} mm")
    print(f"the cube is in the tray, {miss * 1e3:.1f} mm from its middle")


def main() -> None:
    parser = argparse.ArgumentParser(description="Put the cube in the tray.")
    add_options(parser)
    options = parser.parse_args()
    try:
        with connect(options) as robot:
            pick_and_place(robot, robot.description(options.robot))
    except ClientError as error:
        sys.exit(f"pick_and_place: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
